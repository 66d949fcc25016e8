"""What a user can say about a file. The command and the upload page both validate with this."""

import io
import re
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from django import forms

from detection_logs.importers.files import cells
from grounding.limits import MAX_ID_LENGTH

COLUMNS = (
    *("call", "agent", "started_at", "turn", "role", "text", "heard", "quote"),
    *("detector", "hallucination", "severity", "threshold", "chunk", "latency_ms"),
    *("reviewer", "label", "note", "harm", "labelled_at", "span", "spans", "correction"),
    *("prompt", "prompt_version", "checked_by", "recording_url", "offset_ms", "tool", "arguments"),
)
ONLY_IF_MAPPED = ("type", "claim", "outcome", "reason", "variables", "messages", "reply")
"""A sheet's own "Type" or "Outcome" is more likely about something else."""


@dataclass(frozen=True)
class Options:
    column: dict[str, str] = field(default_factory=dict)
    """Their name, by ours."""
    value: dict[str, str] = field(default_factory=dict)
    """Our word, by theirs."""
    ignore: tuple[str, ...] = ()
    agent: str = ""
    started_at: datetime | None = None
    reviewer: str = ""
    first_turn: int = 0
    date_order: str = ""
    encoding: str = ""
    sheet: str = ""
    sampled: str = ""
    since: date | None = None
    until: date | None = None


def _text(help_text: str, **options: Any) -> forms.CharField:
    return forms.CharField(required=False, help_text=help_text, **options)


def _choice(help_text: str, *choices: str) -> forms.ChoiceField:
    named = [("", "Not stated"), *((choice, choice) for choice in choices)]
    return forms.ChoiceField(choices=named, required=False, help_text=help_text)


class OptionsForm(forms.Form):
    column = _text("OURS=THEIRS, such as call=Conversation ID.", widget=forms.Textarea({"rows": 2}))
    value = _text("OURS=THEIRS, such as yes=Fail or agent=Rep.", widget=forms.Textarea({"rows": 2}))
    ignore = _text("A field of a log that holds no speech.", widget=forms.Textarea({"rows": 2}))
    agent = _text("Where the file has none, or a platform's id.", max_length=MAX_ID_LENGTH)
    started_at = _text("For calls with no time, such as 2026-12-01.")
    reviewer = _text("For labels that name nobody.", max_length=MAX_ID_LENGTH)
    first_turn = forms.IntegerField(
        required=False, min_value=0, max_value=1, help_text="1 if the table counts turns from 1."
    )
    date_order = _choice("How to read 03/04/2026.", "dmy", "mdy", "ymd")
    encoding = _text("If the file is not UTF-8, such as cp1252.")
    sheet = _text("The one sheet of a workbook to read.")
    sampled = _choice(
        "Declares that the labelled turns were drawn at random, from all of the agent's checked "
        "turns or within flagged and unflagged ones.",
        "overall",
        "within-classes",
    )
    since = forms.DateField(
        required=False, input_formats=["%Y-%m-%d"], help_text="The sampled period's first day."
    )
    until = forms.DateField(
        required=False, input_formats=["%Y-%m-%d"], help_text="The sampled period's last day."
    )

    def clean_column(self) -> dict[str, str]:
        return dict(_pairs(self.cleaned_data["column"], (*COLUMNS, *ONLY_IF_MAPPED)))

    def clean_value(self) -> dict[str, str]:
        pairs = _pairs(self.cleaned_data["value"], cells.OUR_WORDS)
        return {cells.plain(theirs): ours for ours, theirs in pairs}

    def clean_ignore(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self.cleaned_data["ignore"].splitlines())))

    def clean_started_at(self) -> datetime | None:
        text = self.cleaned_data["started_at"]
        try:
            return cells.moment(text, self.data.get("date_order") or "") if text else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def clean_encoding(self) -> str:
        name = self.cleaned_data["encoding"]
        try:
            io.TextIOWrapper(io.BytesIO(), name or "utf-8", "surrogateescape").read()
        except (LookupError, UnicodeError):
            raise forms.ValidationError(f"There is no text encoding named {name!r}.") from None
        return name

    def clean(self) -> None:
        sampled, agent, since, until = map(
            self.cleaned_data.get, ("sampled", "agent", "since", "until")
        )
        if (sampled or since or until) and not (sampled and agent and since and until):
            raise forms.ValidationError(
                "A declared sample needs all of --sampled, --agent, --since and --until."
            )
        if since and until and since > until:
            raise forms.ValidationError("--since is after --until.")

    def options(self) -> Options:
        given = self.cleaned_data
        return Options(**{name: given[name] for name in OptionsForm.base_fields if given[name]})


def _pairs(text: str, known: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = []
    for line in filter(str.strip, re.split(r"[\r\n]", text)):
        ours, _, theirs = line.partition("=")
        if cells.plain(ours) not in known or not theirs.strip():
            raise forms.ValidationError(
                f"{line[:60]!r} should be OURS=THEIRS, where OURS is one of {', '.join(known)}."
            )
        pairs.append((cells.plain(ours), theirs.strip()))
    return pairs
