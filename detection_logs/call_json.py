"""Stored calls, back in the format in which they came."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.db.models import prefetch_related_objects

from detection_logs.models import Call, Label, Turn, Verdict
from detection_logs.revisions import revisions
from detection_logs.write_path.merge import LABEL_FIELDS, VERDICT_FIELDS

Json = dict[str, Any]


def calls_as_json(calls: Sequence[Call]) -> list[Json]:
    """Whole calls, in a fixed number of queries. Blank fields are left out."""
    prefetch_related_objects(calls, "agent", "prompt", "checked_by", "toolset")
    verdicts, labels, turns = defaultdict(list), defaultdict(list), defaultdict(list)
    for verdict in Verdict.objects.filter(call__in=calls).select_related("detector"):
        verdicts[verdict.turn_id].append(verdict)
    for label in Label.objects.filter(call__in=calls, withdrawn=False).order_by("pk"):
        labels[label.turn_id].append(label)
    for turn in Turn.objects.filter(call__in=calls).order_by("index"):
        opinions = {"verdicts": _verdicts(verdicts[turn.pk]), "labels": _labels(labels[turn.pk])}
        turns[turn.call_id].append(turn_as_json(turn) | _filled(opinions))
    return [call_as_json(call) | {"turns": turns[call.pk]} for call in calls]


def call_as_json(call: Call) -> Json:
    """The call's own fields, without its turns."""
    return _filled(
        {
            "id": call.shown_id,
            "agent": str(call.agent),
            "started_at": _moment(call.started_at),
            "prompt": call.prompt_text,
            "prompt_version": call.prompt.version if call.prompt and call.prompt.named else "",
            "checked_by": call.checked_by.name if call.checked_by else "",
            "recording_url": call.recording_url,
            "metadata": call.metadata,
            "variables": call.variables,
            "tools": call.toolset and call.toolset.definitions,
        }
    )


def turn_as_json(turn: Turn) -> Json:
    """The turn without its verdicts and labels."""
    shown = {"index": turn.index, "role": turn.role, "text": turn.text}
    shown |= _filled({"name": turn.name, "offset_ms": turn.offset_ms})
    optional = {"heard": turn.heard, "arguments": turn.arguments}
    return shown | {name: value for name, value in optional.items() if value is not None}


def _verdicts(verdicts: list[Verdict]) -> list[Json]:
    shown = []
    for verdict in verdicts:
        fields = {name: getattr(verdict, name) for name in VERDICT_FIELDS}
        fields |= {"threshold": verdict.threshold or None, "shadow": verdict.shadow or None}
        if verdict.by_text:
            del fields["chunk"]  # It counts within the sender's turn, which need not be ours.
        shown.append({"detector": verdict.detector.name} | _filled(fields))
    return sorted(shown, key=lambda v: (v["detector"], v.get("chunk", -1), v.get("text", "")))


def _labels(labels: list[Label]) -> list[Json]:
    """Every revision, oldest first. Those of one reviewer are dated, to keep their order."""
    labels = revisions(labels)
    counts = Counter(label.reviewer for label in labels)
    return [
        label_as_json(label, label.at if counts[label.reviewer] > 1 else label.labelled_at)
        for label in sorted(labels, key=lambda label: label.reviewer)
    ]


def label_as_json(label: Label, at: datetime | None) -> Json:
    first = label.spans[0] if label.spans else {}
    fields = {"span": first.get("text"), "span_start": first.get("start")}
    fields |= {name: getattr(label, name) for name in LABEL_FIELDS}
    required = {"reviewer": label.reviewer, "hallucination": label.hallucination}
    return required | _filled(fields | {"labelled_at": _moment(at)})


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", {}, [])}


def _moment(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z") if moment else None
