"""A reviewer is a name, since many never log in. A user's labels follow a change of theirs."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef

from detection_logs.labels import rename_reviewer
from qa.models import Serving, Sighting, Task, Void


def on_user_saving(instance: User, raw: bool, update_fields: Any, **_: Any) -> None:
    if raw or not instance.pk or (update_fields and "username" not in update_fields):
        return
    stored = User.objects.filter(pk=instance.pk).values_list("username", flat=True).first()
    if stored and stored != instance.username:
        _rename(stored, instance.username)


@transaction.atomic
def _rename(old: str, new: str) -> None:
    rename_reviewer(old, new)
    for model in (Serving, Sighting):
        # The new name may already have labelled through the API. Those rows then stand for both.
        taken = Exists(model.objects.filter(turn=OuterRef("turn"), reviewer=new))
        model.objects.filter(taken, reviewer=old).delete()
        model.objects.filter(reviewer=old).update(reviewer=new)
    Task.objects.filter(leased_to=old).update(leased_to=new)
    Void.objects.filter(reviewer=old).update(reviewer=new)
