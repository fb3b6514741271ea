"""vLLM with a reasoning parser, on the model of `thinking_model.py`. `scripts/test-servers` runs this."""

import json
from concurrent.futures import ThreadPoolExecutor

from client import chat, schema

LONG = {"type": "object", "properties": {"answer": {"type": "string", "minLength": 60}}, "required": ["answer"]}


def test_the_thought_is_free_and_counts_against_the_limit() -> None:
    limits = range(28, 32)
    with ThreadPoolExecutor(len(limits)) as threads:
        replies = threads.map(lambda limit: chat("What is the capital of France?", limit, **schema(LONG)), limits)
    for limit, reply in zip(limits, replies, strict=True):
        message = reply.choices[0].message
        assert "Paris" in message.reasoning
        assert len(json.loads(message.content)["answer"]) >= 60
        assert reply.choices[0].finish_reason == "length"
        assert reply.usage.completion_tokens <= limit
