"""Shows which turn each label of a file lands on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from django.utils.text import Truncator

from detection_logs.importers.files.entries import Entry
from detection_logs.models import Call, Turn
from detection_logs.write_path import Refused
from detection_logs.write_path.normal_form import mask_patterns
from detection_logs.write_path.turn_index import TurnIndex
from detection_logs.write_path.turn_matching import turns_quoted
from detection_logs.write_path.validation import parse
from grounding.personal import mask
from grounding.schema import LoneLabel, Role

MAX_TEXT_SHOWN = 600

Turns = dict[int | None, Turn]
"""A call's, by index."""


@dataclass
class LabelPreview:
    file: str
    line: int
    call: str
    hallucination: bool | None
    reviewer: str
    spans: list[str]
    turn: int | None = None
    text: str = ""
    problem: str = ""
    """Why it matches nothing."""


def is_label(entry: Entry) -> bool:
    return entry.item is not None and entry.item.keys() >= {"call", "reviewer"}


def refuse_misnumbered(entries: Sequence[Entry]) -> None:
    """A sheet's own numbering may not be ours. Where it also quotes the turn, that shows."""
    both = [e for e in entries if e.header and e.item and e.item.keys() >= {"turn", "quote"}]
    for entry, label, turns in _with_turns(both):
        numbered = turns.get(label.turn)
        if numbered and not turns_quoted(TurnIndex([numbered]), label.quote):
            entry.item, entry.refused = (
                None,
                Refused(
                    "quote",
                    f"Turn {label.turn} does not hold this quote. If the sheet counts from 1, give "
                    "--first-turn 1. If it has its own numbers, remove their column.",
                ),
            )


def preview_labels(file: str, entries: Sequence[Entry]) -> Iterator[LabelPreview]:
    found = list(_with_turns([entry for entry in entries if is_label(entry)]))
    calls = Call.objects.filter(key__in={label.call for _, label, _ in found})
    erased = set(calls.exclude(erased_at=None).values_list("key", flat=True))
    by_call = {label.call: turns for _, label, turns in found}
    quotable = {key: TurnIndex(turns.values()) for key, turns in by_call.items()}
    for entry, label, turns in found:
        spans = [mask(span.text) for span in label.spans]
        preview = LabelPreview(
            file, entry.line, label.call, label.hallucination, label.reviewer, spans
        )
        if label.turn is None:
            fits = turns_quoted(quotable[label.call], label.quote)
        else:
            fits = [turn] if (turn := turns.get(label.turn)) and turn.role == Role.AGENT else []
        if label.call in erased:
            preview.problem = "Its call was erased."
        elif not turns:
            preview.problem = "There is no call with this id."
        elif len(fits) == 1:
            preview.turn = fits[0].index
            preview.text = Truncator(fits[0].text).chars(MAX_TEXT_SHOWN)
        elif label.turn is None:
            preview.problem = "These words fit no agent turn of the call, or several."
        else:
            preview.problem = f"The call has no agent turn {label.turn}."
        yield preview


def _with_turns(entries: Sequence[Entry]) -> Iterator[tuple[Entry, LoneLabel, Turns]]:
    if not entries:
        return
    patterns, labels = mask_patterns(), []
    for entry in entries:
        try:
            label = cast(LoneLabel, parse(entry.item, LoneLabel))
        except Refused:
            continue  # The write path says why.
        label.quote = mask(label.quote, patterns)
        labels.append((entry, label))
    turns: dict[str, Turns] = defaultdict(dict)
    stored = Turn.objects.filter(call__key__in={label.call for _, label in labels})
    for turn in stored.select_related("call").only("index", "role", "text", "call__key"):
        turns[turn.call.key][turn.index] = turn
    for entry, label in labels:
        yield entry, label, turns[label.call]
