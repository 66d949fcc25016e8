"""Typed facts in English text, and a detector that traces them to what the agent could see."""

from grounding.facts.extraction import extract
from grounding.facts.fact import Fact, Kind

__all__ = ["Fact", "Kind", "extract"]
