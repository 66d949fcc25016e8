"""Reads `masking_cases.txt`."""

import re
from pathlib import Path
from typing import NamedTuple

ROLES = {"A": "agent", "C": "caller", "T": "tool"}


class Case(NamedTuple):
    kind: str
    marked: list[tuple[str, str]]

    @property
    def turns(self):
        return [{"role": role, "text": re.sub("[⟦⟧]", "", text)} for role, text in self.marked]

    def faults(self, texts):
        """The texts in which a marked letter or digit stayed, or another went."""
        faults = []
        for (_, marked), text in zip(self.marked, texts, strict=True):
            wanted = re.sub("⟦(.*?)⟧", lambda secret: "*" * len(secret[1]), marked)
            pairs = zip(wanted, text, strict=True)
            if any(a != b and (a.isalnum() or b.isalnum()) for a, b in pairs):
                faults.append(text)
        return faults


def read_cases(path=Path(__file__).with_name("masking_cases.txt")):  # noqa: B008
    cases, kind = [], ""
    for paragraph in path.read_text(encoding="utf-8").strip().split("\n\n")[1:]:
        if paragraph.startswith("# "):
            kind = paragraph[2:]
        else:
            cases.append(Case(kind, [(ROLES[line[0]], line[3:]) for line in paragraph.split("\n")]))
    return cases
