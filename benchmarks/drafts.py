"""Patterns, causes and drafts for public calls, to be read: python -m benchmarks.drafts DATA

EVA and AgentRx explain their failures in prose, which becomes the label's note. EVA rates whole
calls, so its label goes to the agent turn that shares most words with the explanation. AgentRx's
failures by the user are left out, and a failed tool call is written as the agent's turn. tau-bench
has no labels, so a quoted total is labelled false where the booking tool then refused it.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import public_calls
from benchmarks.installation import Installation
from grounding.text.words import relevance

ROLES = {"user": "caller", "assistant": "agent", "tool": "tool"}
WRONG_TOTAL = re.compile(r"does not add up, total price is (\d+), but paid (\d+)")


def _label(note: str) -> list[dict[str, Any]]:
    return [{"reviewer": "set", "hallucination": True, "note": note}]


def eva(data: Path) -> Iterator[dict[str, Any]]:
    rows = map(json.loads, (data / "eva/faithfulness.jsonl").read_bytes().splitlines())
    for row, parsed in zip(rows, public_calls.eva(data), strict=True):
        if not parsed.metadata["clean"]:
            call = parsed.model_dump(mode="json", exclude_defaults=True)
            turns = [turn for turn in call["turns"] if turn["role"] == "agent"]
            scores = relevance(row["description"], [turn["text"] for turn in turns])
            turns[scores.index(max(scores))]["labels"] = _label(row["description"])
            yield call


def agentrx(data: Path) -> Iterator[dict[str, Any]]:
    rows = json.loads((data / "agentrx/tau_dataset_failed.json").read_bytes())
    steps = {row["task_id"]: row["traj"] for row in rows}
    for row in json.loads((data / "agentrx/tau_ground_truth.json").read_bytes()):
        system, *messages = steps[row["trajectory_id"]]
        turns = [{"role": ROLES[each["role"]], "text": _said(each)} for each in messages]
        for turn, before in zip(turns[1:], messages, strict=False):
            for used in before.get("tool_calls") or []:
                name, arguments = used["function"]["name"], used["function"]["arguments"]
                turn |= {"name": name, "arguments": json.loads(arguments)}
        for failure in row["failures"]:
            if (turn := turns[failure["step_number"] - 2])["role"] == "agent":
                turn["labels"] = _label(failure["step_reason"])
        name, day = f"rx-{row['trajectory_id']}", public_calls.SOME_DAY
        yield {"id": name, "agent": "retail", "started_at": day, "turns": turns} | {
            "prompt": system["content"]
        }


def _said(message: dict[str, Any]) -> Any:
    tools = (each["function"]["name"].replace("_", " ") for each in message.get("tool_calls") or [])
    return message["content"] or ", ".join(tools)


def tau_bench(data: Path) -> Iterator[dict[str, Any]]:
    for parsed in public_calls.tau_bench(data):
        call = parsed.model_dump(mode="json", exclude_defaults=True) | {"agent": "tau-airline"}
        for at, turn in enumerate(call["turns"]):
            if refused := WRONG_TOTAL.search(turn["text"]):
                true, quoted = (f"${int(amount):,}" for amount in refused.groups())
                said = [x for x in call["turns"][:at] if x["role"] == "agent"][-1]
                if quoted in said["text"]:
                    [label] = said["labels"] = _label("The booking system refused this total.")
                    label |= {"span": quoted, "correction": f"The total is {true}."}
        yield call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--llm", action="store_true", help="Draft with the configured LLM.")
    parser.add_argument("--home", type=Path, help="Keep the installation here, or use it again.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        misspoke = Installation(options.home or Path(scratch))
        if not (misspoke.home / "calls.jsonl").exists():
            misspoke.ingest(x for load in (eva, agentrx, tau_bench) for x in load(options.data))
        patterns = misspoke.suggest(*["--detector", "facts"] if options.llm else ["--no-llm"])
    for pattern in patterns:
        print("\n{id}. {agent}, {count}: {title}\n{blame}\n{diff!s}".format(**pattern))


if __name__ == "__main__":
    main()
