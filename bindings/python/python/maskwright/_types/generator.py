"""pydantic's generator of JSON Schemas, narrowed to what its validators take.

Each method answers for one kind of core schema, so a user's `WithJsonSchema` or `json_schema_extra` still has the last
word. Code that no schema can follow gets a warning.
"""

import itertools
import json
import zoneinfo
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from maskwright._reports import CompileError
from maskwright._types import bounds, distinct, fields, hashing, listed, networks, numbers, strings, times, validators
from maskwright._types.keywords import CANONICAL, WARNINGS, Core, Schema, Unsupported, any_of, demand, variant, warn

_UNENFORCED_FORMATS = ("password", "path", "file-path", "directory-path", "base64", "base64url")
"""They say nothing more that masks could enforce, and the compiler would warn of each."""
_SIMPLE = frozenset(("str", "int", "float", "bool", "none", "nullable", "list", "definition-ref", "model-field"))
"""Most of a model is of these types, whose methods say all. Unless they are annotated, they skip pydantic's hooks."""
_VALUE_SETTINGS = ("str_", "regex_engine", "val_json_bytes", "validate_default", "strict")


class NarrowingGenerator(GenerateJsonSchema):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._enclosing: list[Core] = []
        self._shared: list[Core] = []
        self._cores: dict[str, Core] = {}
        """The shared core schemas and their variants, by name."""
        self._numeric_enums: dict[str, list[Any]] = {}

    @property
    def mode(self) -> JsonSchemaMode:
        """Whatever `json_schema_mode_override` says, the output is for the validator."""
        return "validation"

    def generate(self, schema: Any, mode: Any = "validation") -> Schema:
        return distinct.settle(super().generate(schema, mode))

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        """The order of keywords means nothing. But what follows must not change the user's own dictionaries."""
        return dict(json.loads(json.dumps(value)))

    def generate_inner(self, schema: Any) -> Schema:
        self._enclosing.append(schema)
        try:
            if schema["type"] in _SIMPLE and not schema.get("metadata") and "ref" not in schema:
                result: Schema = getattr(self, schema["type"].replace("-", "_") + "_schema")(schema)
                return result
            core, missed = bounds.moved(schema, self._cores)
            result = super().generate_inner(core)
            # A schema with a name is written once, among the definitions.
            is_named = "ref" in schema and result.keys() == {"$ref"}
            own = self.get_schema_from_definitions(result["$ref"]) if is_named else result
            if own is not None:
                self._narrow(schema, own)
                for name in missed:
                    self._warn_of(own, f"has the constraint `{name}`")
            return result
        except Unsupported as predicate:
            raise _compile_error(f"{self._subject()} {predicate}") from None
        finally:
            self._enclosing.pop()

    def _narrow(self, core: Core, schema: Schema) -> None:
        if "format" in schema and validators.has_own_format(core):
            _narrow_format(core, schema)
        if (cause := validators.unfollowed(core)) is not None:
            self._warn_of(schema, cause)
        if core["type"] == "union" and numbers.mixes_strict_integers(core, self._settings()):
            self._warn_of(schema, "takes some whole numbers only without `.0`")
        if "fields" in core and "properties" in schema:
            for message in fields.close_other_keys(core, schema, self._settings()):
                warn(schema, message)

    def _warn_of(self, schema: Schema, cause: str) -> None:
        warn(schema, f"{self._subject()} {cause}, which masks cannot follow, so pydantic may refuse an output")

    def _subject(self) -> str:
        """Such as "the field `Item.name`"."""
        core = self._enclosing[-1]
        inner = _unwrapped(core)
        names: list[str] = []
        for child, outer in itertools.pairwise(reversed(self._enclosing)):
            names = names or [name for name, field in fields.named(outer) if field is child]
            if "cls" in outer and names:
                names.insert(0, outer["cls"].__name__)
                break
        if inner["type"] in ("model", "dataclass") and ("ref" in core or not names):
            return f"`{inner['cls'].__name__}`"
        return f"the field `{'.'.join(names)}`" if names else "the value"

    def _settings(self) -> Core:
        for outer in reversed(self._enclosing):
            if "config" in outer:
                return outer["config"]  # type: ignore[no-any-return]
        return self._config.config_dict

    def definitions_schema(self, schema: Any) -> Schema:
        self._shared += schema["definitions"]
        self._cores.update((definition["ref"], definition) for definition in schema["definitions"])
        return super().definitions_schema(schema)

    def definition_ref_schema(self, schema: Any) -> Schema:
        """An alias of a type has no settings of its own, so it is written anew for those of each model."""
        target = self._cores.get(schema["schema_ref"])
        if target is None or "cls" in _unwrapped(target):
            return super().definition_ref_schema(schema)
        settings = sorted(item for item in self._settings().items() if item[0].startswith(_VALUE_SETTINGS))
        name = variant(target["ref"], "".join(f"{setting}={value}-" for setting, value in settings))
        if not settings or any(outer.get("ref") == name for outer in self._enclosing):
            return super().definition_ref_schema(schema | {"schema_ref": name})
        return self.generate_inner({**target, "ref": name})

    def invalid_schema(self, schema: Any) -> Schema:
        return {"enum": [], WARNINGS: [f"{self._subject()} {schema['reason']}"]}

    def is_subclass_schema(self, schema: Any) -> Schema:
        return self.invalid_schema({"reason": "is a class, which pydantic does not read from JSON"})

    def field_is_present(self, field: Any) -> bool:
        return bool(field.get("init", True))

    def field_is_required(self, field: Any, total: bool) -> bool:
        return super().field_is_required(field, total) or self._has_invalid_default(field)

    def _has_invalid_default(self, field: Core) -> bool:
        return fields.has_invalid_default(field["schema"], self._settings(), self._shared)

    def default_schema(self, schema: Any) -> Schema:
        result = super().default_schema(schema)
        if (factory := fields.unknown_factory(schema, self._settings())) is not None:
            self._warn_of(result, f"validates the default that `{validators.name(factory)}` makes")
        return result

    def model_fields_schema(self, schema: Any) -> Schema:
        result = super().model_fields_schema(schema)
        if "extras_keys_schema" in schema:
            keys = self._keys(self.generate_inner(schema["extras_keys_schema"]))
            result["propertyNames"] = any_of([{"enum": list(result["properties"])}, keys])
        return result

    def named_tuple_schema(self, schema: Any) -> Schema:
        result = super().named_tuple_schema(schema)
        for count, field in enumerate(schema["fields"], 1):
            if self._has_invalid_default(field):
                result["minItems"] = count
        return result

    def tuple_schema(self, schema: Any) -> Schema:
        """pydantic lets a bound replace the tuple's own length."""
        lengths: Schema = {}
        self.update_with_validations(lengths, schema, self.ValidationsMapping.array)
        unbounded: Any = {name: value for name, value in schema.items() if name not in self.ValidationsMapping.array}
        return demand(super().tuple_schema(unbounded), lengths)

    def chain_schema(self, schema: Any) -> Schema:
        first, *later = schema["steps"]
        is_hashed = any(map(validators.checks_hash, later))
        return self.generate_inner(hashing.hashable(first, self._cores) if is_hashed else first)

    def function_after_schema(self, schema: Any) -> Schema:
        match validators.kind(schema):
            case "byte-size":
                return numbers.of_byte_size(schema, strings.of_str({"type": "str"}, self._settings()))
            case "base64":
                return strings.of_encoded(schema, self.generate_inner(schema["schema"]), self._settings())
        return super().function_after_schema(schema)

    def int_schema(self, schema: Any) -> Schema:
        return numbers.of_int(schema)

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
        return networks.of_url(schema, self._settings())

    multi_host_url_schema = url_schema

    def uuid_schema(self, schema: Any) -> Schema:
        return networks.of_uuid(schema)

    def set_schema(self, schema: Any) -> Schema:
        items = hashing.hashable(schema.get("items_schema", {"type": "any"}), self._cores)
        return super().set_schema(schema | {"items_schema": items})

    frozenset_schema = set_schema

    def dict_schema(self, schema: Any) -> Schema:
        values = self.generate_inner(schema["values_schema"]) if "values_schema" in schema else {}
        result: Schema = {"type": "object", "additionalProperties": values or True}
        core = schema.get("keys_schema", {"type": "any"})
        keys = {} if core["type"] == "any" else self._keys(self.generate_inner(hashing.hashable(core, self._cores)))
        for message in keys.pop(WARNINGS, []):
            warn(result, message)
        if keys.keys() - {"type"}:
            result["propertyNames"] = keys
        self.update_with_validations(result, schema, self.ValidationsMapping.object)
        return result

    frozendict_schema = ordered_dict_schema = counter_schema = dict_schema

    def _keys(self, schema: Schema) -> Schema:
        """The strings that pydantic reads as the values of `schema` when they are keys."""
        messages = schema.get(WARNINGS, [])
        if "$ref" in schema:
            schema = self.get_schema_from_definitions(schema["$ref"]) or {}
            messages = [*messages, *schema.get(WARNINGS, [])]
        notes = {WARNINGS: messages} if messages else {}
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        # A key is parsed for the members of an `IntEnum`, and compared as it is with other enums and a `Literal`.
        if (members := self._numeric_enums.get(schema.get("title", ""))) is not None:
            return {"enum": [json.dumps(value) for value in members if values is None or value in values], **notes}
        if values is not None:
            return {"enum": [value for value in values if isinstance(value, str)], **notes}
        if "anyOf" in schema:
            keys = any_of([self._keys(branch) for branch in schema["anyOf"]])
            # A number may have a second spelling in another branch, as `true` is one of 1.
            if CANONICAL in schema:
                demand(keys, {CANONICAL: {"pattern": r"^(?:0|-?(?:0(?=\.)|[1-9]\d{0,8})(?:\.\d{0,5}[1-9])?)$"}})
            elif any(branch.get("type") in ("integer", "number") for branch in schema["anyOf"]):
                demand(keys, {CANONICAL: {"not": {"enum": ["true", "false"]}}})
            return {**keys, **notes}
        match schema.get("type"):
            case "integer" | "number":
                return {**numbers.as_key(schema), **notes}
            case "boolean":
                return {"enum": ["true", "false"], **notes}
            case "string" | None:
                return {**schema, **notes}
        return {"enum": [], **notes}

    def enum_schema(self, schema: Any) -> Schema:
        result = super().enum_schema(schema)
        if issubclass(schema["cls"], int | float):
            self._numeric_enums[result["title"]] = result["enum"]
        return self._listed(schema, result)

    def literal_schema(self, schema: Any) -> Schema:
        return self._listed(schema, super().literal_schema(schema))

    def _listed(self, core: Core, schema: Schema) -> Schema:
        for predicate in listed.narrow(core, schema):
            warn(schema, f"{self._subject()} {predicate}")
        return schema


def _unwrapped(core: Core) -> Core:
    """The class or the plain type under validators and the like."""
    while "cls" not in core and isinstance(core.get("schema"), dict):
        core = core["schema"]
    return core


def _narrow_format(core: Core, schema: Schema) -> None:
    name = schema["format"]
    if name in networks.BY_FORMAT:
        del schema["format"]
        demand(schema, networks.BY_FORMAT[name]())
    elif name in _UNENFORCED_FORMATS:
        del schema["format"]
        if name.endswith("path"):
            demand(schema, {CANONICAL: {"pattern": "^/?[a-z0-9_-][a-z0-9_.-]*(?:/[a-z0-9_-][a-z0-9_.-]*)*$"}})
    elif name == "zoneinfo":
        del schema["format"]
        schema["enum"] = sorted(zoneinfo.available_timezones())
    elif core["type"] == "uuid":
        schema["format"] = "uuid"


def _compile_error(message: str) -> CompileError:
    error = CompileError(message)
    vars(error).update(dict.fromkeys(("help", "document", "line", "column", "pointer")))
    error.kind, error.message, error.marked = "unsupported", message, message
    return error
