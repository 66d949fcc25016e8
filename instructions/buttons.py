"""What the buttons on a pattern's card do."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from backoffice.jobs.kinds import JobError
from backoffice.jobs.queue import start
from detection_logs.models import Prompt
from instructions import decisions, patterns
from instructions.follow_up import ask_for_reviews
from instructions.models import Pattern, Rewrite


def fingerprint(text: str) -> str:
    """Of the text that a card put in its box, to tell later whether anyone typed there."""
    return sha256("\n".join(text.splitlines()).encode(errors="replace")).hexdigest()


def press(pattern: Pattern, form: Mapping[str, Any], user: object) -> str:
    """Save what was typed, do what the button says, and tell what came of it."""
    typed = _save_typed(pattern, form, user)
    match form.get("do"):
        case "edit" if typed:
            return "Your edit is saved."
        case "dismiss":
            patterns.dismiss([pattern], user)
            return "Dismissed. It stays out of the list, however often it recurs."
        case "restore":
            patterns.restore(pattern, user)
            return "Restored."
        case "redraft":
            start("suggest", by=user, agent=pattern.agent.name)
            return ""
        case "reviews":
            return f"Turns put in the review queue: {ask_for_reviews(pattern, user)}."
        case "accept" if typed and typed.warnings:
            return "Your edit is saved, and not yet accepted. Read its warnings, then press Accept."
        case "accept":
            rewrite = typed or _as_shown(pattern, form)
            version = decisions.accept(rewrite, user, form.get("version", ""))
            return f"Version {version} is ready to copy or fetch. The live agent is unchanged."
        case "reject":
            decisions.reject(typed or _as_shown(pattern, form), user)
            return "Rejected. There will be no other draft until the prompt changes."
        case "replay":
            start("replay", by=user, rewrite=(typed or _as_shown(pattern, form)).pk)
            return ""
    raise JobError("The card has no such button.")


def _save_typed(pattern: Pattern, form: Mapping[str, Any], user: object) -> Rewrite | None:
    text, version = form.get("text"), form.get("base", "")
    if text is None or (form.get("do") != "edit" and fingerprint(text) == form.get("shown")):
        return None
    prompts = Prompt.objects.filter(agent=pattern.agent_id)
    base = prompts.filter(pk=version).first() if version.isdecimal() else pattern.prompt
    if not base or not base.text:
        raise JobError("The version that you edited is gone. Copy your text, and reload the page.")
    return decisions.edit(pattern, base, text, user)


def _as_shown(pattern: Pattern, form: Mapping[str, Any]) -> Rewrite:
    if not form.get("rewrite"):
        raise JobError("There is no rewrite yet. Edit the prompt in the box first.")
    if not (rewrite := pattern.rewrite) or form["rewrite"] != str(rewrite.pk):
        raise JobError("The rewrite has changed since you opened the card. Read it again.")
    return rewrite
