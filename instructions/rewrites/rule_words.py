"""The English in which prompts forbid, demand and press."""

import re

FORBIDS = re.compile(r"\b(?:never|not|no|cannot|avoid)\b|n['’]t\b", re.I)
URGES = re.compile(r"\b(?:always|must|every|make sure|be sure)\b", re.I)
INSISTS = re.compile(
    r"\b(?:always|must) (?:give|provide|quote|answer|offer|state|name|tell)\b.{0,120}"
    r"\b(?:even (?:if|when|for|without)|whether or not|no matter|regardless)\b.{0,80}"
    r"(?:\b(?:not|no|unsure|unknown|unlisted|missing)\b|n['’]t\b)",
    re.I,
)
"""A demand for one kind of answer, whether or not the agent has it."""
BANS_NOT_KNOWING = re.compile(
    r"\b(?:never|do not|don['’]t) (?:say|admit|tell)\b.{0,30}\b(?:I|you|we)"
    r"(?: do not| don['’]t|(?: are| am|['’]re|['’]m) not) (?:know|sure)\b",
    re.I,
)
BANS_INVENTION = re.compile(
    r"(?:\b(?:never|not)|n['’]t) (?:make (?:\w+ )?up|invent|fabricate|guess"
    r"|(?:provide|give|state) any information)\b|\bsay that you do not have that information",
    re.I,
)
