"""Generates from every example under tight token limits, and has independent validators judge each output.

pip install jsonschema lark
python examples/validate_generations.py --command target/release/maskwright
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import lark

FOLDER = Path(__file__).parent

# Each limit lies below what the model usually wants to write.
EXAMPLES = [
    ("item.schema.json", 56, "A fire sword for a level 20 warrior"),
    ("quest.schema.json", 56, "A quest about rats in the miller's cellar"),
    ("npc.schema.json", 64, "The village blacksmith"),
    ("dialogue.schema.json", 40, "A guard stops the player at the gate"),
    ("dice.regex", 4, "Roll the damage of a fireball"),
    ("emotion.choice", 2, "Which emotion does this show? 'We won!'"),
    ("commands.lark", 8, "Tell your companion to walk north and fight the goblin"),
]


def is_valid(path: Path, text: str) -> bool:
    source = path.read_text()
    if path.suffix == ".regex":
        return re.fullmatch(source.strip(), text, re.ASCII) is not None
    if path.suffix == ".choice":
        return text in source.splitlines()
    try:
        if path.suffix == ".lark":
            lark.Lark(source).parse(text)
        else:
            jsonschema.validate(json.loads(text), json.loads(source))
    except (lark.LarkError, json.JSONDecodeError, jsonschema.ValidationError):
        return False
    return True


def generate(arguments: argparse.Namespace, path: Path, limit: int, prompt: str) -> Iterator[dict[str, Any]]:
    command = [arguments.command, "generate", "--file", path, "--model", arguments.model, "--json", "--seed", "0"]
    command += ["-n", str(arguments.seeds), "--max-tokens", str(limit), *arguments.flags, "--", prompt]
    run = subprocess.run(command, check=False, stdout=subprocess.PIPE)
    # The status 1 says that a limit decided a choice, and such an output must be valid too.
    if run.returncode != 1:
        run.check_returncode()
    return map(json.loads, run.stdout.splitlines())


def summary(name: str, runs: list[dict[str, Any]]) -> str:
    def total(key: str) -> float:
        return float(sum(run[key] for run in runs))

    overhead = total("total_seconds") / total("model_seconds") - 1
    return (
        f"{name:22} valid {total('valid'):3.0f} of {len(runs):3}  steered {total('steered'):3.0f}  "
        f"forward passes {total('forward_passes'):5.0f}, saved {total('forward_passes_saved'):5.0f}  "
        f"time outside the model {overhead:.2%}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--command", default="maskwright")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--seeds", type=int, default=15, help="generations for each example")
    parser.add_argument("flags", nargs="*", help="after --, more flags for `generate`, such as --no-enforce")
    arguments = parser.parse_args()

    every_run = []
    for name, limit, prompt in EXAMPLES:
        runs = list(generate(arguments, FOLDER / name, limit, prompt))
        for run in runs:
            run["valid"] = run["tokens"] <= limit and is_valid(FOLDER / name, run["text"])
            if not run["valid"]:
                print(f"invalid under {name} with seed {run['seed']}: {run['text']!r}", file=sys.stderr)
        print(summary(name, runs), flush=True)
        every_run += runs
    print(summary("all", every_run))
    return 0 if all(run["valid"] for run in every_run) else 1


if __name__ == "__main__":
    sys.exit(main())
