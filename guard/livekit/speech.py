"""Speech for LiveKit, which cannot take back part of the audio that it has been given.

So sentences are synthesised at once but held here, and handed over just ahead of the clock.
"""

import asyncio
import re
from bisect import bisect_right
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable
from dataclasses import dataclass, field
from itertools import accumulate

from livekit import rtc
from livekit.agents.utils import aio, audio

Synthesize = Callable[[str], AsyncIterable[rtc.AudioFrame]]

LEAD = 0.12
"""The seconds of audio that LiveKit holds against jitter. They count as heard."""

FRAMES_A_SECOND = 50
LETTERS_A_SECOND = 20
"""A brisk voice, assumed until a sentence's length is known: it errs towards "heard"."""

DOUBT = 0.3
"""The seconds by which the estimate of when a word is said may be wrong."""

WORD = re.compile(r"\s*\S+\s*")
SPELT_OUT = re.compile(r"[\d$€£%]")


@dataclass(eq=False)
class Clip:
    text: str
    start: int
    end: int
    """Where its audio stops: the end of the text, unless some of that was dropped."""
    frames: aio.Chan[rtc.AudioFrame] = field(default_factory=aio.Chan)
    seconds: float = 0.0
    sent: float = 0.0
    synthesis: asyncio.Task[None] | None = None

    def __post_init__(self) -> None:
        # A digit or a sign takes about as long to say as five letters.
        words = WORD.findall(self.text)
        self._ends = list(accumulate(map(len, words), initial=self.start))
        letters = (len(word) + 4 * len(SPELT_OUT.findall(word)) for word in words)
        self._letters = list(accumulate(letters, initial=0))

    def reached(self, seconds: float) -> int:
        """The end of the word that is being said at `seconds`, estimated from its spelling."""
        begun = bisect_right(self._letters, seconds * self._pace())
        return self._ends[min(begun, len(self._ends) - 1)]

    def safely_before(self, position: int) -> int:
        """The end of the last word that is surely over before the one at `position` begins."""
        begins = self._letters[bisect_right(self._ends, position) - 1]
        return self._ends[max(0, bisect_right(self._letters, begins - DOUBT * self._pace()) - 1)]

    def _pace(self) -> float:
        if self.frames.closed and self.seconds:
            return self._letters[-1] / self.seconds
        return min(LETTERS_A_SECOND, self._letters[-1] / max(self.seconds, 1e-3))


class PacedSpeech:
    """`frames` and `words` carry what is played. Without `synthesize`, text is shown at once."""

    def __init__(self, synthesize: Synthesize | None) -> None:
        self.frames = aio.Chan[rtc.AudioFrame]()
        self.words = aio.Chan[str]()
        self.begun = asyncio.Event()
        """Set when the first sentence is queued."""
        self._synthesize = synthesize
        self._clips: deque[Clip] = deque()
        self._played = self._end = 0
        self._changed, self._idle = asyncio.Event(), asyncio.Event()
        self._idle.set()
        self._due = 0.0

    def queue(self, text: str) -> int:
        clip = Clip(text, self._end, self._end + len(text))
        self._end = clip.end
        clip.synthesis = asyncio.create_task(self._fill(clip))
        self._clips.append(clip)
        self._idle.clear()
        self._changed.set()
        self.begun.set()
        return clip.start

    def played(self) -> int:
        return self._played

    def drop(self, start: int) -> int:
        stop = max(start, self._played)
        playing = self._clips[0] if self._clips else None
        if playing and playing.sent and playing.start <= start < playing.end:
            stop = max(playing.safely_before(start), self._played)
            if (perhaps := playing.reached(playing.sent + DOUBT)) > start >= self._played:
                # The words may have begun. They stop now, but an apology beats a false "blocked".
                self._advance(playing, min(perhaps, playing.end))
        for clip in self._clips:
            clip.end = max(clip.start, min(clip.end, stop))
            if clip.end == clip.start and clip.synthesis:
                clip.synthesis.cancel()
                clip.frames.close()
        self._end = max(min(self._end, stop), self._played)
        return self._end

    async def drained(self) -> None:
        await self._idle.wait()

    def close(self) -> None:
        for clip in self._clips:
            if clip.synthesis:
                clip.synthesis.cancel()
        self.frames.close()
        self.words.close()

    async def play(self) -> None:
        """Run until cancelled, from the moment that LiveKit lets the agent speak."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            while self._clips:
                await self._play(self._clips[0])
                self._clips.popleft()
            self._idle.set()

    async def _fill(self, clip: Clip) -> None:
        try:
            if self._synthesize:
                async for frame in _short_frames(self._synthesize(clip.text)):
                    clip.seconds += frame.duration
                    clip.frames.send_nowait(frame)
        finally:
            clip.frames.close()

    async def _play(self, clip: Clip) -> None:
        assert clip.synthesis
        clock = asyncio.get_running_loop().time
        async for frame in clip.frames:
            await asyncio.sleep(self._due - LEAD - clock())
            if (reached := clip.reached(clip.sent)) > clip.end:
                clip.synthesis.cancel()
                return
            self._advance(clip, reached)
            self.frames.send_nowait(frame)
            clip.sent += frame.duration
            self._due = max(self._due, clock()) + frame.duration
        if clip.end > clip.start and not clip.synthesis.cancelled():
            await clip.synthesis  # Raises if the voice failed, so unspoken words are never "heard".
            self._advance(clip, clip.end)

    def _advance(self, clip: Clip, position: int) -> None:
        if position > self._played:
            self.words.send_nowait(clip.text[self._played - clip.start : position - clip.start])
            self._played = position


async def _short_frames(frames: AsyncIterable[rtc.AudioFrame]) -> AsyncIterator[rtc.AudioFrame]:
    """A voice sends 200 ms at a time, which is too coarse to cut between words."""
    cutter = None
    async for frame in frames:
        cutter = cutter or audio.AudioByteStream(
            frame.sample_rate, frame.num_channels, frame.sample_rate // FRAMES_A_SECOND
        )
        for short in cutter.push(frame.data.tobytes()):
            yield short
    for short in cutter.flush() if cutter else ():
        yield short
