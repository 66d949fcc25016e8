"""The public data sets, read as calls in Misspoke's format."""

import csv
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from grounding.schema import Call

SOME_DAY = datetime(2026, 1, 1, tzinfo=UTC)
EVA_CLEAN = 3


def _lines(path: Path) -> Iterator[Any]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def _call(id: str, agent: str, turns: list[dict[str, Any]], **fields: Any) -> Call:
    return Call.model_validate(
        {"id": id, "agent": agent, "started_at": SOME_DAY, "turns": turns} | fields
    )


def grounded_call(
    id: str, agent: str, source: str, message: str, answer: str, false: bool, **fields: Any
) -> Call:
    turns: list[dict[str, Any]] = [
        {"role": "caller", "text": message},
        {"role": "tool", "name": "search", "text": source},
        {"role": "agent", "text": answer, "labels": [{"reviewer": "set", "hallucination": false}]},
    ]
    return _call(id, agent, turns, **fields)


def mtrag(data: Path) -> list[Call]:
    return [Call.model_validate(row) for row in _lines(data / "mtrag/calls.jsonl")]


def begin(data: Path, file: str) -> list[Call]:
    """Generic responses claim nothing, so they count as clean."""
    with (data / "begin" / file).open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        grounded_call(
            f"{file}-{number}",
            row["model_name"],
            row["knowledge"],
            row["message"],
            row["response"],
            row["begin_label"] == "Not fully attributable",
        )
        for number, row in enumerate(rows)
    ]


def ragtruth(data: Path, task: str) -> list[Call]:
    """`qa`, or `data2txt`, whose answers were written from a JSON record."""
    calls = []
    for row in _lines(data / f"ragtruth/{task}.jsonl"):
        source = row["source"]
        asked, given = "Tell me about this business.", json.dumps(source)
        if task == "qa":
            asked, given = source["question"], source["passages"]
        for number, answer in enumerate(row["responses"]):
            spans = [{"text": span["text"], "start": span["start"]} for span in answer["labels"]]
            label = {"reviewer": "set", "hallucination": bool(spans), "spans": spans}
            turns: list[dict[str, Any]] = [
                {"role": "caller", "text": asked},
                {"role": "tool", "name": "search", "text": given},
                {"role": "agent", "text": answer["response"], "labels": [label]},
            ]
            metadata = {"conversation": str(row["source_id"])}
            calls.append(_call(f"{row['source_id']}-{number}", task, turns, metadata=metadata))
    return calls


def summedits(data: Path) -> list[Call]:
    rows = json.loads((data / "summedits/summedits_sales_call.json").read_bytes())
    return [
        grounded_call(
            row["id"],
            "summaries",
            row["doc"],
            "",
            row["summary"],
            row["label"] == 0,
            metadata={"split": row["split"], "document": row["id"].split("_")[2]},
        )
        for row in rows
    ]


def eva(data: Path) -> list[Call]:
    """The set gives no time, so a call is placed on the day of the first flight that it names."""
    prompt = (data / "eva/airline_agent.yaml").read_text(encoding="utf-8")
    calls = []
    for row in _lines(data / "eva/faithfulness.jsonl"):
        turns, arguments = [], None
        for event in row["trace"]:
            if event["event_type"] == "tool_call":
                arguments = event["params"]
            elif event["event_type"] == "tool_response":
                text, name = json.dumps(event["response"]), event["tool_name"]
                turns.append({"role": "tool", "name": name, "arguments": arguments, "text": text})
            else:
                role = "agent" if event["event_type"] == "agent_utterance" else "caller"
                turns.append({"role": role, "text": event["utterance"]})
        flight = re.search(r'"date": "([\d-]{10})"', json.dumps(row["trace"]))
        calls.append(
            _call(
                f"eva-{row['id']}",
                "airline",
                turns,
                prompt=prompt,
                started_at=flight[1] if flight else SOME_DAY,
                metadata={"clean": row["expected_rating"] == EVA_CLEAN},
            )
        )
    return calls


def tau_bench(data: Path) -> list[Call]:
    calls = []
    for row in json.loads((data / "tau_bench/gpt-4o-airline.json").read_bytes()):
        system, *messages = row["traj"]
        turns, arguments = [], {}
        for message in messages:
            for used in message.get("tool_calls") or []:
                arguments[used["id"]] = json.loads(used["function"]["arguments"])
            if message["role"] == "tool":
                asked = {"name": message["name"], "arguments": arguments[message["tool_call_id"]]}
                turns.append({"role": "tool", "text": message["content"] or "OK"} | asked)
            elif message["content"]:
                role = "agent" if message["role"] == "assistant" else "caller"
                turns.append({"role": role, "text": message["content"]})
        name, policy_day = f"tau-{row['task_id']}-{row['trial']}", "2024-05-15T15:00:00-05:00"
        calls.append(_call(name, "airline", turns, prompt=system["content"], started_at=policy_day))
    return calls
