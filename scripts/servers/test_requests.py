"""Every kind of request, through a real server. `scripts/test-servers` runs this."""

import json
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import md5
from typing import Any

import jsonschema
import openai
import pytest
from client import IS_VLLM, chat, grammar, regex, schema

DIE = {"type": "integer", "minimum": 1, "maximum": 6}
DICE = {"type": "array", "items": DIE, "minItems": 6, "maxItems": 6, "uniqueItems": True}
STORY = {
    "type": "object",
    "properties": {"story": {"type": "string", "minLength": 300}, "level": DIE},
    "required": ["story", "level"],
}
ROLL = {"type": "object", "properties": {"sides": DIE}, "required": ["sides"], "additionalProperties": False}
TOOLS = [{"type": "function", "function": {"name": "roll", "parameters": ROLL, "strict": True}}]
PARIS = 7042

CHECKS: list[Callable[[], None]] = []


def check(function: Callable[[], None]) -> Callable[[], None]:
    CHECKS.append(function)
    return function


def text(reply: Any) -> str:
    return str(reply.choices[0].message.content)


@check
def six_distinct_dice() -> None:
    choice = chat("Roll six dice.", 200, **schema(DICE)).choices[0]
    assert (sorted(json.loads(choice.message.content)), choice.finish_reason) == ([1, 2, 3, 4, 5, 6], "stop")


@check
def a_limit_closes_the_object_and_says_so() -> None:
    for limit in 60, 50:
        reply = chat("Tell a very long story.", limit, **schema(STORY), extra_body={"skip_special_tokens": False})
        jsonschema.validate(json.loads(text(reply)), STORY)
        assert reply.choices[0].finish_reason == "length"
        assert reply.usage.completion_tokens <= limit


@check
def a_stream_is_closed_alike() -> None:
    choices = [chunk.choices[0] for chunk in chat("Tell a long story.", stream=True, **schema(STORY)) if chunk.choices]
    jsonschema.validate(json.loads("".join(choice.delta.content or "" for choice in choices)), STORY)
    assert choices[-1].finish_reason == "length"


@check
def any_object() -> None:
    assert isinstance(json.loads(text(chat("A sword, in JSON.", 20, response_format={"type": "json_object"}))), dict)


@check
def several_samples_of_a_regex() -> None:
    reply = chat("Name some dice.", n=3, temperature=1, top_p=0.9, seed=1, **regex(r"[1-9]d[1-9]\d?"))
    assert [bool(re.fullmatch(r"[1-9]d[1-9]\d?", choice.message.content)) for choice in reply.choices] == [True] * 3


@check
def each_sample_is_closed() -> None:
    choices = chat("Tell a long story.", 50, n=2, temperature=1, **schema(STORY)).choices
    for choice in choices:
        jsonschema.validate(json.loads(choice.message.content), STORY)
    assert [choice.finish_reason for choice in choices] == ["length"] * 2


@check
def a_choice() -> None:
    options = {"extra_body": {"structured_outputs": {"choice": ["flee", "a.b"]}}} if IS_VLLM else regex(r"flee|a\.b")
    assert text(chat("A dragon lands.", **options)) in ("flee", "a.b")


@check
def both_dialects_of_grammars() -> None:
    for source in 'root ::= "roll " [1-6]', 'start: "roll " DIE\nDIE: /[1-6]/':
        assert re.fullmatch("roll [1-6]", text(chat("Go.", **grammar(source))))


@check
def both_notations_of_structural_tags() -> None:
    tag = {"type": "tag", "begin": "<roll>", "content": {"type": "json_schema", "json_schema": DIE}, "end": "</roll>"}
    reply = chat("Go.", response_format={"type": "structural_tag", "format": tag})
    assert re.fullmatch(r"<roll>\s*[1-6]\s*</roll>", text(reply))
    older = {"structures": [{"begin": "capital of ", "schema": DIE, "end": "!"}], "triggers": ["capital"]}
    reply = chat("What is the capital of France?", 30, response_format={"type": "structural_tag", **older})
    assert re.search(r"capital of \s*[1-6]\s*!", text(reply))


