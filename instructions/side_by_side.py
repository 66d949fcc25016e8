"""Replayed answers as a page shows them: old beside new, and what got worse first."""

from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Left

from detection_logs.models import Turn
from grounding.schema import Role
from instructions.groups.mistakes import MAX_LENGTH
from instructions.models import Replay
from instructions.replays.report import CLEAN_MEASURES


def side_by_side(replays: QuerySet[Replay]) -> list[dict[str, Any]]:
    asked = Turn.objects.filter(
        call=OuterRef("turn__call"), index__lt=OuterRef("turn__index"), role=Role.CALLER
    ).order_by("-index")
    question = Subquery(asked.values(start=Left("text", MAX_LENGTH))[:1])
    rows = replays.select_related("turn").annotate(question=question)
    return sorted(map(_row, rows), key=lambda row: (not row["worse"], not row["better"]))


def _row(replay: Replay) -> dict[str, Any]:
    faults = ["wrong"] if replay.failure else CLEAN_MEASURES.values()
    old, new = ([answer[fault] for fault in faults] for answer in (replay.old, replay.new))
    answers = [
        answer | {"parts": answer["text"].partition(answer.get("span") or "\0")}
        for answer in (replay.old, replay.new)
    ]
    return {"replay": replay, "answers": answers, "worse": new > old, "better": new < old}
