"""The patterns of EVA and AgentRx, to be read: python -m benchmarks.patterns_public DATA

Both explain their failures in prose, which becomes the label's note. EVA rates whole calls, so its
label goes to the agent turn that shares most words with the explanation. AgentRx's failures by the
user are left out, and a failed tool call is written as the agent's turn.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import public_calls
from benchmarks.installation import Installation
from grounding.text.words import relevance

ROLES = {"user": "caller", "assistant": "agent", "tool": "tool"}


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    calls = {call["id"]: call for call in (*eva(data), *agentrx(data))}
    with TemporaryDirectory() as home:
        misspoke = Installation(Path(home))
        misspoke.ingest(calls.values())
        patterns = misspoke.suggest("--no-llm")
    for pattern in patterns:
        print("\n{agent}, {count}: {title}\n{blame}\n{rewrite}".format(**pattern))
        for member in pattern["turns"]:
            turn = calls[member["call"]]["turns"][member["turn"]]
            print(f"  {member['call']}: {turn['labels'][0]['note'][:170]}")


if __name__ == "__main__":
    main()
