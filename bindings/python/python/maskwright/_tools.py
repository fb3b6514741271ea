"""Tool calls, learned from a chat template."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from maskwright._native import Grammar, NativeTools

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from maskwright._native import _SchemaCompileOptions


@dataclass(frozen=True)
class Call:
    """One call of a tool."""

    name: str
    arguments: dict[str, Any]
    """Valid by the tool's schema, and of its types."""
    id: str | None = None
    """The id, where the template has the model write one."""


@dataclass(frozen=True)
class Reply:
    """What a model wrote. A part that it left out is empty."""

    reasoning: str
    content: str
    calls: list[Call]

    def to_message(self) -> dict[str, Any]:
        """The assistant's message, for `apply_chat_template`. A call without an id gets its number as one."""
        message: dict[str, Any] = {"role": "assistant", "content": self.content}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        for number, call in enumerate(self.calls):
            function = {"name": call.name, "arguments": call.arguments}
            written = {"id": call.id or f"call{number:05}", "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(written)
        return message


class Tools:
    """Some tools, as one model calls them: the grammar of its replies, and their parser.

    `definitions` is a list of tools in OpenAI's, MCP's or Anthropic's spelling, or its JSON text. The model is given by
    a `transformers` tokenizer, or by its `chat_template` and the texts of its `end_tokens`.
    """

    grammar: Grammar
    """What may follow the template's generation prompt, up to the end token."""

    def __init__(
        self,
        definitions: Iterable[Any] | Mapping[str, Any] | str,
        *,
        tokenizer: Any = None,
        chat_template: str | None = None,
        end_tokens: Iterable[str] | str | None = None,
        choice: str | Mapping[str, Any] = "auto",
        parallel: bool = True,
        any_order: bool = True,
        max_reasoning_tokens: int | None = None,
        template_arguments: Mapping[str, Any] | None = None,
        **options: Unpack[_SchemaCompileOptions],
    ) -> None:
        if tokenizer is not None:
            # A model may have a template of its own for tools, which any list of them selects.
            chat_template = tokenizer.get_chat_template(chat_template, tools=[])
            template_arguments = {**tokenizer.special_tokens_map, **(template_arguments or {})}
            end_tokens = _end_tokens(tokenizer) if end_tokens is None else end_tokens
        if chat_template is None:
            raise TypeError("Tools needs a `tokenizer` or a `chat_template`")
        settings = {
            "end_tokens": [end_tokens] if isinstance(end_tokens, str) else end_tokens,
            "choice": choice,
            "parallel": parallel,
            "any_order": any_order,
            "max_reasoning_tokens": max_reasoning_tokens,
            "template_arguments": template_arguments,
        }
        text = definitions if isinstance(definitions, str) else json.dumps(definitions, default=_plain)
        self._native = NativeTools(text, chat_template, json.dumps(settings, default=_plain), **options)
        self.grammar = self._native.grammar()

    @property
    def definitions(self) -> list[dict[str, Any]]:
        """The definitions in OpenAI's spelling, which `apply_chat_template` expects as its `tools`."""
        return list(json.loads(self._native.definitions()))

    def parse(self, text: str) -> Reply:
        """Takes a reply apart, or raises `ReplyError`. Decode it with its special tokens."""
        reply = json.loads(self._native.parse(text))
        return Reply(reply["reasoning"], reply["content"], [Call(**call) for call in reply["calls"]])


def _end_tokens(tokenizer: Any) -> list[str]:
    return [tokenizer.eos_token] if tokenizer.eos_token else []


def _plain(value: Any) -> Any:
    """What `json` cannot write as it is: the pydantic models of the vendors' packages, and other collections."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")
