"""Corrects hallucinations inside a live agent. Nothing here imports Django."""

from guard.call import Call, Model
from guard.guard import Guard
from guard.race import Race
from guard.repair import Policy
from guard.reporter import Reporter
from guard.rules import Rules
from guard.speech import Speech
from guard.topics import Topics

__all__ = ["Call", "Guard", "Model", "Policy", "Race", "Reporter", "Rules", "Speech", "Topics"]
