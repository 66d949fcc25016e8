"""Sets aside a reviewer's labels of some days, and takes that back."""

from dataclasses import dataclass
from datetime import date

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from backoffice import audit
from detection_logs.labels import withdraw_labels
from detection_logs.models import Label, Turn
from qa.final_labels.rules import ASIDE
from qa.models import Void


@dataclass(frozen=True)
class Preview:
    labels: int
    turns: int
    left_unlabelled: int
    back_in_queue: int


def preview(reviewer: str, since: date, until: date) -> Preview:
    labels = _labels(reviewer, since, until)
    turns = Turn.objects.filter(pk__in=labels.values("turn"))
    others = Label.objects.filter(turn=OuterRef("pk"), withdrawn=False).exclude(source__in=ASIDE)
    bare = turns.filter(final_label__isnull=False).exclude(Exists(others.exclude(pk__in=labels)))
    gaps = bare.filter(
        queued__position__lt=F("queued__queue__reach"),
        queued__queue__closed=False,
        call__erased_at=None,
    )
    return Preview(labels.count(), turns.count(), bare.count(), gaps.count())


@transaction.atomic
def void_labels(reviewer: str, since: date, until: date, *, by: str) -> Void:
    label_ids = list(_labels(reviewer, since, until).values_list("pk", flat=True))
    void = Void.objects.create(reviewer=reviewer, since=since, until=until, by=by)
    void.labels.add(*label_ids)
    withdraw_labels(label_ids)
    audit.record(by, "voided labels", reviewer, f"{len(label_ids):,}, from {since} to {until}")
    return void


@transaction.atomic
def undo_void(void: Void, *, by: str) -> None:
    if Void.objects.filter(pk=void.pk, undone_at=None).update(undone_at=timezone.now()):
        withdraw_labels(list(void.labels.values_list("pk", flat=True)), withdrawn=False)
        audit.record(by, "restored labels", void.reviewer, f"from {void.since} to {void.until}")


def _labels(reviewer: str, since: date, until: date) -> QuerySet[Label]:
    """By the day on which they were given."""
    labels = Label.objects.filter(reviewer=reviewer, withdrawn=False)
    dated = labels.alias(given=Coalesce("labelled_at", "received_at"))
    return dated.filter(given__date__range=(since, until))
