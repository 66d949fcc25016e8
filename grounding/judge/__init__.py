"""A language model as the judge. Detectors, datasets and trained models share this format."""

from grounding.judge.answer import Answer, parse_answer, render_answer
from grounding.judge.input import render_input
from grounding.judge.instructions import INSTRUCTIONS

__all__ = ["INSTRUCTIONS", "Answer", "parse_answer", "render_answer", "render_input"]
