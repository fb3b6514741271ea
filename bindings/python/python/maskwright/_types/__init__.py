"""From whatever names a schema in Python to its JSON text. pydantic is imported only for a type."""

import inspect
import json
import sys
from typing import Any


def schema_text(source: Any) -> str:
    """The JSON Schema of plain data, a pydantic model or adapter, or any type that `TypeAdapter` takes."""
    methods = (getattr(source, name, None) for name in ("model_json_schema", "json_schema"))
    derive = next(filter(callable, methods), None)
    if derive is not None and not _is_annotated(source):
        return json.dumps(_narrowed(derive) if _takes_generator(derive) else derive())
    if source is None or isinstance(source, dict | list | tuple | int | float):
        return json.dumps(source)
    try:
        import pydantic
    except ModuleNotFoundError as error:
        raise TypeError(f"{source!r} is no JSON Schema, and reading it as a type needs pydantic") from error
    if not callable(source) and not type(source).__module__.startswith(("typing", "types")):
        raise TypeError(f"a schema must be JSON text, a dict or a type, not {type(source).__name__}")
    return json.dumps(_narrowed(pydantic.TypeAdapter(source).json_schema))


def _is_annotated(source: Any) -> bool:
    """`Annotated[Model, …]` passes attributes on to the model, which knows nothing of the annotations."""
    return hasattr(source, "__metadata__")


def _takes_generator(derive: Any) -> bool:
    parameters = inspect.signature(derive).parameters.values()
    is_taken = any(given.name == "schema_generator" or given.kind is given.VAR_KEYWORD for given in parameters)
    return is_taken and "pydantic" in sys.modules


def _narrowed(derive: Any) -> Any:
    from maskwright._types.generator import NarrowingGenerator

    return derive(schema_generator=NarrowingGenerator)
