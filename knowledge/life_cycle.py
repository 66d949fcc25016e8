"""A finding's changes of state: found, confirmed, dismissed, fixed and found again."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.queue import start
from detection_logs.documents.models import Version
from detection_logs.models import Call, Prompt, Turn
from detection_logs.privacy.erasure import orphaned
from knowledge.audit import findings
from knowledge.known_findings import new_part
from knowledge.models import LIVE, Finding, GapQuestion

UNANSWERED = "No document answers this."
MAX_TURNS = 5_000


def audit_soon(**_: Any) -> None:
    start("audit")


def decide(rows: Iterable[Finding], state: str, *, by: object) -> None:
    """Confirm, dismiss or reopen. A finding that the audit has closed stays so."""
    for row in rows:
        undecided = Finding.objects.filter(pk=row.pk, state__in={*LIVE, "dismissed"} - {state})
        if undecided.update(state=state, decided_by=str(by), changed_at=timezone.now()):
            audit.record(by, f"marked finding {state}", row)


def dismissed(agent_id: int | None) -> list[findings.Finding]:
    """For an agent, those in shared documents too."""
    rows = Finding.objects.filter(Q(agent=agent_id) | Q(agent=None), state=Finding.State.DISMISSED)
    return [row.found for row in rows.prefetch_related("questions")]


def record(
    found: Sequence[findings.Finding],
    agent_id: int | None,
    versions: Mapping[str, Version],
    prompt: str = "",
) -> int:
    """Bring an agent's findings, or the shared ones, up to date. Returns how many were fixed."""
    rows = Finding.objects.filter(agent=agent_id).prefetch_related("questions")
    # A closed gap has no quotes by which its fingerprint would find it again.
    standing = rows.filter(Q(state__in=LIVE) | Q(kind="gap", state=Finding.State.FIXED))
    unseen = {row.pk: row for row in standing.select_related("nearest")}
    holders = {mark: pk for pk, row in unseen.items() for mark in _marks(row.found)}
    settled = dismissed(agent_id)
    for finding in filter(None, (new_part(each, settled) for each in found)):
        # It keeps its row, and so its address and its state, while it keeps any of its quotes.
        shared = Counter(holders[m] for m in _marks(finding) if holders.get(m) in unseen)
        row = _store(finding, agent_id, versions, max(shared, key=shared.__getitem__, default=None))
        unseen.pop(row.pk, None)
    texts = {key: f"{each.title}\n{each.content}" for key, each in versions.items()}
    texts[findings.PROMPT_ID] = prompt
    return sum(_close(row, texts) for row in unseen.values())


def _marks(finding: findings.Finding) -> list[tuple[str, ...]]:
    marks: list[tuple[str, ...]] = [(*quote.key, quote.value) for quote in finding.quotes]
    if finding.kind == findings.FindingKind.MALFORMED:
        marks.append((finding.explanation,))
    return [(finding.kind, *mark) for mark in (*marks, *((q.text,) for q in finding.questions))]


@transaction.atomic
def _store(
    finding: findings.Finding, agent_id: int | None, versions: Mapping[str, Version], pk: int | None
) -> Finding:
    ids = {
        key: versions[key].document_id
        for key in (finding.nearest, *(q.document for q in finding.quotes))
        if key in versions
    }
    quoted = json.dumps([finding.kind, sorted({(*q.key, q.value) for q in finding.quotes})])
    key = hashlib.sha256(quoted.encode()).hexdigest() if finding.quotes else uuid.uuid4().hex
    rows = Finding.objects.filter(agent=agent_id)
    if not (row := rows.filter(fingerprint=key).first() or rows.filter(pk=pk or 0).first()):
        row, _ = rows.get_or_create(agent_id=agent_id, fingerprint=key, defaults={"level": 0})
    rows.filter(pk=row.pk).update(
        fingerprint=key,
        kind=finding.kind,
        level=finding.level.rank,
        explanation=finding.explanation if finding.quotes else UNANSWERED,
        quotes=[{**asdict(q), "document_id": ids.get(q.document)} for q in finding.quotes],
        nearest=ids.get(finding.nearest),
        by_llm=finding.by_llm,
        told=finding.told,
        hallucinations=finding.hallucinations,
        asked=len(finding.questions),
    )
    closed = rows.filter(pk=row.pk, state__in=[Finding.State.FIXED, Finding.State.WITHDRAWN])
    closed.update(state=Finding.State.OPEN, decided_by="", changed_at=timezone.now())
    worst = sorted(finding.mentions, key=lambda each: (each.hallucination, each.turn))[-MAX_TURNS:]
    row.turns.set(Turn.objects.filter(pk__in=[each.turn for each in worst]).only("pk"))
    if finding.questions:
        _record_questions(row, finding.questions)
    return row


def _record_questions(row: Finding, questions: Collection[findings.Question]) -> None:
    # A call may have been erased while the audit ran. The lock settles the race.
    calls = Call.objects.filter(pk__in={q.call for q in questions if q.call}, erased_at=None)
    kept = {None, *calls.order_by("key").select_for_update().values_list("pk", flat=True)}
    row.questions.all().delete()
    GapQuestion.objects.bulk_create(
        GapQuestion(finding=row, call_id=q.call, text=q.text) for q in questions if q.call in kept
    )


def _close(row: Finding, texts: Mapping[str, str]) -> bool:
    """Where every quote still stands, nobody is told that it was fixed."""
    stands = [quote.text in texts.get(quote.document, "") for quote in row.found.quotes]
    is_fixed = not (stands and all(stands))
    state = Finding.State.FIXED if is_fixed else Finding.State.WITHDRAWN
    live = Finding.objects.filter(pk=row.pk, state__in=LIVE)
    return bool(live.update(state=state, decided_by="", changed_at=timezone.now())) and is_fixed


def forget_calls(call_ids: Collection[int], **_: Any) -> None:
    GapQuestion.objects.filter(call__in=call_ids).delete()
    Finding.objects.filter(kind=findings.FindingKind.GAP, questions=None).delete()
    for prompt in orphaned(Prompt.objects.filter(call__in=call_ids)).distinct():
        for row in Finding.objects.filter(agent=prompt.agent_id).exclude(quotes=[]):
            quoted = (q.text for q in row.found.quotes if q.document == findings.PROMPT_ID)
            if any(text in prompt.text for text in quoted):
                row.delete()
