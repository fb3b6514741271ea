"""Prints one engine's rows of the table in docs/servers.md, from the server at URL: measure.py NAME SCHEMA_FILE..."""

import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median
from typing import Any, Literal

import jsonschema
import openai
from client import chat, schema
from referencing import Registry

LIMITS = 512, 64
PROMPT = "Write a realistic example in JSON."
TIMES = Path(os.environ["TIMES"])


def outcome(constraint: dict[str, Any], limit: int, seed: int) -> Literal["valid", "invalid", "refused"]:
    try:
        reply = chat(PROMPT, limit, temperature=0.7, seed=seed, **schema(constraint))
        jsonschema.validate(json.loads(reply.choices[0].message.content), constraint, registry=Registry())
    except openai.BadRequestError as error:
        print(seed, limit, error, file=sys.stderr)
        return "refused"
    except (openai.InternalServerError, json.JSONDecodeError, jsonschema.ValidationError) as error:
        print(seed, limit, repr(error)[:200], file=sys.stderr)
        return "invalid"
    return "valid"


def row(schemas: list[dict[str, Any]], limit: int) -> list[str]:
    TIMES.write_text("")
    with ThreadPoolExecutor(32) as threads:
        outcomes = Counter(threads.map(outcome, schemas, [limit] * len(schemas), range(len(schemas))))
    calls = [(name, float(seconds)) for name, seconds in map(str.split, TIMES.read_text().splitlines())]
    counts = Counter(name for name, _ in calls)
    print(counts, file=sys.stderr)
    set_up = [seconds * 1e3 for name, seconds in calls if name.startswith("set-up")]
    steps = sum(seconds * 1e6 for name, seconds in calls if not name.startswith("set-up"))
    shares = [f"{outcomes[name] / len(schemas):.0%}" for name in ("valid", "refused")]
    times = [f"{median(set_up):.1f} ms, {mean(set_up):.1f} ms", f"{steps / counts['accept']:.0f} µs"]
    return [str(limit), *shares, f"{counts['accept']:,}", *times]


def main() -> None:
    # A file of MaskBench holds its schema beside its tests.
    files = [json.loads(Path(path).read_text(encoding="utf-8")) for path in sys.argv[2:]]
    schemas = [file["schema"] if "meta" in file else file for file in files]
    # An engine reads the vocabulary for its first request.
    chat(PROMPT, 8, **schema({"type": "null"}))
    for limit in LIMITS:
        print("|", " | ".join([sys.argv[1], *row(schemas, limit)]), "|", flush=True)


if __name__ == "__main__":
    main()
