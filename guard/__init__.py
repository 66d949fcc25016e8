"""Corrects hallucinations inside a live agent. Nothing here imports Django."""

from guard.call import Call, Model
from guard.gate import Gate, Reply
from guard.guard import Guard
from guard.openai_model import OpenAIModel
from guard.race import Race
from guard.repair import Policy
from guard.reporter import Reporter
from guard.rules import Rules
from guard.speech import Speech
from guard.tools import Tool
from guard.topics import Topics

__all__ = [
    "Call",
    "Gate",
    "Guard",
    "Model",
    "OpenAIModel",
    "Policy",
    "Race",
    "Reply",
    "Reporter",
    "Rules",
    "Speech",
    "Tool",
    "Topics",
]
