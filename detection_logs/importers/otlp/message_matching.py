"""Fits a request's messages onto the turns that its call already has.

Most requests repeat the whole history. Some repeat only its end, and some none of it.
"""

from dataclasses import dataclass, field
from datetime import datetime

from rapidfuzz import fuzz

from detection_logs.importers.otlp.inferences import Inference
from detection_logs.importers.transcript import MAX_SECONDS
from detection_logs.write_path import Refused
from grounding.personal import agree
from grounding.schema import Role, Turn

EARLIER_REPLY = "the agent's earlier reply"
# A prompt that is filled in anew for each request is still far more alike than this, out of 100.
SAME_INSTRUCTIONS = 60
COMPARED = 200
MIN_QUOTED = 15
RECENT = 20


@dataclass
class Conversation:
    agent: str
    started_at: datetime
    has_prompt: bool = False
    prompt: str = ""
    turns: list[tuple[str, str]] = field(default_factory=list)
    """Each one's role and text."""

    def take(self, inference: Inference) -> int | None:
        """Cut the inference's call down to what is new, and return the index of its answer."""
        call = inference.call
        sent = [(str(turn.role), turn.text) for turn in call.turns]
        if self._is_about_the_call(inference):
            message = "This request quotes the call under other instructions, so it is no turn."
            raise Refused("gen_ai.input.messages", message)
        if not (self.turns or inference.is_named):
            _set_history_aside(call.turns)
        offset = self._offset(sent, inference.answer)
        seconds = (inference.record.end - self.started_at).total_seconds()
        if inference.answer is not None and 0 <= seconds < MAX_SECONDS:
            call.turns[inference.answer].offset_ms = round(seconds * 1000)
        known = len(self.turns) - offset
        call.turns = call.turns[known:]
        for index, turn in enumerate(call.turns, start=len(self.turns)):
            turn.index = index
        self.turns += sent[known:]
        call.agent, call.started_at = self.agent, self.started_at
        if self.has_prompt:
            call.prompt = call.prompt_version = ""
        self.prompt = self.prompt or call.prompt
        self.has_prompt |= bool(call.prompt or call.prompt_version)
        return None if inference.answer is None else offset + inference.answer

    def _is_about_the_call(self, inference: Inference) -> bool:
        """As a request for a summary or a grade is. Its answer was never said to the caller."""
        call, asked = inference.call, inference.call.turns[: inference.answer]
        if any(turn.role == Role.AGENT for turn in asked):
            return False
        if fuzz.ratio(call.prompt[:COMPARED], self.prompt[:COMPARED]) >= SAME_INSTRUCTIONS:
            return False
        request = "\n".join(turn.text for turn in asked if turn.role == Role.CALLER)
        said = [text for role, text in self.turns[-RECENT:] if role == Role.AGENT]
        return any(len(text) >= MIN_QUOTED and text in request for text in said)

    def _offset(self, sent: list[tuple[str, str]], answer: int | None) -> int:
        ours, theirs = _outline(self.turns), _outline(sent)
        has_history = any(role == Role.AGENT for role, _ in sent[:answer])
        contradicted = False
        for offset in range(len(ours)):
            overlap = min(len(ours) - offset, len(theirs))
            if not all(_same(ours[offset + at], theirs[at]) for at in range(overlap)):
                continue
            if answer is None or answer >= overlap:
                return offset
            if _same(self.turns[offset + answer], sent[answer]):
                return offset
            contradicted = has_history
        if contradicted:
            message = "Conflict: the call already has another answer at this point."
            raise Refused("gen_ai.output.messages", message)
        return len(ours)


def _same(ours: tuple[str, str], theirs: tuple[str, str]) -> bool:
    return ours[0] == theirs[0] and agree(ours[1], theirs[1])


def _set_history_aside(turns: list[Turn]) -> None:
    """Each trace is then a call, and the earlier replies were counted in their own traces."""
    asked = [at for at, turn in enumerate(turns) if turn.role == Role.CALLER]
    if asked and any(turn.role == Role.AGENT for turn in turns[asked[0] : asked[-1]]):
        for turn in turns[: asked[-1]]:
            if turn.role == Role.AGENT:
                turn.role, turn.name = Role.TOOL, EARLIER_REPLY


def _outline(turns: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A history holds what the agent was heard to say, which may be cut short or corrected."""
    return [(role, "" if role == Role.AGENT else text) for role, text in turns]
