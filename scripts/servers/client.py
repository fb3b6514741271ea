"""Requests to the server at URL, in the spelling of SERVER."""

import os
from typing import Any

import openai

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
IS_VLLM = os.environ["SERVER"] == "vllm"
CLIENT = openai.OpenAI(base_url=os.environ["URL"], api_key="none", timeout=1800, max_retries=0)


def chat(prompt: str, max_tokens: int = 60, **options: Any) -> Any:
    options = {"model": MODEL, "temperature": 0} | options
    return CLIENT.chat.completions.create(
        messages=[{"role": "user", "content": prompt}], max_tokens=max_tokens, **options
    )


def schema(schema: dict[str, Any]) -> dict[str, Any]:
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}}


def regex(pattern: str, **more: Any) -> dict[str, Any]:
    return {"extra_body": ({"structured_outputs": {"regex": pattern}} if IS_VLLM else {"regex": pattern}) | more}


def grammar(text: str) -> dict[str, Any]:
    return {"extra_body": {"structured_outputs": {"grammar": text}} if IS_VLLM else {"ebnf": text}}
