"""A whole round of tool use through transformers: the model calls a tool, reads the result, and answers.

pip install ./bindings/python torch transformers
python examples/tool_round.py "What is the weather in Oslo?"
"""

import argparse
import json
from typing import Any

import maskwright as mw
from maskwright.transformers import GrammarLogitsProcessor, vocabulary_of
from transformers import AutoModelForCausalLM, AutoTokenizer, LogitsProcessorList

MAX_TOKENS = 80
WEATHER = {
    "name": "get_weather",
    "description": "The weather in a city right now.",
    "parameters": {
        "type": "object",
        "properties": {"city": {"type": "string"}, "unit": {"enum": ["celsius", "fahrenheit"]}},
        "required": ["city"],
    },
}


def get_weather(city: str, unit: str = "celsius") -> dict[str, Any]:
    """A stand-in for a weather service."""
    return {"city": city, "sky": "snow", "temperature": -4 if unit == "celsius" else 25, "unit": unit}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("question", nargs="?", default="What is the weather in Oslo?")
    parser.add_argument("--model", default="ibm-granite/granite-4.0-350m")
    arguments = parser.parse_args()
    tokenizer: Any = AutoTokenizer.from_pretrained(arguments.model)
    model: Any = AutoModelForCausalLM.from_pretrained(arguments.model, dtype="float32")
    vocabulary = vocabulary_of(tokenizer)
    messages: list[dict[str, Any]] = [{"role": "user", "content": arguments.question}]

    def ask(choice: str) -> mw.Reply:
        tools = mw.Tools([WEATHER], tokenizer=tokenizer, choice=choice)
        prompt = tokenizer.apply_chat_template(
            messages, tools=tools.definitions, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        masks = LogitsProcessorList([GrammarLogitsProcessor(tools.grammar, vocabulary, max_new_tokens=MAX_TOKENS)])
        output = model.generate(**prompt, logits_processor=masks, max_new_tokens=MAX_TOKENS, do_sample=False)
        reply = tools.parse(tokenizer.decode(output[0, prompt["input_ids"].shape[1] :]))
        messages.append(reply.to_message())
        return reply

    calls = ask("required").calls
    for call, written in zip(calls, messages[-1]["tool_calls"], strict=True):
        result = json.dumps(get_weather(**call.arguments))
        print(f"{call.name}({call.arguments}) -> {result}")
        messages.append({"role": "tool", "tool_call_id": written["id"], "name": call.name, "content": result})
    print(ask("none").content)


if __name__ == "__main__":
    main()
