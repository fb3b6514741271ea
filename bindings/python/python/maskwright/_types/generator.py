"""pydantic's generator of JSON Schemas, narrowed to what its validators take.

Each method answers for one kind of core schema, so a user's `WithJsonSchema` or `json_schema_extra` still has the last
word. Code that no schema can follow gets a warning.
"""

import json
import zoneinfo
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from maskwright._types import distinct, networks, numbers, strings, times, validators
from maskwright._types.keywords import CANONICAL, WARNINGS, Core, Schema, any_of, demand, warn

_UNENFORCED_FORMATS = ("password", "path", "file-path", "directory-path")
"""They say nothing that masks could enforce, and the compiler would warn of each."""


class NarrowingGenerator(GenerateJsonSchema):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._enclosing: list[Core] = []
        self._field_names: dict[int, str] = {}
        self._numeric_enums: set[str] = set()

    def generate(self, schema: Any, mode: Any = "validation") -> Schema:
        return distinct.settle(super().generate(schema, mode))

    def generate_inner(self, schema: Any) -> Schema:
        self._field_names.update((id(field), name) for name, field in _fields(schema))
        self._enclosing.append(schema)
        try:
            result = super().generate_inner(validators.hoisted(schema))
            # A schema with a name is written once, among the definitions.
            is_named = "ref" in schema and result.keys() == {"$ref"}
            own = self.get_schema_from_definitions(result["$ref"]) if is_named else result
            if own is not None:
                self._narrow(schema, own)
            return result
        finally:
            self._enclosing.pop()

    def _narrow(self, core: Core, schema: Schema) -> None:
        name = schema.get("format", "")
        if validators.has_own_format(core):
            if name in networks.BY_FORMAT:
                del schema["format"]
                schema.update(networks.BY_FORMAT[name]() | {k: v for k, v in schema.items() if k != "pattern"})
            elif name in _UNENFORCED_FORMATS:
                del schema["format"]
            elif name == "zoneinfo":
                del schema["format"]
                schema["enum"] = sorted(zoneinfo.available_timezones())
            elif core["type"] == "uuid":
                schema["format"] = "uuid"
        if (encoded := validators.base64(core)) is not None:
            for keyword in "format", *(("minLength", "maxLength") if validators.checks_a_bound(core) else ()):
                schema.pop(keyword, None)
            schema.update(encoded)
        elif validators.is_byte_size(core):
            schema.update(numbers.of_byte_size())
        elif validators.bounds_a_url(core):
            # The bound is on the URL once it has its `/` and its escapes.
            schema["maxLength"] -= 1
            demand(schema, {"pattern": "^[^']*$"})
        elif core["type"] == "chain":
            for step in validators.later_strings(core):
                demand(schema, strings.of_str(step, {}))
        if (cause := validators.unfollowed(core)) is not None:
            warn(schema, f"{self._subject(core)} {cause}, which masks cannot follow, so pydantic may refuse an output")
        self._close_other_names(core, schema)

    def _subject(self, core: Core) -> str:
        """Such as "the field `Item.name`"."""
        inner: Any = core
        while "cls" not in inner and isinstance(inner.get("schema"), dict):
            inner = inner["schema"]
        names: list[str] = []
        for outer in reversed(self._enclosing):
            if id(outer) in self._field_names and not names:
                names = [self._field_names[id(outer)]]
            elif "cls" in outer and names:
                names.insert(0, outer["cls"].__name__)
                break
        if inner["type"] in ("model", "dataclass") and ("ref" in core or not names):
            return f"`{inner['cls'].__name__}`"
        return f"the field `{'.'.join(names)}`" if names else "the value"

    def _close_other_names(self, core: Core, schema: Schema) -> None:
        """An undeclared key may hold anything, so it must not be another name of a field that is left out."""
        config = self._settings()
        for name, field in _fields(core):
            alias = field.get("validation_alias", name)
            paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
            names = [path[0] for path in paths]
            names += [name] if config.get("validate_by_name") or config.get("populate_by_name") else []
            if "properties" in schema and not set(names) & set(schema.get("required", [])):
                for other in names:
                    schema["properties"].setdefault(other, False)
            if name in schema.get("required", []) and name not in names:
                warn(schema, f"the field `{name}` is read through a path, which masks cannot follow")

    def _settings(self) -> Core:
        configs = (outer["config"] for outer in reversed(self._enclosing) if "config" in outer)
        return next(configs, self._config.config_dict)

    def float_schema(self, schema: Any) -> Schema:
        return numbers.of_float(schema)

    def decimal_schema(self, schema: Any) -> Schema:
        return numbers.of_decimal(schema)

    def fraction_schema(self, schema: Any) -> Schema:
        return numbers.of_fraction(schema)

    def complex_schema(self, schema: Any) -> Schema:
        return numbers.of_complex()

    def str_schema(self, schema: Any) -> Schema:
        return strings.of_str(schema, self._settings())

    def bytes_schema(self, schema: Any) -> Schema:
        return strings.of_bytes(schema, self._settings())

    def date_schema(self, schema: Any) -> Schema:
        return times.of_date(schema)

    def time_schema(self, schema: Any) -> Schema:
        return times.of_time(schema)

    def datetime_schema(self, schema: Any) -> Schema:
        return times.of_datetime(schema)

    def timedelta_schema(self, schema: Any) -> Schema:
        return times.of_timedelta(schema)

    def url_schema(self, schema: Any) -> Schema:
        return networks.of_url(schema)

    multi_host_url_schema = url_schema

    def uuid_schema(self, schema: Any) -> Schema:
        return networks.of_uuid(schema)

    def set_schema(self, schema: Any) -> Schema:
        result = super().set_schema(schema)
        if result.get("items") == {}:
            # Only these can be hashed, and `True` equals 1.
            result["items"] = {
                "type": ["string", "number", "boolean", "null"],
                CANONICAL: {"type": ["string", "integer"]},
            }
        return result

    frozenset_schema = set_schema

    def dict_schema(self, schema: Any) -> Schema:
        values = self.generate_inner(schema["values_schema"]) if "values_schema" in schema else {}
        result: Schema = {"type": "object", "additionalProperties": values or True}
        keys = self._keys(self.generate_inner(schema["keys_schema"])) if "keys_schema" in schema else {}
        for message in keys.pop(WARNINGS, []):
            warn(result, message)
        if keys.keys() - {"type"}:
            result["propertyNames"] = keys
        self.update_with_validations(result, schema, self.ValidationsMapping.object)
        return result

    frozendict_schema = ordered_dict_schema = counter_schema = dict_schema

    def _keys(self, schema: Schema) -> Schema:
        """The strings that pydantic reads as the values of `schema` when they are keys."""
        if "$ref" in schema:
            schema = self.get_schema_from_definitions(schema["$ref"]) or {}
        notes = {WARNINGS: schema[WARNINGS]} if WARNINGS in schema else {}
        listed = [schema["const"]] if "const" in schema else schema.get("enum")
        if listed is not None:
            # A key is parsed for an `IntEnum`, and compared as it is with other enums and a `Literal`.
            is_parsed = schema.get("title") in self._numeric_enums
            return {
                "enum": [json.dumps(v) if is_parsed else v for v in listed if is_parsed or isinstance(v, str)],
                **notes,
            }
        if "anyOf" in schema:
            return {**any_of([self._keys(branch) for branch in schema["anyOf"]]), **notes}
        match schema.get("type"):
            case "integer" | "number":
                return {**numbers.as_key(schema), **notes}
            case "boolean":
                return {"enum": ["true", "false"], **notes}
            case "string" | None:
                return dict(schema)
        return {"enum": []}

    def enum_schema(self, schema: Any) -> Schema:
        result = super().enum_schema(schema)
        if issubclass(schema["cls"], int | float):
            self._numeric_enums.add(result["title"])
        return result


def _fields(core: Core) -> list[tuple[str, Core]]:
    if core["type"] == "dataclass-args":
        return [(field["name"], field) for field in core["fields"]]
    return list(core["fields"].items()) if core["type"] in ("model-fields", "typed-dict") else []
