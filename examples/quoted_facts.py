"""Extracts facts from a document with a real model. The masks allow only quotes that are really in it.

pip install "./bindings/python[transformers]" pydantic
python examples/quoted_facts.py [DOCUMENT]
"""

import argparse
import sys
from pathlib import Path
from typing import Annotated, Any

import maskwright as mw
from maskwright.transformers import GrammarLogitsProcessor, vocabulary_of
from pydantic import BaseModel, Field, TypeAdapter
from transformers import AutoModelForCausalLM, AutoTokenizer

DOCUMENT = (
    "The lighthouse at Skerry Point was built in 1874 by the mason Ada Thorne. Its lamp can be seen for 19 miles. "
    'Sailors call it "the Old Candle", and it hasn\'t had a keeper since 1962.'
)
MAX_TOKENS = 120


class Fact(BaseModel):
    quote: str = Field(min_length=20, max_length=120, description="A sentence of the document")
    topic: str = Field(min_length=1)


Facts = Annotated[list[Fact], Field(min_length=2, max_length=3)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("document", nargs="?", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    document = arguments.document.read_text(encoding="utf-8-sig") if arguments.document else DOCUMENT

    contents = {
        "/$defs/Fact/properties/quote": mw.Grammar.substring(document),
        "/$defs/Fact/properties/topic": mw.Grammar.text(ban=["string"], max_words=3),
    }
    grammar = mw.Grammar.json_schema(Facts, strings=contents, whitespace="spaced", extra_keys="forbid")

    tokenizer: Any = AutoTokenizer.from_pretrained(arguments.model)
    model: Any = AutoModelForCausalLM.from_pretrained(arguments.model, dtype="float32")
    vocabulary = vocabulary_of(tokenizer, eos=model.generation_config.eos_token_id)
    chat = [
        {"role": "system", "content": grammar.describe()},
        {"role": "user", "content": f"Document: {document}\n\nList different facts from the document."},
    ]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt", return_dict=True)
    processor = GrammarLogitsProcessor(grammar, vocabulary, max_new_tokens=MAX_TOKENS)
    output = model.generate(**prompt, logits_processor=[processor], max_new_tokens=MAX_TOKENS, do_sample=False)

    text = tokenizer.decode(output[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
    facts = TypeAdapter(Facts).validate_json(text)
    for fact in facts:
        print(f"{fact.topic}: {fact.quote!r}, at character {document.index(fact.quote)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
