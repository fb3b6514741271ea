"""A reasoning parser and two replicas, on the model of `thinking_model.py`. `scripts/test-servers` runs this."""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jsonschema
import openai
import pytest
from client import IS_VLLM, chat, regex, schema

LONG = {"type": "object", "properties": {"answer": {"type": "string", "minLength": 60}}, "required": ["answer"]}


def thought(reply: Any) -> str:
    message = reply.choices[0].message
    return str(message.reasoning if IS_VLLM else message.reasoning_content)


def test_a_thought_with_room_to_spare_is_free() -> None:
    reply = chat("What is the capital of France?", 100, **regex("[1-6]"))
    assert "Paris" in thought(reply)
    assert (reply.choices[0].message.content in list("123456"), reply.choices[0].finish_reason) == (True, "stop")


def test_a_long_thought_ends_in_time_for_the_answer() -> None:
    limits = 20, 40, 60, 80
    with ThreadPoolExecutor(len(limits)) as threads:
        replies = list(threads.map(lambda limit: chat("Tell a very long story.", limit, **schema(LONG)), limits))
    for limit, reply in zip(limits, replies, strict=True):
        jsonschema.validate(json.loads(reply.choices[0].message.content), LONG)
        assert reply.choices[0].finish_reason == "length"
        assert reply.usage.completion_tokens <= limit
    assert len(thought(replies[-1]).split()) > 25


def test_a_shortened_thought_is_reported_although_the_answer_is_free() -> None:
    choice = chat("Tell a very long story.", 20, **regex("[1-6]")).choices[0]
    assert (choice.message.content in list("123456"), choice.finish_reason) == (True, "length")


def test_each_replica_masks_and_there_is_no_third() -> None:
    def from_replica(rank: int) -> Any:
        return chat("Tell a very long story.", 30, extra_headers={"X-Data-Parallel-Rank": str(rank)}, **schema(LONG))

    for rank in 0, 1:
        jsonschema.validate(json.loads(from_replica(rank).choices[0].message.content), LONG)
    with pytest.raises(openai.BadRequestError, match="out of range"):
        from_replica(2)