@check
def each_tool_choice() -> None:
    for choice in "required", {"type": "function", "function": {"name": "roll"}}:
        calls = chat("Roll a die.", tools=TOOLS, tool_choice=choice).choices[0].message.tool_calls
        assert calls
        for call in calls:
            assert call.function.name == "roll"
            jsonschema.validate(json.loads(call.function.arguments), ROLL)


@check
def a_streamed_tool_call() -> None:
    chunks = chat("Roll a die.", tools=TOOLS, tool_choice="required", parallel_tool_calls=False, stream=True)
    parts = [call.function for chunk in chunks for choice in chunk.choices for call in choice.delta.tool_calls or []]
    assert parts[0].name == "roll"
    jsonschema.validate(json.loads("".join(part.arguments or "" for part in parts)), ROLL)


@check
def a_limit_closes_a_tool_call() -> None:
    tools = [{"type": "function", "function": {"name": "tell", "parameters": STORY}}]
    for choice in "required", {"type": "function", "function": {"name": "tell"}}:
        reply = chat("Tell a very long story.", 80, tools=tools, tool_choice=choice).choices[0]
        jsonschema.validate(json.loads(reply.message.tool_calls[0].function.arguments), STORY)
        assert reply.finish_reason == "length"


@check
def tools_that_need_not_be_called() -> None:
    for call in chat("Roll a die.", 40, tools=TOOLS, tool_choice="auto").choices[0].message.tool_calls or []:
        jsonschema.validate(json.loads(call.function.arguments), ROLL)
    assert not chat("Roll a die.", 5, tools=TOOLS, tool_choice="none").choices[0].message.tool_calls


@check
def a_stop_token_waits_for_the_end() -> None:
    reply = chat(
        "What is the capital of France?", **regex(r"The capital of France is [A-Z][a-z]+\.", stop_token_ids=[PARIS])
    )
    assert re.fullmatch(r"The capital of France is [A-Z][a-z]+\.", text(reply))


@check
def a_bias_opens_no_mask() -> None:
    assert text(chat("Go.", logit_bias={PARIS: 100}, **regex("ok"))) == "ok"


@check
def a_shortened_output_shows_no_end_token() -> None:
    choice = chat("Go.", 5, logprobs=True, **regex(r"ok|\d{9}", skip_special_tokens=False)).choices[0]
    assert (choice.message.content, choice.finish_reason) == ("ok", "length")
    assert "".join(entry.token for entry in choice.logprobs.content) == "ok"


@check
def refusals_are_400s_with_our_message() -> None:
    for limit, options, words in [
        (60, regex(r"(a)\1"), "back-reference"),
        (60, schema({"type": "integer", "minimum": 2, "maximum": 1}), "no text satisfies"),
        (60, grammar("root ::= missing"), "missing"),
        (3, schema(DICE), "shortest valid output"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words):
            chat("Go.", limit, **options)


@check
def a_refused_stream_carries_our_message() -> None:
    with pytest.raises(openai.APIError, match="back-reference") as refusal:
        list(chat("Go.", stream=True, **regex(r"(a)\1")))
    assert str(refusal.value.code) == "400"


@check
def a_dropped_connection_harms_nobody() -> None:
    with chat("Tell a long story.", 500, stream=True, **schema(STORY)) as stream:
        next(chunk for chunk in stream if chunk.choices and chunk.choices[0].delta.content)
    with pytest.raises(openai.APITimeoutError):
        chat("Tell a long story.", 500, timeout=0.2, **schema(STORY))
    assert text(chat("Go.", **regex("ok"))) == "ok"


@cache
def all_at_once() -> dict[Callable[[], None], Any]:
    threads = ThreadPoolExecutor(len(CHECKS))
    return {function: threads.submit(function) for function in CHECKS}


@pytest.mark.parametrize("function", CHECKS)
def test_among_all_the_others(function: Callable[[], None]) -> None:
    all_at_once()[function].result()


def test_a_slow_compile_holds_up_nobody() -> None:
    # It takes some seconds to find that none of these fits, and the refusal follows at once.
    words = schema({"enum": [md5(b"%d" % number).hexdigest()[:16] for number in range(60_000)]})
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(chat, "Go.", 2, **words)
        for word in "yes", "no", "maybe":
            assert text(chat("Go.", **regex(word))) == word
        assert not slow.done()
        with pytest.raises(openai.BadRequestError, match="shortest valid output"):
            slow.result()
