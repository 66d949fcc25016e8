"""Masks each piece of a call before it reaches the disk, in the light of the turns before it."""

import json
from collections import OrderedDict
from typing import Any

from grounding.personal import mask, mask_json
from grounding.personal.calls import CALL_VALUES, MaskedCall
from grounding.schema import Call

MAX_CALLS, TURNS_KEPT, CHARACTERS_KEPT = 5_000, 10, 1_000


class Masks:
    def __init__(self) -> None:
        self._earlier: OrderedDict[str, list[dict[str, Any]]] = OrderedDict()

    def body_of(self, call: Call) -> bytes:
        fields = call.model_dump(mode="json", exclude_defaults=True)
        fields |= {name: mask_json(fields[name]) for name in CALL_VALUES if name in fields}
        if call.prompt:
            fields["prompt"] = mask(call.prompt)
        new = fields.get("turns", [])
        turns = sorted([*self._earlier.pop(call.id, []), *new], key=lambda turn: turn["index"])
        masked = MaskedCall(turns)
        changes = masked.mask_turns(fields)
        for turn in new:
            for opinion in [*turn.get("verdicts", ()), *turn.get("labels", ())]:
                changes += masked.mask_copy(opinion, turn)
        for changed, name, value in changes:
            changed[name] = value
        self._remember(call.id, turns)
        return json.dumps(fields, ensure_ascii=False).encode()

    def _remember(self, key: str, turns: list[dict[str, Any]]) -> None:
        self._earlier[key] = [
            {"index": turn["index"], "role": turn["role"], "text": turn["text"][-CHARACTERS_KEPT:]}
            for turn in turns[-TURNS_KEPT:]
            if turn["role"] != "tool"
        ]
        if len(self._earlier) > MAX_CALLS:
            self._earlier.popitem(last=False)
