"""Reads the settings that have a syntax of their own."""

import re

from django.core.exceptions import ImproperlyConfigured

ENTRY = re.compile(r"(.+?)\s*=\s*(?:(admins)|(reviewers|leads|ops|clients)(?::\s*(.+))?)")


def group_roles(text: str) -> list[tuple[str, str, str]]:
    """From "qa=reviewers, acme=clients:hotel": the provider's group, the role, and any agent."""
    found = []
    for entry in filter(None, map(str.strip, text.split(","))):
        if not (parts := ENTRY.fullmatch(entry)):
            raise ImproperlyConfigured(
                f"MISSPOKE_OIDC_GROUPS has {entry!r}. Write GROUP=ROLE or GROUP=ROLE:AGENT, where "
                "the role is reviewers, leads, ops, clients or, with no agent, admins."
            )
        found.append((parts[1], parts[2] or parts[3], parts[4] or ""))
    return found
