"""Whatever the masks allow for a type, pydantic takes; and the usual values stay possible."""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import itertools
import json
import os
import pathlib
import random
import re
import subprocess
import sys
import uuid
import zoneinfo
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pydantic as p
import pytest
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import SchemaError, core_schema
from typing_extensions import TypeAliasType, TypedDict

import maskwright as mw

SCALE = int(os.environ.get("MASKWRIGHT_TEST_SCALE", "1"))
LONGER = ["00", "000000000", "999999999", "1.0", "é", "٣", "\u2003", "\ufeff", "xn--", ".test", "://", '",', '":']
TOKENS = [bytes([byte]) for byte in range(256)] + [token.encode() for token in LONGER] + [b"<end>"]
VOCABULARY = mw.Vocabulary(TOKENS, eos=[len(TOKENS) - 1])
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))


class Color(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 20


class Access(enum.IntFlag):
    READ = 1
    WRITE = 2
    ADMIN = 8


Wide = enum.Flag("Wide", [f"BIT{n}" for n in range(32)])
Word = TypeAliasType("Word", str)
Nest = TypeAliasType("Nest", "bool | tuple[Nest, ...]")


class Holiday(enum.Enum):
    NEW_YEAR = dt.date(2020, 1, 1)


class Point(p.BaseModel, frozen=True):
    x: Literal[0, 1] = 0
    y: bool = False


@dataclasses.dataclass
class Weapon:
    name: str
    price: Annotated[Decimal, Field(ge=0, decimal_places=2)]


class Row(TypedDict):
    day: dt.date
    color: Color


class Pair(NamedTuple):
    left: int
    right: uuid.UUID


class Cat(p.BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int


class Dog(p.BaseModel):
    kind: Literal["dog"] = "dog"
    barks: bool


class Configured(
    p.BaseModel, str_strip_whitespace=True, str_min_length=2, allow_inf_nan=False, val_json_bytes="base64"
):
    name: str
    weight: float
    data: Annotated[bytes, Field(min_length=2, max_length=4)]


class Tree(p.BaseModel):
    planted: p.PastDate
    children: list["Tree"] = []


class Note(p.BaseModel, frozen=True):
    value: Any = None
    reply: "Note | None" = None


@dataclasses.dataclass
class Counted:
    items: int
    total: int = dataclasses.field(init=False, default=0)


class Span(NamedTuple):
    start: bool = False
    end: bool = False


def model(config: Any = None, /, **fields: Any) -> Any:
    return p.create_model("M", __config__=config, **fields)


def bounded(kind: Any, **bounds: Any) -> Any:
    return Annotated[kind, Field(**bounds)]


# Each type, and texts that it must allow.
TYPES: list[tuple[Any, list[str]]] = [
    (Decimal, ['"19.99"', "19.99", '"-0.001"', "7"]),
    (p.condecimal(max_digits=5, decimal_places=2), ['"999.99"', "-999.99", '"1.50"', "0"]),
    (p.condecimal(max_digits=4), ['"12.34"', "1234", "0.001"]),
    (p.condecimal(max_digits=2, decimal_places=2), ['"0.25"', "0.5"]),
    (p.condecimal(max_digits=30, decimal_places=18), ['"123456789012.000000000000000001"', "1234.5"]),
    (p.condecimal(gt=0, lt=Decimal("10.5")), ['"0.01"', '"10.49"', "10.4"]),
    (p.condecimal(ge=Decimal("-1.25"), le=Decimal("-0.5"), decimal_places=1), ['"-1.2"', "-0.5"]),
    (p.condecimal(multiple_of=Decimal("0.25")), ["100.75"]),
    (p.condecimal(multiple_of=Decimal("0.01"), gt=0), ['"0.01"', "5"]),
    (p.confloat(gt=0, lt=1), ["0.5", "0.000001"]),
    (p.confloat(multiple_of=0.1), ["0.3", "-12345.6"]),
    (p.FiniteFloat, ["-1.5"]),
    (Fraction, ['"1/3"', "0.5"]),
    (bounded(Fraction, ge=Fraction(1, 3), le=2), ["2", "0.5"]),
    (complex, ['"1+2j"']),
    (p.ByteSize, ['"1.5 GB"', "1024"]),
    (p.EmailStr, ['"ada.l+x@mail.example.com"']),
    (p.NameEmail, ['"Ada L <ada@example.com>"']),
    (p.HttpUrl, ['"https://www.example.com/a%20b?c=d#e"', '"http://localhost:8080"', '"http://10.0.0.1/"']),
    (bounded(p.HttpUrl, min_length=1, max_length=12), ['"http://a.b/"']),
    (p.AnyUrl, ['"ftp://user:pw@example.com/a"', '"mailto:a@example.com"', '"file:///tmp/a"', '"s3://bucket/key"']),
    (p.FileUrl, ['"file:///tmp/a"']),
    (p.PostgresDsn, ['"postgresql://user:pw@localhost:5432/app"']),
    (uuid.UUID, ['"123e4567-e89b-12d3-a456-426614174000"']),
    (p.UUID4, ['"123e4567-e89b-42d3-a456-426614174000"']),
    (p.IPvAnyAddress, ['"10.0.0.1"', '"fe80::1"']),
    (tuple[ipaddress.IPv4Address, ipaddress.IPv6Address], ['["10.0.0.1","::1"]']),
    (p.IPvAnyInterface, ['"10.0.0.1/8"', '"::1/128"']),
    (ipaddress.IPv4Network, ['"192.168.0.0/16"', '"10.1.2.128/25"']),
    (ipaddress.IPv6Network, ['"2001:db8::/32"', '"fe80::/10"']),
    (p.Base64Bytes, ['"aGVsbG8="', '"/+8="']),
    (bounded(p.Base64UrlBytes, min_length=4, max_length=5), ['"aGVsbG8="']),
    (p.Base64Str, ['"aGVsbG8gd29ybGQ="']),
    (p.conbytes(min_length=1, max_length=5), ['"hello"', '"é"']),
    (dt.datetime, ['"2024-02-29T12:00:00"', '"2024-02-29T12:00:00.5Z"', '"2024-02-29T12:00:00-08:00"']),
    (p.NaiveDatetime, ['"2024-02-29T12:00:00"']),
    (p.AwareDatetime, ['"2024-02-29T12:00:00+05:30"']),
    (p.PastDatetime, ['"1999-12-31T23:59:59Z"', '"1999-12-31T23:59:59"']),
    (bounded(dt.datetime, gt=dt.datetime(2020, 1, 1), le=dt.datetime(2020, 1, 1, 0, 0, 1)), ['"2020-01-01T00:00:01"']),
    (
        bounded(dt.datetime, ge=dt.datetime(2020, 1, 1, tzinfo=INDIA), lt=dt.datetime(2020, 1, 5, tzinfo=dt.UTC)),
        ['"2019-12-31T18:30:00Z"', '"2020-01-01T00:00:00+05:30"', '"2020-01-03T00:00:00-08:00"'],
    ),
    (dt.time, ['"08:15:00"', '"08:15"', '"08:15:00.25Z"']),
    (bounded(dt.time, ge=dt.time(9), lt=dt.time(17, 30)), ['"09:00:00"', '"17:29:59.999999"']),
    (dt.date, ['"2024-02-29"']),
    (p.condate(gt=dt.date(2019, 12, 30), le=dt.date(2020, 3, 10)), ['"2019-12-31"', '"2020-02-29"', '"2020-03-10"']),
    (dt.timedelta, ['"PT1H30M"', '"P3DT4.5S"', '"-P1Y35D"', '"PT0S"', '"P2W"']),
    (bounded(dt.timedelta, gt=dt.timedelta(0), le=dt.timedelta(hours=2)), ['"PT2H"', '"PT90M"', '"PT0.5S"']),
    (bounded(dt.timedelta, ge=dt.timedelta(days=-1.5), lt=dt.timedelta(days=400)), ['"-P1DT12H"', '"P1Y34D"']),
    (zoneinfo.ZoneInfo, ['"UTC"']),
    (dict[int, bool], ['{"-12":true,"0":false}']),
    (dict[bounded(int, ge=1, le=300), None], ['{"300":null}']),
    (dict[bounded(int, multiple_of=5, gt=0), None], ['{"15":null}']),
    (dict[uuid.UUID, int], ['{"123e4567-e89b-12d3-a456-426614174000":1}']),
    (dict[float, None], ['{"1.5":null}']),
    (dict[bool | dt.date, None], ['{"true":null,"2020-01-01":null}']),
    (tuple[dict[Level, None], dict[Color, None]], ['[{"20":null},{"red":null}]']),
    (dict[p.constr(pattern="^a+$"), int], ['{"aa":1}']),
    (bounded(dict[bounded(float, ge=1, le=1.01), None], min_length=3), ['{"1":null,"1.01":null,"1.005":null}']),
    (tuple[collections.Counter[int], collections.defaultdict[int, int], Sequence[int]], ['[{"1":2},{"3":4},[5]]']),
    (p.constr(strip_whitespace=True, min_length=2, max_length=3), ['"a b"']),
    (p.constr(pattern=r"^\w\W\D\S\s[^\w\s]$"), ['"é-a. !"']),
    (p.constr(pattern=re.compile("^ab$", re.IGNORECASE)), ['"Ab"']),
    (set[float], ["[0.5,1.0,-2]"]),
    (p.conset(bounded(float, ge=1, le=1.00001), min_length=3), ["[1,1.000001,1.00001]"]),
    (p.conset(p.constr(to_lower=True, pattern="^[aAbB]$"), min_length=2), ['["a","b"]']),
    (set[Point], ['[{"x":0,"y":true},{"x":1,"y":true}]']),
    (p.confrozenset(Point, min_length=3), ['[{"x":0,"y":true},{"x":1,"y":true},{"x":1,"y":false}]']),
    (set, ['[1,"a",null]']),
    (tuple[pathlib.Path, p.SecretStr], ['["/tmp/a","hunter2"]']),
    (list[Weapon], ['[{"name":"Axe","price":"9.50"}]']),
    (Literal["a", 1, None], ['"a"', "1", "null"]),
    (Row, ['{"day":"2020-01-01","color":"red"}']),
    (Pair | None, ['[1,"123e4567-e89b-12d3-a456-426614174000"]', "null"]),
    (Level, ["20"]),
    (Annotated[Cat | Dog, Field(discriminator="kind")], ['{"kind":"cat","lives":9}']),
    (Configured, ['{"name":"Al","weight":1.5,"data":"aGk="}']),
    (model(a=(p.constr(min_length=2), Field("", validate_default=True))), ['{"a":"ab"}']),
    (
        model({"validate_default": True}, a=(int, None), b=(Level, 1), c=(list[Tree], Field(default_factory=list))),
        ['{"a":1}'],
    ),
    (p.TypeAdapter(tuple[Span, Counted], config={"validate_default": True, "extra": "forbid"}), ['[[],{"items":1}]']),
    (model({"str_max_length": 2}, a=Word, b=Word, c=Nest, d=Nest), ['{"a":"ab","b":"","c":[[true]],"d":[]}']),
    (model({"str_max_length": 2, "validate_default": True}, a=(Word, "abc"), b=(Word, "")), ['{"a":"ab"}']),
    (model({"use_enum_values": True}, a=Color, b=p.Secret[int]), ['{"a":"red","b":1}']),
    (model({"json_schema_mode_override": "serialization"}, a=(int, Field(serialization_alias="b"))), ['{"a":1}']),
    (model({"extra": "forbid"}, a=(int, Field(0, validation_alias=p.AliasPath("b", 0)))), ["{}"]),
    (model({"extra": "allow"}, a=int, __pydantic_extra__=dict[p.constr(max_length=1), int]), ['{"a":1,"b":2}']),
    (model({"strict": True}, a=p.HttpUrl), ['{"a":"http://a.b/?c=d"}']),
    (bounded(p.ByteSize, gt=10, le=2000), ["2000", '"2 KB"', '"1KiB"']),
    (bounded(p.SecretBytes, max_length=2), ['"ab"']),
    (bounded(p.EmailStr, max_length=12, pattern=r"\.org$"), ['"ada@a.org"']),
    (bounded(p.conint(gt=5) | p.confloat(gt=3), gt=1, le=6.5), ["6", "3.5"]),
    (bounded(Level | Literal[2, 30], gt=2), ["20", "30"]),
    (bounded(collections.defaultdict[str, int], min_length=1), ['{"a":1}']),
    (bounded(tuple[int, int], min_length=1, max_length=3), ["[1,2]"]),
    (bounded(Fraction, gt=0, lt=1), ['"1/2"', '"99/100"', "0.5"]),
    (p.StrictInt | p.StrictFloat, ["7", "7.0"]),
    (Access, ["0", "3", "11"]),
    (Wide, ["4294967295"]),
    (dict[Access, None], ['{"8":null}']),
    (p.RedisDsn, ['"redis://:pw@h:6379/0"']),
    (p.HttpUrl, ['"https://a.com/C_(language)?a[]=1&b=x|y#z"']),
    (p.NameEmail, ['"John Q. Smith <a@b.com>"', '"Zoë O\'Neil <a@b.com>"', r'"\"Smith, John\" <a@b.com>"']),
    (p.conset(dt.timedelta, min_length=3), ['["P1D","PT1M30S","PT0S","-P1Y2DT0.5S"]']),
    (p.conset(dt.datetime, min_length=2), ['["2020-01-01T00:00:00Z","2020-01-01T00:00:00"]']),
    (p.conset(bool | p.conint(ge=0, le=2), min_length=2), ["[0,1,2]"]),
    (p.conset(Literal[0, True], min_length=2), ["[0,true]"]),
    (p.conset(p.HttpUrl, min_length=2), ['["https://a.com/","https://a.com/b.html?c=d"]']),
    (p.conset(Span, min_length=2), ["[[true,false],[false,false]]"]),
    (bounded(dict[bounded(p.ByteSize, le=2), None], min_length=2), ['{"0":null,"1":null}']),
    (Hashable, ["1", '"a"']),
    (set[tuple[Any, Note]], ['[[1,{"value":"a","reply":{"value":2}}]]']),
    (Tree, ['{"planted":"2001-01-01","children":[{"planted":"2002-02-02"}]}']),
]


def walks(grammar: mw.Grammar, count: int) -> Iterator[str]:
    rng, bitmask = random.Random(0), mw.allocate_bitmask(1, VOCABULARY)
    matcher = mw.Matcher(grammar, VOCABULARY, max_tokens=120)
    for _ in range(count):
        matcher.reset()
        while not matcher.is_finished():
            matcher.fill_bitmask(bitmask, 0)
            allowed = np.flatnonzero(np.unpackbits(bitmask.view(np.uint8), bitorder="little"))
            longer = allowed[allowed >= 256]
            assert matcher.accept_token(int(rng.choice(longer if longer.size and rng.random() < 0.3 else allowed)))
        yield VOCABULARY.decode(matcher.tokens).decode()


@pytest.mark.parametrize(("kind", "usual"), TYPES, ids=[f"{n}-{usual[0][:24]}" for n, (_, usual) in enumerate(TYPES)])
def test_pydantic_takes_what_the_masks_allow(kind: Any, usual: list[str]) -> None:
    adapter = kind if isinstance(kind, p.TypeAdapter) else p.TypeAdapter(kind)
    grammar = mw.Grammar.json_schema(kind, whitespace="compact")
    assert grammar.warnings == []
    for text in usual:
        grammar.check(text)
    for text in [*usual, *grammar.sample(40 * SCALE, seed=1), *walks(grammar, 10 * SCALE)]:
        adapter.validate_json(text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (p.confloat(lt=1), "0.99999999999999999999"),
        (p.confloat(gt=0), "0." + "0" * 400 + "1"),
        (p.FiniteFloat, "1.9e308"),
        (p.EmailStr, '"a@b.TEST"'),
        (p.HttpUrl, '"http://a.1"'),
        (p.conset(float, min_length=2), "[0.1,0.100000000000000000001]"),
        (p.conset(uuid.UUID, min_length=2), f'["{uuid.UUID(int=10)}","{str(uuid.UUID(int=10)).upper()}"]'),
        (model({"validate_by_name": True}, n=(int, Field(0, alias="N"))), '{"n":"x"}'),
        (model(n=(int, Field(validation_alias=p.AliasChoices(p.AliasPath("a", 0), "b")))), '{"b":1,"a":["x"]}'),
        (p.conset(dt.timedelta, min_length=2), '["-PT0S","PT0S"]'),
        (p.conset(pathlib.Path, min_length=2), '["a","a/"]'),
        (p.conset(frozenset[int], min_length=2), "[[1,2],[2,1]]"),
        (bounded(dict[bool | int, None], min_length=2), '{"true":null,"1":null}'),
        (bounded(Decimal | Literal[1], ge=0.1), '"0.1"'),
        (bounded(p.HttpUrl, max_length=24), '"http://[1::3:4:5:6:7:8]"'),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_texts_that_chance_does_not_find(kind: Any, text: str) -> None:
    with pytest.raises(p.ValidationError):
        p.TypeAdapter(kind).validate_json(text)
    assert not mw.Grammar.json_schema(kind).matches(text)


BOUNDED: list[Any] = [
    *(Any, bool, complex, Fraction, uuid.UUID, pathlib.Path, ipaddress.IPv4Address, Level, Color, Access, Pair, Row),
    *(p.ByteSize, p.SecretStr, p.SecretBytes, p.Secret[int], p.Base64Bytes, p.EmailStr, p.HttpUrl, p.RedisDsn),
    *(int | float, int | Decimal, str | list[int], bytes | str, dt.date | dt.datetime, dt.time | dt.timedelta),
    *(Literal[1, 2, "abc"], Sequence[int], collections.defaultdict[str, int], p.constr(to_upper=True) | Color),
]
BOUNDS: list[dict[str, Any]] = [
    *({"gt": bound} for bound in (1, 0.3, Decimal("2.5"), dt.date(2020, 1, 1), dt.time(9), dt.timedelta(1))),
    *({"lt": dt.datetime(2020, 1, 1, tzinfo=zone)} for zone in (None, INDIA)),
    *({"multiple_of": step} for step in (3, 0.1)),
    *({"max_length": length} for length in (2, 20)),
    *({"le": 1000}, {"min_length": 2}, {"max_digits": 3}, {"pattern": "^[a-c@.]+$"}, {"allow_inf_nan": False}),
]


@pytest.mark.parametrize("kind", BOUNDED, ids=lambda kind: str(kind)[:40])
def test_each_constraint_is_enforced_or_has_a_warning(kind: Any) -> None:
    for bound in BOUNDS:
        try:
            adapter = p.TypeAdapter(bounded(kind, **bound))
        except SchemaError:
            continue
        grammar = mw.Grammar.json_schema(adapter)
        if not any("constraint" in warning or warning.kind == "unsatisfiable" for warning in grammar.warnings):
            for text in grammar.sample(20 * SCALE, seed=1):
                adapter.validate_json(text)


THIRD_PARTY = core_schema.chain_schema([core_schema.int_schema(), core_schema.no_info_plain_validator_function(chr)])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (bounded(ipaddress.IPv4Address, gt=ipaddress.IPv4Address("10.0.0.0")), "has the constraint `gt`"),
        (Annotated[int, p.GetPydanticSchema(lambda *_: THIRD_PARTY)], "has the validator `chr`"),
        (p.StrictInt | p.confloat(le=1), "only without `.0`"),
        (Annotated[int, SkipJsonSchema()], "is required but left out"),
        ((uuid.UUID, Field(default_factory=uuid.uuid4, validate_default=True)), "the default that `uuid4` makes"),
    ],
)
def test_a_warning_names_what_masks_cannot_follow(kind: Any, words: str) -> None:
    assert [words in warning for warning in mw.Grammar.json_schema(model(a=kind)).warnings] == [True]


@pytest.mark.parametrize(
    ("kind", "words", "outputs"),
    [
        (Literal[Color.RED], 'such as `"red"`', set()),
        (Literal[b"a", "b"], 'such as `"a"`', {'"b"'}),
        (Holiday | None, 'such as `"2020-01-01"`', {"null"}),
        (type[int], "is a class", set()),
        (set[Cat], "a `Cat` is not", {"[]"}),
        (set[list[int] | tuple[int, ...]], "a `list` is not", {"[]"}),
        (dict[p.NameEmail, int], "must be hashable", {"{}"}),
        (set[model({"frozen": True}, a=(list[int], []))], "`M.a` must be hashable", {"[]"}),
    ],
)
def test_values_that_json_cannot_give_are_left_out_with_a_warning(kind: Any, words: str, outputs: set[str]) -> None:
    grammar = mw.Grammar.json_schema(kind, whitespace="compact")
    assert any(words in warning for warning in grammar.warnings)
    if outputs:
        assert set(grammar.sample(20)) == outputs
    else:
        assert "unsatisfiable" in [warning.kind for warning in grammar.warnings]


@pytest.mark.parametrize(
    ("pattern", "usual"),
    [
        (r"^[a-z&&[^aeiou]]+$", "bc"),
        (r"^[\p{L}&&\p{ASCII}]+$", "ab"),
        (r"^[a-c[x-z]]+$", "ax"),
        (r"^[^\w--\d][[:^alpha:]&&[^]]]$", "1-"),
        (r"^[--a]+$", "-a"),
        (r"^[^\W\d_]+$", "é"),
        (r"(?m)^a$", "b\na"),
        (r"(?-u)^\w+$", "a_"),
        (r"(?U)^\<a+\b{end}$", "aa"),
        (r"^a{1, 2}$", "aa"),
        ("(?x) ^ a # [\n \\d $", "a1"),
        (re.compile(r"^(?!.*\d)(?!a$)"), "ab"),
        (re.compile(r"^[^\w][a[]$", re.ASCII), "é["),
        (re.compile(r"^[^i]$|\B", re.IGNORECASE), "b"),
    ],
    ids=str,
)
def test_a_pattern_means_what_it_does_to_pydantic(pattern: Any, usual: str) -> None:
    adapter = p.TypeAdapter(p.constr(pattern=pattern))
    grammar = mw.Grammar.json_schema(adapter)
    grammar.check(json.dumps(usual, ensure_ascii=False))
    short = ("".join(text) for length in range(3) for text in itertools.product("abé1٣_-&]<\n\r\u0131", repeat=length))
    for text in [*(json.dumps(text, ensure_ascii=False) for text in [usual, *short]), *grammar.sample(40 * SCALE)]:
        if grammar.matches(text):
            adapter.validate_json(text)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (p.constr(pattern=r"[a~~b]"), "the operator `~~`"),
        (p.constr(pattern=r"(?mR)^a$"), "the flag `R`"),
        (p.constr(pattern=r"(?x)[a b]"), "white space"),
        (p.constr(pattern=re.compile(r"\w++")), "possessive"),
        (p.Base64Bytes, "decoded twice"),
    ],
)
def test_a_refusal_names_the_field(kind: Any, words: str) -> None:
    with pytest.raises(mw.CompileError, match=f"the field `M.a` .*{words}") as refusal:
        mw.Grammar.json_schema(model({"val_json_bytes": "base64"}, a=kind))
    assert (refusal.value.kind, refusal.value.pointer) == ("unsupported", None)


