"""The tools of a replayed agent. None is run: a result comes from a recording or not at all."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grounding.llm import ToolCall
from grounding.schema import Turn
from grounding.text.words import stem_set

UNNAMED = "lookup"
MIN_QUERY_WORDS = 3
JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class Toolbox:
    definitions: Sequence[Mapping[str, Any]] = ()
    recorded: Sequence[Turn] = ()
    """The tool turns that may answer a new call, the likeliest first."""

    def result_of(self, call: ToolCall) -> str | None:
        same_tool = (turn for turn in self.recorded if name_of(turn) == call.name)
        return next((t.text for t in same_tool if _agree(call.arguments, t.arguments)), None)


def name_of(turn: Turn) -> str:
    """As OpenAI takes it. Retrieved passages often come with no name."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", turn.name)[:64] or UNNAMED


def inferred_definitions(turns: Iterable[Turn]) -> list[dict[str, Any]]:
    """Names and types alone. An argument that every recorded call gave is required."""
    uses = defaultdict(list)
    for turn in turns:
        uses[name_of(turn)].append(turn.arguments if isinstance(turn.arguments, dict) else {})
    definitions = []
    for name, given in sorted(uses.items()):
        values = {key: value for each in given for key, value in each.items() if value is not None}
        parameters = {
            "type": "object",
            "properties": {key: _schema(values[key]) for key in sorted(values)},
            "required": [key for key in sorted(values) if all(key in each for each in given)],
        }
        function = {"name": name, "parameters": parameters}
        definitions.append({"type": "function", "function": function})
    return definitions


def _schema(value: Any) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": JSON_TYPES.get(type(value), "string")}
    if isinstance(value, list):
        schema["items"] = _schema(value[0] if value else "")
    return schema


def constant_results(turns: Iterable[tuple[int, Turn]]) -> list[Turn]:
    """Results that were the same in several calls and never differed, so are no caller's own."""
    uses: dict[str, dict[tuple[int, str], Turn]] = defaultdict(dict)
    for call_id, turn in turns:
        uses[json.dumps([turn.name, turn.arguments], sort_keys=True)][call_id, turn.text] = turn
    return [
        next(iter(each.values()))
        for each in uses.values()
        if len(each) > 1 and len({text for _, text in each}) == 1
    ]


def _agree(asked: Mapping[str, Any], recorded: Any) -> bool:
    """Some logs keep no arguments. Otherwise a different argument is a different question."""
    if not isinstance(recorded, dict) or not recorded:
        return True
    given = {key for each in (asked, recorded) for key in each if each[key] is not None}
    return all(_same(asked.get(key), recorded.get(key)) for key in given)


def _same(ours: Any, theirs: Any) -> bool:
    """No model words a search twice alike, so a few words need only be mostly the same."""
    if str(ours).strip().casefold() == str(theirs).strip().casefold() or ours == theirs:
        return True
    if not (isinstance(ours, str) and isinstance(theirs, str)):
        return False
    shared, apart = stem_set(ours) & stem_set(theirs), stem_set(ours) ^ stem_set(theirs)
    is_search = max(len(ours.split()), len(theirs.split())) >= MIN_QUERY_WORDS
    return is_search and len(shared) >= len(apart) and all(map(str.isalpha, apart))
