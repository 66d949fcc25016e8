"""Changes to stored labels other than a new revision."""

from collections.abc import Collection

from django.db import transaction

from detection_logs import sql
from detection_logs.models import Label, Turn
from detection_logs.signals import turns_changed


@transaction.atomic
def withdraw_labels(label_ids: Collection[int], *, withdrawn: bool = True) -> None:
    """A withdrawn label is kept, and counts for nothing."""
    labels = Label.objects.filter(pk__in=label_ids)
    sql.lock_calls(set(labels.values_list("call__key", flat=True)))
    labels.update(withdrawn=withdrawn)
    labelled = set(labels.exclude(turn=None).values_list("turn", flat=True))
    turns_changed.send(Turn, moves=[], labelled=labelled, new_labels=[])


def rename_reviewer(old: str, new: str) -> None:
    Label.objects.filter(reviewer=old).update(reviewer=new)
