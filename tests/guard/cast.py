"""A scripted model, a detector that knows the lies, and a virtual clock to run them on."""

import asyncio
import functools

from grounding.detector import Judgement
from grounding.schema import Claim, Type
from guard.simulation import VirtualLoop, stream


def on_virtual_clock(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(test(*args, **kwargs))

    return run


def now():
    return asyncio.get_running_loop().time()


class Model:
    """Gives its answers in order, and then the last one again. An exception is raised."""

    def __init__(self, *answers, words_per_second=30, delay=0.2):
        self.answers, self.pace, self.delay = answers, words_per_second, delay
        self.requests = []
        self.running = 0

    async def __call__(self, messages):
        answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
        self.requests.append(messages)
        self.running += 1
        try:
            if isinstance(answer, Exception):
                raise answer
            async for token in stream(answer, self.pace, self.delay):
                yield token
        finally:
            self.running -= 1


class Oracle:
    """`lies` gives each false span the seconds that its verdict takes."""

    name = "oracle@1"
    threshold = 0.7

    def __init__(self, lies=(), delay=0.05, severity=0.9):
        self.lies, self.delay, self.severity = dict(lies), delay, severity
        self.cases = []
        self.running = 0

    async def judge(self, cases):
        return [await self._judge(case) for case in cases]

    async def _judge(self, case):
        self.cases.append(case)
        span = next((lie for lie in self.lies if lie in case.sentence), None)
        self.running += 1
        try:
            await asyncio.sleep(self.lies.get(span, self.delay))
        finally:
            self.running -= 1
        if span is None:
            return Judgement(False, 0.1)
        why = f"HINT<{span}>"
        return Judgement(True, self.severity, span, Type.FABRICATION, Claim.NUMERICAL, why)


class Outbox(list):
    """Stands where the reporter does."""

    send = list.append

    def turns(self):
        return sorted((turn for call in self for turn in call.turns), key=lambda turn: turn.index)


def outcomes(turn):
    return [(verdict.span, verdict.outcome) for verdict in turn.verdicts if verdict.hallucination]
