"""Whatever the masks allow for a type, pydantic takes; and the usual values stay possible."""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import os
import pathlib
import random
import re
import subprocess
import sys
import uuid
import zoneinfo
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pydantic as p
import pytest
from pydantic import Field
from typing_extensions import TypedDict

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
    (bounded(p.HttpUrl, max_length=12), ['"http://a.b/"']),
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
    adapter, grammar = p.TypeAdapter(kind), mw.Grammar.json_schema(kind, whitespace="compact")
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
        (p.create_model("M", __config__={"validate_by_name": True}, n=(int, Field(0, alias="N"))), '{"n":"x"}'),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_texts_that_chance_does_not_find(kind: Any, text: str) -> None:
    with pytest.raises(p.ValidationError):
        p.TypeAdapter(kind).validate_json(text)
    assert not mw.Grammar.json_schema(kind).matches(text)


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
