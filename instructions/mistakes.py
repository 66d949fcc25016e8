"""Reads hallucinations: those that reviewers confirmed, and flags that nobody has reviewed."""

from collections.abc import Sequence

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left

from detection_logs.models import FLAGGED, Agent, Turn, Verdict
from detection_logs.models.calls import INFERRED_INDEX
from grounding.schema import Role
from instructions.groups.mistakes import MAX_LENGTH, Mistake, sentence_around
from instructions.models import Pattern

MAX_MISTAKES = 50_000
"""Of one agent in one run, the newest first."""
MAX_OF_PATTERN = 400
BATCH = 2_000

CONFIRMED = Q(final_label__hallucination=True)
UNREVIEWED = Q(state__in=FLAGGED, final_label__hallucination=None)
"""A turn that nobody could judge has not been cleared, so it counts here."""


def mistakes_of_agent(agent: Agent) -> list[Mistake]:
    turns = Turn.objects.filter(agent=agent, day__isnull=False, call__erased_at=None)
    newest = turns.order_by("-day", "-pk").values_list("day", "pk")
    # Apart, each half of the condition can use its own index.
    found = [*newest.filter(CONFIRMED)[:MAX_MISTAKES], *newest.filter(UNREVIEWED)[:MAX_MISTAKES]]
    return read_mistakes([pk for _, pk in sorted(found)[-MAX_MISTAKES:]])


def turns_of(pattern: Pattern) -> QuerySet[Turn]:
    """Its members, less any that reviewers have cleared since the last run."""
    return Turn.objects.filter(CONFIRMED | UNREVIEWED, membership__pattern=pattern)


def mistakes_of(pattern: Pattern) -> list[Mistake]:
    """The latest, oldest first."""
    turns = turns_of(pattern).filter(call__erased_at=None).order_by("-day", "-pk")
    return read_mistakes(list(turns.values_list("pk", flat=True)[:MAX_OF_PATTERN])[::-1])


def read_mistakes(turn_ids: Sequence[int]) -> list[Mistake]:
    found: dict[int, Mistake] = {}
    for start in range(0, len(turn_ids), BATCH):
        found |= {each.turn_id: each for each in _read_batch(turn_ids[start : start + BATCH])}
    return [found[pk] for pk in turn_ids if pk in found]


def _read_batch(turn_ids: Sequence[int]) -> list[Mistake]:
    asked = Turn.objects.filter(
        call=OuterRef("call"), index__lt=OuterRef("index"), role=Role.CALLER
    ).order_by("-index")
    verdicts = Verdict.objects.filter(Verdict.FLAGGED, turn__in=turn_ids)
    # The last for a turn stands: the live detector's most severe.
    rows = verdicts.values_list("shadow", "severity", "turn", "span", "type", "claim", "text")
    accused = {row[2]: row[3:] for row in sorted(rows, key=lambda row: (not row[0], row[1] or 0))}
    turns = Turn.objects.filter(pk__in=turn_ids).annotate(
        question=Subquery(asked.values(start=Left("text", MAX_LENGTH))[:1])
    )
    fields = ("type", "claim", "note", "correction")
    details = (f"final_label__label__{x}" for x in fields)
    mistakes = []
    final = "final_label__hallucination", "final_label__places"
    for pk, call_id, index, text, question, confirmed, places, *label in turns.values_list(
        "pk", "call", "index", "text", "question", *final, *details
    ):
        label.insert(0, text[slice(*places[0])] if places else "")
        *flag, chunk = accused.get(pk, ("",) * 4)
        *marked, note, correction = label if confirmed else ("",) * 5
        span, type, claim = (ours or theirs for ours, theirs in zip(marked, flag, strict=True))
        sentence = sentence_around(chunk if chunk and span in chunk else text, span, note)
        question = (question or "") if index < INFERRED_INDEX else ""
        span, note, correction = (each[:MAX_LENGTH] for each in (span, note, correction))
        evidence = question, sentence, span, type, claim, note, correction
        mistakes.append(Mistake(pk, call_id, *evidence, confirmed=bool(confirmed)))
    return mistakes
