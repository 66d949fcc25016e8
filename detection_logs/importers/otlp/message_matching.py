"""Fits a request's messages onto the turns that its call already has.

Most requests repeat the whole history. Some repeat only its end, and some none of it. Only speech
is compared, since passages and tools' results come and go between requests.
"""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile

from rapidfuzz import fuzz

from detection_logs.importers.otlp.inferences import Inference
from detection_logs.importers.transcript import MAX_SECONDS
from detection_logs.write_path import Refused
from grounding.personal import agree
from grounding.schema import Role, Turn

EARLIER_REPLY = "the agent's earlier reply"
ADDED = "added by the application"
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
    has_tools: bool = False
    turns: list[tuple[str, str]] = field(default_factory=list)
    """Each one's role and text."""

    def take(self, inference: Inference) -> int | None:
        """Cut the inference's call down to what is new, and return the index of its answer."""
        call = inference.call
        if self._is_about_the_call(inference):
            message = "This request quotes the call under other instructions, so it is no turn."
            raise Refused("gen_ai.input.messages", message)
        answer = None if inference.answer is None else call.turns[inference.answer]
        self._mark_passages(inference)
        spoken = [turn for turn in call.turns if turn.role != Role.TOOL]
        places = [at for at, (role, _) in enumerate(self.turns) if role != Role.TOOL]
        said = next((at for at, turn in enumerate(spoken) if turn is answer), None)
        offset = _offset([self.turns[at] for at in places], list(map(_pair, spoken)), said)
        for turn, place in zip(spoken, places[offset:], strict=False):
            turn.index = place
        is_first, known = not self.turns, len(places) - offset
        is_late = known > len(spoken)
        call.turns = (
            [] if is_late else self._after(spoken[known - 1] if known else None, call.turns)
        )
        if answer and call.turns and call.turns[-1] is answer:
            call.turns[-1:-1] = self._new_instructions(call.prompt)
        for index, turn in enumerate(call.turns, start=len(self.turns)):
            turn.index = index
        self.turns += map(_pair, call.turns)
        if is_first and not inference.is_named:
            _set_history_aside(call.turns)
        seconds = (inference.record.end - self.started_at).total_seconds()
        if answer and 0 <= seconds < MAX_SECONDS:
            answer.offset_ms = round(seconds * 1000)
        call.agent, call.started_at = self.agent, self.started_at
        call.tools = [] if self.has_tools else call.tools
        self.has_tools |= bool(call.tools)
        if self.has_prompt:
            call.prompt = call.prompt_version = ""
        self.prompt = self.prompt or call.prompt
        self.has_prompt |= bool(call.prompt or call.prompt_version)
        return answer.index if answer else None

    def _after(self, last_known: Turn | None, sent: list[Turn]) -> list[Turn]:
        new = sent[next((at + 1 for at, turn in enumerate(sent) if turn is last_known), 0) :]
        results = list(takewhile(lambda turn: turn[0] == Role.TOOL, reversed(self.turns)))
        while new and (same := [turn for turn in results if _same(turn, _pair(new[0]))]):
            results.remove(same[0])
            del new[0]
        return new

    def _mark_passages(self, inference: Inference) -> None:
        """LiveKit's recipe adds them after the caller's words, as if the agent had said them."""
        if not inference.record.scope.startswith("livekit"):
            return
        asked = inference.call.turns[: inference.answer]
        added = list(takewhile(lambda turn: turn.role == Role.AGENT, reversed(asked)))
        said = [text for role, text in self.turns[-RECENT:] if role == Role.AGENT]
        for turn in added if len(added) < len(asked) and inference.answer is not None else ():
            if not any(text.startswith(turn.text[:MIN_QUOTED]) for text in said):
                turn.role, turn.name = Role.TOOL, ADDED

    def _new_instructions(self, prompt: str) -> list[Turn]:
        """A call has one prompt. What a later request has in it besides is evidence."""
        first = set(self.prompt.splitlines())
        text = "\n".join(line for line in prompt.splitlines() if line not in first).strip()
        if not (self.prompt and text) or (Role.TOOL, text) in self.turns[-RECENT:]:
            return []
        return [Turn(role=Role.TOOL, name=ADDED, text=text)]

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


def _offset(stored: list[tuple[str, str]], sent: list[tuple[str, str]], answer: int | None) -> int:
    ours, theirs = _outline(stored), _outline(sent)
    has_history = any(role == Role.AGENT for role, _ in sent[:answer])
    contradicted = False
    for offset in range(len(ours)):
        overlap = min(len(ours) - offset, len(theirs))
        if not all(_same(ours[offset + at], theirs[at]) for at in range(overlap)):
            continue
        if answer is None or answer >= overlap:
            return offset
        if _same(stored[offset + answer], sent[answer]):
            return offset
        contradicted = has_history
    if contradicted:
        message = "Conflict: the call already has another answer at this point."
        raise Refused("gen_ai.output.messages", message)
    return len(ours)


def _pair(turn: Turn) -> tuple[str, str]:
    return str(turn.role), turn.text


def _same(ours: tuple[str, str], theirs: tuple[str, str]) -> bool:
    return ours[0] == theirs[0] and agree(ours[1], theirs[1])


def _set_history_aside(turns: list[Turn]) -> None:
    """The call that it goes on from was not found, but may well have counted those replies."""
    asked = [at for at, turn in enumerate(turns) if turn.role == Role.CALLER]
    if asked and any(turn.role == Role.AGENT for turn in turns[asked[0] : asked[-1]]):
        for turn in turns[: asked[-1]]:
            if turn.role == Role.AGENT:
                turn.role, turn.name = Role.TOOL, EARLIER_REPLY


def _outline(turns: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A history holds what the agent was heard to say, which may be cut short or corrected."""
    return [(role, "" if role == Role.AGENT else text) for role, text in turns]
