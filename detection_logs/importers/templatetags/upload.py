"""A reader's messages are written once, for the command. The page names its own fields instead."""

import re

from django import template
from django.forms.utils import pretty_name

from detection_logs.importers.files.options import OptionsForm

register = template.Library()

FLAG = re.compile(r"--([a-z]+(?:-[a-z]+)*)")


@register.filter
def as_on_the_form(message: str) -> str:
    def field(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return (
            f"“{pretty_name(name)}” (under Options)" if name in OptionsForm.base_fields else flag[0]
        )

    return FLAG.sub(field, str(message))
