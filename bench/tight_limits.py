"""Asks a real model to reason and then answer, under tight token limits, and prints how often that gave an answer.

pip install torch transformers llguidance ./bindings/python
python bench/tight_limits.py
"""

import argparse
import copy
import json
import random
from collections.abc import Callable, Sequence
from typing import Any

import llguidance
import llguidance.hf
import maskwright as mw
import numpy as np
import torch
from maskwright.transformers import vocabulary_of
from transformers import AutoModelForCausalLM, AutoTokenizer

SCHEMA = {
    "type": "object",
    "properties": {"reasoning": {"type": "string"}, "answer": {"type": "integer"}},
    "required": ["reasoning", "answer"],
    "additionalProperties": False,
}
SYSTEM = 'Answer in JSON of this form: {"reasoning": string, "answer": integer}. Reason step by step.'
QUESTIONS: list[tuple[str, Callable[[int, int, int], int]]] = [
    ("Mara has {} coins. She finds {} more and spends {}. How many does she have now?", lambda a, b, c: a + b - c),
    ("A ferry carries {} people. {} get on, then {} more. How many are on board?", lambda a, b, c: a + b + c),
    ("A shelf holds {} books and {} boxes of {} books each. How many books is that?", lambda a, b, c: a + b * c),
    ("A farm has {} sheep. It sells {} and buys {}. How many sheep does it have?", lambda a, b, c: a - b + c),
]

Mask = Callable[[Any, int], None]
Accept = Callable[[int], object]


def make_tasks(count: int) -> list[tuple[str, int]]:
    """Questions with their answers, the same in every run."""
    draw = random.Random(0).randint
    tasks = []
    for index in range(count):
        (question, answer), numbers = QUESTIONS[index % len(QUESTIONS)], (draw(10, 30), draw(2, 9), draw(2, 9))
        tasks.append((question.format(*numbers), answer(*numbers)))
    return tasks


class Batch:
    """Greedy decoding from prompts that are read once."""

    def __init__(self, name: str, dtype: str, questions: Sequence[str]) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
        chats = [[{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}] for text in questions]
        prompts: Any = self.tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_dict=True, return_tensors="pt"
        )
        self.attention = prompts["attention_mask"]
        self.start = self.forward(prompts["input_ids"], self.attention, None)

    def forward(self, tokens: torch.Tensor, attention: torch.Tensor, cache: Any) -> tuple[torch.Tensor, Any]:
        positions = (attention.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        output = self.model(tokens, attention, positions, past_key_values=cache, use_cache=True, logits_to_keep=1)
        return output.logits[:, -1].float(), output.past_key_values

    def generate(self, limit: int, rows: Sequence[tuple[Mask, Accept]] = ()) -> list[list[int]]:
        """Up to `limit` tokens for each prompt, without the end token, under the masks of `rows` if there are any."""
        (logits, cache), attention, end = copy.deepcopy(self.start), self.attention, self.tokenizer.eos_token_id
        outputs: list[list[int]] = [[] for _ in logits]
        running = list(range(len(logits)))
        bitmask = np.full((len(logits), (logits.shape[1] + 31) // 32), -1, np.int32)
        for step in range(limit):
            for place, index in enumerate(running) if rows else ():
                rows[index][0](bitmask, place)
            mw.apply_bitmask(logits, bitmask[: len(running)])
            picked = logits.argmax(1)
            kept = (picked != end).nonzero().flatten()
            running, picked = [running[place] for place in kept], picked[kept]
            for index, token in zip(running, picked.tolist(), strict=True):
                outputs[index].append(token)
                if rows:
                    rows[index][1](token)
            if not running or step == limit - 1:
                break
            if len(kept) < len(attention):
                cache.batch_select_indices(kept)
            attention = torch.nn.functional.pad(attention[kept], (0, 1), value=1)
            logits, cache = self.forward(picked[:, None], attention, cache)
        return outputs


def answer_in(text: str) -> int | None:
    """The answer, if `text` is valid under the schema."""
    try:
        value = json.loads(text)
    except ValueError:
        return None
    has_form = isinstance(value, dict) and value.keys() == {"reasoning", "answer"}
    return value["answer"] if has_form and type(value["reasoning"]) is str and type(value["answer"]) is int else None


def llguidance_row(tokenizer: Any) -> tuple[Mask, Accept]:
    matcher = llguidance.LLMatcher(tokenizer, llguidance.LLMatcher.grammar_from_json_schema(json.dumps(SCHEMA)))

    def fill(bitmask: Any, row: int) -> None:
        matcher.unsafe_compute_mask_ptr(bitmask[row].ctypes.data, bitmask[row].nbytes)

    return fill, matcher.consume_token


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--dtype", default="bfloat16", help="float32 is faster on a CPU that lacks bfloat16")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--limits", type=int, nargs="+", default=[24, 32, 48, 64, 96])
    args = parser.parse_args()
    questions, answers = zip(*make_tasks(args.questions), strict=True)
    batch = Batch(args.model, args.dtype, questions)
    size = batch.start[0].shape[1]

    # Neither of these knows the limit, so a shorter limit only cuts the same output off sooner.
    peer = llguidance.hf.from_tokenizer(batch.tokenizer, n_vocab=size)
    unaware = [batch.generate(max(args.limits), rows) for rows in ([], [llguidance_row(peer) for _ in questions])]
    grammar, vocabulary = mw.Grammar.json_schema(SCHEMA), vocabulary_of(batch.tokenizer, size=size)

    print("| Limit | No constraint: valid, right | llguidance: valid, right | maskwright: valid, right | Decided |")
    print("|--:|--:|--:|--:|--:|")
    for limit in args.limits:
        matchers = [mw.Matcher(grammar, vocabulary, max_tokens=limit) for _ in questions]
        ours = batch.generate(limit, [(matcher.fill_bitmask, matcher.accept_token) for matcher in matchers])
        cells = []
        for outputs in (*unaware, ours):
            given = [answer_in(batch.tokenizer.decode(tokens[:limit])) for tokens in outputs]
            valid, right = (
                np.mean([it is not None for it in given]),
                np.mean([a == b for a, b in zip(given, answers, strict=True)]),
            )
            cells.append(f"{valid:.0%}, {right:.0%}")
        decided = np.mean([matcher.steering() == "decided" for matcher in matchers])
        print(f"| {limit} | {' | '.join(cells)} | {decided:.0%} |", flush=True)


if __name__ == "__main__":
    main()
