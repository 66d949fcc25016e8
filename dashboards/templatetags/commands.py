"""Notes are written once, for the terminal and for pages."""

import re

from django import template
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.filter
def with_commands(text: str) -> SafeString:
    """Escapes the text, and sets each `misspoke ...` command in it as code."""
    return mark_safe(re.sub("`(misspoke [^`]+)`", r"<code>\1</code>", conditional_escape(text)))
