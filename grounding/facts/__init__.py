"""Typed facts in English text, and a detector that traces them to what the agent could see."""

from grounding.facts.extraction import extract
from grounding.facts.fact import Fact, FactKind

__all__ = ["Fact", "FactKind", "extract"]
