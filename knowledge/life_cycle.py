"""A finding's changes of state: found, confirmed, dismissed, fixed and found again."""

import uuid
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.queue import start
from detection_logs.models import Call, Turn
from knowledge.audit import findings
from knowledge.models import LIVE, Finding, GapQuestion

UNANSWERED = "No document answers this."


@dataclass
class Found:
    """What an audit found, with all that is stored beside it."""

    finding: findings.Finding
    agent_id: int | None
    documents: dict[str, int]
    """The stored document for each id that it quotes."""
    turns: set[int] = field(default_factory=set)


def audit_soon(**_: Any) -> None:
    start("audit")


def decide(rows: Iterable[Finding], state: str, *, by: object) -> None:
    """Confirm, dismiss or reopen. A finding that is fixed stays so."""
    for row in rows:
        undecided = Finding.objects.filter(pk=row.pk).exclude(
            state__in=[state, Finding.State.FIXED]
        )
        if undecided.update(state=state, decided_by=str(by), changed_at=timezone.now()):
            audit.record(by, f"marked finding {state}", row)


@transaction.atomic
def record(found: Found) -> Finding:
    finding = found.finding
    row = _known_gap(found) if finding.kind == findings.FindingKind.GAP else None
    key = finding.fingerprint if finding.quotes else row.fingerprint if row else uuid.uuid4().hex
    quotes = [{**vars(q), "document_id": found.documents.get(q.document)} for q in finding.quotes]
    turns = list(Turn.objects.filter(pk__in=found.turns).values_list("pk", flat=True))
    row, _ = Finding.objects.update_or_create(
        agent_id=found.agent_id,
        fingerprint=key,
        defaults={
            "kind": finding.kind,
            "level": finding.level.rank,
            "explanation": finding.explanation if finding.quotes else UNANSWERED,
            "quotes": quotes,
            "hallucinations": len(turns),
            "asked": len(finding.questions),
        },
    )
    fixed = Finding.objects.filter(pk=row.pk, state=Finding.State.FIXED)
    fixed.update(state=Finding.State.OPEN, decided_by="", changed_at=timezone.now())
    row.turns.set(turns)
    if finding.questions:
        _record_questions(row, finding.questions)
    return row


def _known_gap(found: Found) -> Finding | None:
    """A gap keeps its row, and so its dismissal, for as long as it keeps any of its questions."""
    texts = {question.text for question in found.finding.questions}
    of_agent = GapQuestion.objects.filter(Q(finding__agent=found.agent_id))
    known = of_agent.values_list("finding", "text")
    shared = Counter(pk for pk, text in known if text in texts)
    return Finding.objects.get(pk=shared.most_common(1)[0][0]) if shared else None


def _record_questions(row: Finding, questions: Collection[findings.Question]) -> None:
    # A call may have been erased while the audit ran. The lock settles the race.
    calls = Call.objects.filter(pk__in={q.call for q in questions if q.call}, erased_at=None)
    kept = {None, *calls.order_by("key").select_for_update().values_list("pk", flat=True)}
    row.questions.all().delete()
    GapQuestion.objects.bulk_create(
        GapQuestion(finding=row, call_id=q.call, text=q.text) for q in questions if q.call in kept
    )


def close_missing(seen: Collection[int], among: Q) -> int:
    """What is no longer found is fixed. A dismissal stands, in case the same text comes back."""
    gone = set(Finding.objects.filter(among, state__in=LIVE).values_list("pk", flat=True)) - {*seen}
    for pk in gone:
        Finding.objects.filter(pk=pk, state__in=LIVE).update(
            state=Finding.State.FIXED, decided_by="", changed_at=timezone.now()
        )
    return len(gone)


def forget_calls(call_ids: Collection[int], **_: Any) -> None:
    GapQuestion.objects.filter(call__in=call_ids).delete()
    Finding.objects.filter(kind=findings.FindingKind.GAP, questions=None).delete()