@pytest.mark.parametrize("kind", [p.FutureDate, p.FutureDatetime])
def test_the_future_is_that_of_the_compile(kind: Any) -> None:
    grammar = mw.Grammar.json_schema(kind)
    assert ["future" in warning for warning in grammar.warnings] == [True]
    for text in grammar.sample(40):
        p.TypeAdapter(kind).validate_json(text)


def test_the_users_own_code_gets_a_warning_with_its_field() -> None:
    class Hero(p.BaseModel):
        name: str
        level: Annotated[int, p.AfterValidator(abs), Field(gt=2)]
        title: str

        @p.field_validator("name")
        @classmethod
        def is_polite(cls, name: str) -> str:
            return name

        @p.model_validator(mode="after")
        def is_balanced(self) -> "Hero":
            return self

    grammar = mw.Grammar.from_bytes(mw.Grammar.json_schema(Hero).to_bytes())
    found = {warning.pointer: warning.message for warning in grammar.warnings}
    assert found.keys() == {"", "/properties/name", "/properties/level"}
    assert "`Hero.name`" in found["/properties/name"]
    assert "is_polite" in found["/properties/name"]
    assert "is_balanced" in found[""]
    assert [grammar.matches(f'{{"name":"","level":{n},"title":""}}') for n in (2, 3)] == [False, True]


def test_a_schema_of_the_users_own_has_the_last_word() -> None:
    class Custom(p.BaseModel):
        @classmethod
        def model_json_schema(cls) -> dict[str, Any]:  # type: ignore[override]
            return {"const": {}}

    assert mw.Grammar.json_schema(Custom, whitespace="compact").sample() == ["{}"]
    assert mw.Grammar.json_schema(Annotated[Decimal, p.WithJsonSchema({"const": "1"})]).sample() == ['"1"']


def test_only_a_type_needs_pydantic() -> None:
    program = """
import sys; sys.modules["pydantic"] = None
import maskwright as mw
assert mw.Grammar.json_schema({"const": 1}).matches("1") and mw.Grammar.json_schema(True).matches("1")
mw.Grammar.json_schema(int)
"""
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert (
        error.splitlines()[-1] == "TypeError: <class 'int'> is no JSON Schema, and reading it as a type needs pydantic"
    )
