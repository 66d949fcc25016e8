"""A real Pipecat pipeline with its aggregators, around a scripted model and voice."""

import asyncio
from contextlib import asynccontextmanager

import pytest

pytest.importorskip("pipecat", reason="The extra `pipecat` is not installed.")

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings, TTSSettings
from pipecat.services.tts_service import TTSService
from pipecat.workers.runner import WorkerRunner

from guard import Guard
from guard.pipecat import GuardProcessor
from tests.guard.cast import Model, Oracle, Outbox, outcomes

LIE = "Let me look that up for you. Your copay is $0."
TRUTH = "Your copay is $40."


class Writer(LLMService):
    def __init__(self, model):
        super().__init__(settings=LLMSettings(model="scripted"))
        self.write = model

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            return await self.push_frame(frame, direction)
        await self.push_frame(frames.LLMFullResponseStartFrame())
        async for token in self.write(list(frame.context.get_messages())):
            if token.strip() == "PLAN":
                asked = frames.FunctionCallFromLLM("get_plan", "c1", {}, frame.context)
                await self.run_function_calls([asked])
            else:
                await self.push_frame(frames.LLMTextFrame(token))
        return await self.push_frame(frames.LLMFullResponseEndFrame())

    async def run_inference(self, context, **_):
        return "".join([token async for token in self.write(context.get_messages())])


class Voice(TTSService):
    def __init__(self):
        settings = TTSSettings(model="scripted", voice=None, language=None)
        super().__init__(settings=settings, push_start_frame=True, push_stop_frames=True)
        self.spoken = []

    async def run_tts(self, text, context_id):
        self.spoken.append(text.strip())
        yield frames.TTSAudioRawFrame(bytes(320), self.sample_rate, 1, context_id=context_id)


class Scene:
    def __init__(self, *answers, oracle):
        self.model = Model(*answers, words_per_second=500, delay=0)
        self.outbox, self.voice, self.context = Outbox(), Voice(), LLMContext()
        self.call = Guard(oracle, reporter=self.outbox).call("benefits", "You explain plans.")
        llm, pair = Writer(self.model), LLMContextAggregatorPair(self.context)
        llm.register_function("get_plan", self.get_plan)
        guard = GuardProcessor(self.call, llm, self.context)
        self.worker = PipelineWorker(
            Pipeline([pair.user(), llm, guard, self.voice, pair.assistant()])
        )

    async def get_plan(self, params):
        await params.result_callback({"copay": 40})

    @asynccontextmanager
    async def running(self):
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(self.worker)
        running = asyncio.create_task(runner.run())
        asked = [{"role": "user", "content": "What is my copay?"}]
        await self.worker.queue_frame(frames.LLMMessagesAppendFrame(asked, run_llm=True))
        async with asyncio.timeout(60):
            yield
            await self.worker.queue_frame(frames.EndFrame())
            await running
            await self.call.end()

    async def until(self, words):
        while words not in " ".join(self.voice.spoken):
            await asyncio.sleep(0.01)


def play(*answers, oracle, until, then=()):
    async def run():
        async with (scene := Scene(*answers, oracle=oracle)).running():
            await scene.until(until)
            await scene.worker.queue_frames(then)
        return scene

    return asyncio.run(run())


def test_a_blocked_sentence_never_reaches_the_voice_or_the_history():
    lie = f"Let me look that up for you, it will only take me a moment. {LIE[-17:]}"
    scene = play(lie, TRUTH, oracle=Oracle({"$0": 0}), until=TRUTH)
    assert "$0" not in str([scene.voice.spoken, scene.context.get_messages()])
    assert ["HINT" in str(request) for request in scene.model.requests] == [False, True]
    assert "HINT" not in str(scene.context.get_messages())
    assert TRUTH in scene.context.get_messages()[-1]["content"]
    caller, agent = scene.outbox.turns()
    assert (caller.text, outcomes(agent)) == ("What is my copay?", [("$0", "blocked")])


def test_a_sentence_that_the_voice_already_has_is_corrected_aloud():
    scene = play("Your copay is $0.", TRUTH, oracle=Oracle({"$0": 0.3}), until=TRUTH)
    assert " ".join(scene.voice.spoken) == f"Your copay is $0. Sorry, I misspoke. {TRUTH}"
    assert outcomes(scene.outbox.turns()[1]) == [("$0", "corrected")]


def test_a_tools_result_is_evidence():
    scene = play("One moment. PLAN", TRUTH, oracle=(oracle := Oracle()), until=TRUTH)
    evidence = [turn for turn in oracle.cases[-1].context.turns if turn.role == "tool"]
    assert [(turn.name, turn.text) for turn in evidence] == [("get_plan", '{"copay": 40}')]
    assert [turn.role for turn in scene.outbox.turns()] == ["caller", "agent", "tool", "agent"]


def test_an_interruption_drops_the_sentences_that_were_held():
    long = f"Let me look that up for you, which will take me quite a while today. {TRUTH}"
    scene = play(long, oracle=Oracle(), until="today.", then=[frames.InterruptionFrame()])
    assert TRUTH not in scene.voice.spoken
