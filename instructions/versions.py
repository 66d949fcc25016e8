"""Which version of an agent's prompt a rewrite should start from, and what to call the next."""

import re
from dataclasses import asdict

from detection_logs.models import Call, Prompt
from detection_logs.write_path.normal_form import mask_patterns
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH
from grounding.personal import mask
from instructions.models import Rewrite
from instructions.rewrites.edits import Edit, merged

LAST_NUMBER = re.compile(r"(.*?)(\d{1,9})")


def live_prompt(agent_id: int) -> Prompt | None:
    """That of the latest call."""
    calls = Call.objects.filter(agent=agent_id, prompt__isnull=False).order_by("-started_at", "-pk")
    return Prompt.objects.filter(pk=calls.values_list("prompt", flat=True).first() or 0).first()


def head_prompt(agent_id: int) -> Prompt | None:
    """The live version, or the last one accepted on top of it that waits to be shipped.

    Otherwise two accepted rewrites would make two versions, each without the other's edit.
    """
    head = live_prompt(agent_id)
    accepted = Rewrite.objects.filter(pattern__agent=agent_id, result__isnull=False)
    for rewrite in accepted.order_by("decided_at"):
        if head and rewrite.base_id == head.pk:
            shipped = Call.objects.filter(prompt=rewrite.result_id).exists()
            head = head if shipped else rewrite.result
    return head


def is_stale(rewrite: Rewrite, head: Prompt | None) -> bool:
    return rewrite.base != head and rewrite.old_text != (head.text if head else "")


def move_edits(agent_id: int) -> None:
    """Make people's undecided edits again on the newest version. One that clashes stays stale."""
    if not (head := head_prompt(agent_id)) or not head.text:
        return
    edits = Rewrite.objects.filter(pattern__agent=agent_id, origin=Rewrite.Origin.PERSON)
    for rewrite in edits.filter(state=Rewrite.State.PROPOSED).exclude(base=head):
        text, clashed = merged(rewrite.old_text, rewrite.new_text, head.text)
        if rewrite.old_text and not clashed and text != head.text:
            moved = asdict(Edit.between(head.text, text))
            edits.filter(pk=rewrite.pk).update(base=head, outcomes=None, method={}, **moved)
            rewrite.replays.all().delete()


def as_stored(typed: str, like: str) -> str:
    """Masked, and with the line breaks of `like`. A browser sends every one as CRLF."""
    lines = storable(typed).replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in like else "\n")
    return mask(lines, mask_patterns())


def next_version(agent_id: int, base: Prompt | None) -> str:
    """v7 is followed by v8, or by the next that is free."""
    name = base.version[: MAX_ID_LENGTH - 20] if base and base.named else "v0"
    stem, digits = match.groups() if (match := LAST_NUMBER.fullmatch(name)) else (f"{name}-", "1")
    versions = Prompt.objects.filter(agent=agent_id, version__startswith=stem)
    taken, number = set(versions.values_list("version", flat=True)), int(digits) + 1
    while (version := f"{stem}{number:0{len(digits)}}") in taken:
        number += 1
    return version
