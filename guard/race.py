"""One spoken turn: each sentence goes to speech and to the detector at the same time."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import aclosing
from typing import Any, TypeVar

from grounding.detector import Case, Context, Judgement, NotJudged
from grounding.schema import Outcome, Turn
from guard.chunks import sentences_of
from guard.repair import CONTINUE, CORRECT, Policy, Repair, hint
from guard.script import Line, Script, Source, whole_words
from guard.speech import Speech
from guard.tiers import TOPIC_WAIT, Tiers

logger = logging.getLogger(__name__)

T = TypeVar("T")
Generate = Callable[[Repair | None], AsyncIterator[str]]


class Race:
    """It starts when it is made.

    One writer task at a time feeds speech, and each sentence has a task that checks it. Whatever
    changes the speech or the script does so without awaiting, so the two always agree.
    """

    def __init__(
        self, tiers: Tiers, policy: Policy, context: Context, generate: Generate, speech: Speech
    ) -> None:
        self._tiers, self._policy, self._context = tiers, policy, context
        self._generate, self._speech = generate, speech
        self._script = Script(tiers.name, tiers.threshold)
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._checks: dict[Line, asyncio.Task[None]] = {}
        self._draft = 0
        self._stopped = False
        self._error: Exception | None = None
        self._writer = self._spawn(self._write(None))

    @property
    def heard(self) -> str:
        """Every word that has been played."""
        return self._script.heard(self._speech.played())

    @property
    def history(self) -> str:
        """What later requests are told that the agent said."""
        return self._script.history(self._speech.played())

    @property
    def turn(self) -> Turn:
        """The first draft and its verdicts. They are final once the race has settled."""
        return self._script.turn(self._speech.played(), self.heard)

    async def spoken(self) -> None:
        """Wait until the answer has been played or interrupted. Raises what the model raised."""
        while not self._writer.done():
            await asyncio.wait([self._writer])
        if self._error:
            raise self._error

    async def settled(self) -> None:
        """Wait for the last verdict too, and for any correction that it brings."""
        while pending := [task for task in self._tasks if not task.done()]:
            await asyncio.wait(pending)

    def stop(self) -> None:
        """The caller has the floor. In mid-answer that ends generation, speech and detection.

        After the answer it is no barge-in: late verdicts are still recorded, but not acted on.
        """
        if not self._stopped and not self._writer.done():
            self._drop(self._speech.played())
            for task in self._tasks:
                task.cancel()
        self._stopped = True

    async def _write(self, repair: Repair | None) -> None:
        fault = None
        try:
            fault = await self._speak_draft(repair)
        except Exception as error:  # The model is anyone's code.
            if repair:
                logger.warning("A repair failed: %r", error)
            else:
                self._error = error
        if fault:
            self._repair()
            return
        if repair and not any(self._is_new(line) for line in self._script.standing()):
            self._say(self._policy.fallback, Source.FALLBACK)
        await self._speech.drained()

    async def _speak_draft(self, repair: Repair | None) -> Line | None:
        """Speak until the draft ends, or until a sentence is stopped before speech."""
        if self._draft > self._policy.max_repairs:
            return None
        tokens = self._generate(repair)
        async with aclosing(sentences_of(tokens, self._tiers.look_ahead)) as sentences:
            while True:
                async with asyncio.timeout(self._policy.repair_timeout if repair else None):
                    sentence = await anext(sentences, None)
                if sentence is None:
                    return None
                if repair and any(self._repeats(sentence, line) for line in self._script.lines):
                    continue
                if (line := await self._offer(sentence)).flagged:
                    return line

    async def _offer(self, sentence: str) -> Line:
        began = self._loop.time()
        lead_in, unfinished = self._script.lead_in(), self._script.unfinished()
        opening = unfinished.text[: unfinished.kept] if unfinished else ""
        asked = self._context.turns[-1].text[-80:] if self._context.turns else ""
        sentence = self._tiers.rules.mask(sentence, f"{asked} {lead_in} {opening}")
        line = Line(_finished(opening, sentence), self._draft)
        self._script.lines.append(line)
        case = Case(self._context, line.text, lead_in)

        topic = None
        judgement = self._tiers.rules.check(line.text)
        if not judgement and self._tiers.topics:
            topic = self._spawn(self._tiers.topic(line.text))
            await asyncio.wait([topic], timeout=TOPIC_WAIT)
            judgement = topic.result() if topic.done() else None
        if not judgement and self._draft:
            judgement = await self._relapse(case, topic)
        if judgement:
            self._record(line, judgement, began)
        if line.flagged:
            return line

        line.start = self._speech.queue(f"{line.text[len(opening) :]} ") - len(opening)
        line.kept = len(line.text)
        if unfinished:
            unfinished.kept = 0  # Its opening now belongs to the line that finishes it.
        if not judgement:
            self._checks[line] = self._spawn(self._check(line, case, topic, began))
        return line

    async def _relapse(
        self, case: Case, topic: asyncio.Task[Judgement | None] | None
    ) -> Judgement | None:
        """A repair that uses blocked words again is the one sentence that waits for its verdict.

        They may be true now: the right number was on the wrong thing.
        """
        played = self._speech.played()
        for line in self._script.lines:
            if line.flagged and line.text == case.sentence:
                return line.judgement
        for line in self._script.lines:
            blocked = line.flagged and self._script.outcome(line, played) is Outcome.BLOCKED
            if blocked and whole_words(line.span).search(case.sentence):
                judgement = await self._judge(case, topic)
                return judgement if isinstance(judgement, Judgement) else line.judgement
        return None

    async def _judge(
        self, case: Case, topic: asyncio.Task[Judgement | None] | None
    ) -> Judgement | NotJudged:
        detection = self._spawn(self._tiers.detect([case]))
        try:
            return (await topic if topic else None) or (await detection)[0]
        finally:
            detection.cancel()

    async def _check(
        self, line: Line, case: Case, topic: asyncio.Task[Judgement | None] | None, began: float
    ) -> None:
        judgement = await self._judge(case, topic)
        del self._checks[line]
        if isinstance(judgement, Judgement):
            self._record(line, judgement, began)
        if line.flagged and line.kept > line.false_from and not self._stopped:
            self._take_back(line)
            self._repair()

    def _record(self, line: Line, judgement: Judgement, began: float) -> None:
        line.judgement, line.flagged = judgement, self._tiers.flags(judgement)
        line.latency_ms = round((self._loop.time() - began) * 1000)

    def _take_back(self, line: Line) -> None:
        played = self._speech.played()
        for apology in self._script.standing():
            end = apology.start + apology.kept
            if apology.source is Source.APOLOGY and line.start < apology.start and played < end:
                self._drop(end + 1)  # One apology is on its way, and will do for both.
                return
        # A sentence that has begun plays on up to the false words, which gives the repair time.
        self._drop(line.start + (line.false_from if played > line.start else 0))
        if line.kept > line.false_from:
            self._say(self._policy.apology, Source.APOLOGY)

    def _repair(self) -> None:
        if self._writer is not asyncio.current_task():
            self._writer.cancel()
        faults = self._script.faults()
        self._draft += 1
        for fault in faults:
            fault.repair = self._draft
        heard = any(fault.kept > fault.false_from for fault in faults)
        instruction = CORRECT if heard and not self._script.unfinished() else CONTINUE
        said = " ".join(line.text[: line.kept].strip() for line in self._script.standing())
        self._writer = self._spawn(self._write(Repair(said, hint(faults, instruction))))

    def _drop(self, start: int) -> None:
        end = self._speech.drop(start)
        for line in self._script.lines:
            line.kept = max(0, min(line.kept, end - line.start))
            if not line.kept and (check := self._checks.pop(line, None)):
                check.cancel()

    def _say(self, text: str, source: Source) -> None:
        start = self._speech.queue(f"{text} ")
        self._script.lines.append(Line(text, self._draft, source, start, kept=len(text)))

    def _is_new(self, line: Line) -> bool:
        return line.draft == self._draft and line.source is not Source.APOLOGY

    def _repeats(self, sentence: str, line: Line) -> bool:
        """Models often start their answer again, though asked to continue it."""
        return line.whole and not line.flagged and line.text == sentence

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _finished(opening: str, sentence: str) -> str:
    """The sentence that `opening` began, whether the model continued it or said it afresh."""
    if not opening:
        return sentence
    if again := whole_words(opening.strip()).match(sentence):
        sentence = sentence[again.end() :].lstrip()
    return f"{opening}{'' if opening[-1].isspace() else ' '}{sentence}"
