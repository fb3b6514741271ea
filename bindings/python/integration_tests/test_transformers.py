"""`model.generate` with a real model, which is downloaded on the first run."""

import json
import re
from typing import Any

import jsonschema
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config

import maskwright as mw
from maskwright.transformers import GrammarLogitsProcessor, vocabulary_of

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENIZER = AutoTokenizer.from_pretrained(NAME, padding_side="left")
MODEL = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
VOCABULARY = vocabulary_of(TOKENIZER)

SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": "string"}, "level": {"type": "integer", "minimum": 1, "maximum": 60}},
    "required": ["title", "level"],
}
ITEM = mw.Grammar.json_schema(SCHEMA, whitespace="spaced", extra_keys="forbid")
PROMPTS = ["A sword.", "A shield for a level 20 warrior, in JSON.", "A ring.", "Describe a very long and old staff."]
MOST = 20


def generate(processor: GrammarLogitsProcessor, prompts: list[str], **options: Any) -> list[list[int]]:
    chats = [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}] for prompt in prompts]
    inputs = TOKENIZER.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
    torch.manual_seed(0)
    output = MODEL.generate(**inputs, logits_processor=[processor], max_new_tokens=MOST, **options)
    return list(output[:, inputs["input_ids"].shape[1] :].tolist())


def text_of(tokens: list[int]) -> str:
    return str(TOKENIZER.decode(tokens, skip_special_tokens=True))


@pytest.mark.parametrize(
    ("prompts", "options", "outputs"),
    [
        (PROMPTS, {"do_sample": True, "temperature": 1.5}, 4),
        (PROMPTS[:2], {"num_beams": 3, "num_return_sequences": 3}, 6),
        (PROMPTS[:1], {"num_beams": 2, "do_sample": True}, 1),
        (['Say {"title": "Axe", "level": 7}'], {"prompt_lookup_num_tokens": 4}, 1),
    ],
    ids=["padded batch", "beams", "sampled beams", "drafts"],
)
def test_every_output_is_valid(prompts: list[str], options: dict[str, Any], outputs: int) -> None:
    rows = generate(GrammarLogitsProcessor(ITEM, VOCABULARY, max_new_tokens=MOST), prompts, **options)
    assert len(rows) == outputs
    for tokens in rows:
        jsonschema.validate(json.loads(text_of(tokens)), SCHEMA)
        assert tokens[:2] == TOKENIZER.encode('{"title')


def test_rows_finish_apart_under_their_own_grammars_and_the_processor_is_reused() -> None:
    grammars = [mw.Grammar.choice(["yes", "no"]), None, mw.Grammar.regex(r"\d{2}d\d{3}")]
    processor = GrammarLogitsProcessor(grammars, TOKENIZER)
    for prompts in PROMPTS[:3], PROMPTS[:3], PROMPTS[1:]:
        answer, free, dice = map(text_of, generate(processor, prompts, pad_token_id=0))
        assert answer in ("yes", "no")
        assert " " in free
        assert re.fullmatch(r"\d{2}d\d{3}", dice)


def test_each_row_says_what_the_limit_did() -> None:
    long = "yes" + ", and yes" * MOST
    grammars = [mw.Grammar.choice(["no", long]), mw.Grammar.choice(["yes", "no"]), None]
    processor = GrammarLogitsProcessor(grammars, VOCABULARY, max_new_tokens=MOST)
    generate(processor, PROMPTS[:3], pad_token_id=0)
    assert processor.steering() == ["decided", "none", "none"]
    assert processor.was_steered()


def test_logits_wider_than_the_vocabulary() -> None:
    processor = GrammarLogitsProcessor(mw.Grammar.regex("[ab]"), VOCABULARY)
    scores = processor(torch.tensor([[5]]), torch.zeros(1, VOCABULARY.size + 100))
    assert scores[0].isfinite().nonzero().flatten().tolist() == [*TOKENIZER.encode("a"), *TOKENIZER.encode("b")]


def complete(processor: GrammarLogitsProcessor, prompt: str, **options: Any) -> str:
    inputs = TOKENIZER(prompt, return_tensors="pt")
    output = MODEL.generate(**inputs, **{"logits_processor": [processor], "max_new_tokens": MOST} | options)
    return text_of(output[0, inputs["input_ids"].shape[1] :].tolist())


@pytest.mark.parametrize("further", ["?", " yes"])
def test_a_prompt_that_is_the_last_and_one_token_is_a_prompt(further: str) -> None:
    processor = GrammarLogitsProcessor(mw.Grammar.choice([" yes", " no"]), VOCABULARY)
    for prompt in "Is the sky blue", "Is the sky blue" + further:
        assert complete(processor, prompt) in (" yes", " no")


def test_an_output_that_was_cut_off_goes_on() -> None:
    processor = GrammarLogitsProcessor(mw.Grammar.regex("1234"), VOCABULARY)
    assert complete(processor, "Count: ", max_new_tokens=2) == "12"
    assert complete(processor, "Count: 12") == "34"


def test_a_row_that_other_processors_empty_is_an_error() -> None:
    processor = GrammarLogitsProcessor(mw.Grammar.regex("(7,){6}7"), VOCABULARY)
    for beams in 1, 2:
        with pytest.raises(ValueError, match="rule out every token"):
            complete(processor, "Count", no_repeat_ngram_size=1, num_beams=beams)
    with pytest.raises(ValueError, match="put this logits processor last"):
        complete(processor, "Count", logits_processor=[processor, lambda ids, scores: scores - torch.inf])


def test_an_assistant_may_have_another_tokenizer() -> None:
    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    assistant = AutoModelForCausalLM.from_config(GPT2Config(n_layer=1, n_embd=8, n_head=1))
    processor = GrammarLogitsProcessor(mw.Grammar.regex(r" \d{2}d\d{3}"), VOCABULARY)
    options = {"assistant_model": assistant, "tokenizer": TOKENIZER, "assistant_tokenizer": tokenizer}
    assert complete(processor, "Roll", **options) == complete(processor, "Roll")


def test_a_step_advances_its_matcher_without_copying_its_history() -> None:
    processor, scores = GrammarLogitsProcessor(mw.Grammar.regex("a*"), mw.Vocabulary([b"a", b""], 1)), torch.zeros(1, 2)
    tokens = torch.zeros(1, 3, dtype=torch.long)
    processor(tokens[:, :1], scores)
    processor(tokens[:, :2], scores)
    matcher = processor._rows[0].matcher
    processor(tokens, scores)
    assert processor._rows[0].matcher is matcher


def test_sentencepiece_may_give_its_natural_first_token() -> None:
    tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
    processor = GrammarLogitsProcessor(mw.Grammar.choice(["yes", "no"]), tokenizer)
    scores = processor(torch.tensor([[0]]), torch.zeros(1, 32128))
    assert scores[0, tokenizer.convert_tokens_to_ids(["▁yes", "▁no"])].isfinite().all()
