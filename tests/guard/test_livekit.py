"""A real `AgentSession`, with a scripted model, a voice and a speaker plugged into it.

The voice writes each word's number into its samples, so the speaker knows what it played.
"""

import asyncio
import struct

import pytest

pytest.importorskip("livekit.agents", reason="The extra `livekit` is not installed.")

from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, AgentSession, function_tool, llm, tts
from livekit.agents.voice import io

from guard import Guard
from guard.livekit import GuardedAgent
from tests.guard.cast import Model, Oracle, Outbox, now, on_virtual_clock, outcomes

RATE = 8000
LIE = "Let me look that up. Your copay is $0 for each visit. Anything else?"
TRUTH = "Your copay is $40 for each visit. Anything else?"
CLEAN = f"Let me look that up. {TRUTH}"


class Writer(llm.LLM):
    def __init__(self, model):
        super().__init__()
        self.write = model

    def chat(self, *, chat_ctx, tools=None, conn_options=DEFAULT_API_CONNECT_OPTIONS, **_):
        return Writing(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=conn_options)


class Writing(llm.LLMStream):
    async def _run(self):
        async for token in self._llm.write(self._chat_ctx.to_provider_format("openai")[0]):
            delta = llm.ChoiceDelta(role="assistant", content=token)
            if token.strip() == "PLAN":
                tool = llm.FunctionToolCall(name="get_plan", arguments="{}", call_id="c1")
                delta = llm.ChoiceDelta(role="assistant", tool_calls=[tool])
            self._event_ch.send_nowait(llm.ChatChunk(id="chunk", delta=delta))


class Voice(tts.TTS):
    def __init__(self):
        capabilities = tts.TTSCapabilities(streaming=False)
        super().__init__(capabilities=capabilities, sample_rate=RATE, num_channels=1)
        self.words = [""]

    def synthesize(self, text, *, conn_options=DEFAULT_API_CONNECT_OPTIONS):
        return Voicing(tts=self, input_text=text, conn_options=conn_options)


class Voicing(tts.ChunkedStream):
    async def _run(self, emitter):
        emitter.initialize(request_id="r", sample_rate=RATE, num_channels=1, mime_type="audio/pcm")
        await asyncio.sleep(0.1)
        for word in self._input_text.split():
            self._tts.words.append(word)
            samples = RATE // 50 * (20 + 15 * sum(map(str.isdigit, word)))  # 0.4 s or more.
            emitter.push(struct.pack("<h", len(self._tts.words) - 1) * samples)
        emitter.flush()


class Speaker(io.AudioOutput):
    def __init__(self, voice):
        super().__init__(label="speaker", capabilities=io.AudioOutputCapabilities(pause=False))
        self.voice, self.schedule, self.until, self.playing = voice, [], 0.0, False
        self.silence = 0.0

    @property
    def heard(self):
        numbers = dict.fromkeys(number for at, number in self.schedule if at <= now() and number)
        return " ".join(self.voice.words[number] for number in numbers)

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self.playing:
            self.playing = True
            self.on_playback_started(created_at=now())
        else:
            self.silence += max(0, now() - self.until)
        begins = max(self.until, now())
        self.schedule += [(begins, frame.data[0]), (begins, frame.data[-1])]
        self.until = begins + frame.duration

    def flush(self):
        super().flush()
        self.ending = asyncio.get_running_loop().call_at(self.until, self.finish, False)

    def clear_buffer(self):
        self.schedule = [(at, number) for at, number in self.schedule if at <= now()]
        self.until = now()
        self.finish(True)

    def finish(self, interrupted):
        if self.playing:
            self.playing = False
            self.on_playback_finished(playback_position=1, interrupted=interrupted)


class Benefits(GuardedAgent):
    @function_tool
    async def get_plan(self):
        """The caller's plan."""
        return '{"copay": 40}'


class Scene:
    def __init__(self, model, oracle, voiced=True):
        self.outbox, voice = Outbox(), Voice()
        self.call = Guard(oracle, reporter=self.outbox).call("benefits", "You explain plans.")
        self.agent, self.speaker = Benefits(self.call), Speaker(voice)
        # Left to its defaults, a session loads models and may use LiveKit's hosted ones.
        self.session = AgentSession(
            llm=Writer(model), tts=voice, vad=None, turn_handling={"turn_detection": "manual"}
        )
        self.session.output.audio = self.speaker if voiced else None

    async def __aenter__(self):
        await self.session.start(self.agent, record=False)
        return self

    async def __aexit__(self, *_):
        await self.session.aclose()
        await self.call.end()

    def ask(self, text="What is my copay?"):
        return self.session.generate_reply(user_input=text)

    @property
    def history(self):
        return [m.text_content for m in self.agent.chat_ctx.messages() if m.role == "assistant"]


@pytest.mark.parametrize(("delay", "pause"), [(0.3, 0.02), (2, 0.4)])
@on_virtual_clock
async def test_a_blocked_span_never_reaches_the_speaker(delay, pause):
    model = Model(LIE, TRUTH, "Goodbye.")
    async with Scene(model, Oracle({"$0": delay})) as scene:
        await scene.ask()
        assert scene.speaker.heard == CLEAN
        assert scene.speaker.silence < pause
        await scene.ask("No, thanks.")
        assert scene.history == [CLEAN, "Goodbye."]
    assert ["HINT" in str(request) for request in model.requests] == [False, True, False]
    assert [turn.role for turn in scene.outbox.turns()] == ["caller", "agent"] * 2
    assert outcomes(scene.outbox.turns()[1]) == [("$0", "blocked")]


@pytest.mark.parametrize("delay", [3.5, 7])
@on_virtual_clock
async def test_a_heard_span_is_corrected_aloud_and_left_out_of_the_history(delay):
    async with Scene(Model(LIE, TRUTH), Oracle({"$0": delay})) as scene:
        await scene.ask()
        assert "$0" in scene.speaker.heard
        assert scene.speaker.heard.partition("$0")[2].count("Sorry, I misspoke. Your copay is $40")
        assert "$0" not in scene.history[0]
    assert outcomes(scene.outbox.turns()[1]) == [("$0", "corrected")]


@pytest.mark.parametrize("delay", [tenths / 10 for tenths in range(20, 34, 2)])
@on_virtual_clock
async def test_a_span_is_called_blocked_only_if_none_of_its_audio_played(delay):
    async with Scene(Model(LIE.replace("$0", "$1,250"), TRUTH), Oracle({"$1,250": delay})) as scene:
        await scene.ask()
        heard = scene.speaker.heard
    [(_, outcome)] = outcomes(scene.outbox.turns()[1])
    assert "Your copay is $40 for each visit." in heard
    assert "$1,250" not in heard if outcome == "blocked" else "Sorry" in heard


@on_virtual_clock
async def test_a_voice_that_fails_ends_the_answer_and_nothing_counts_as_heard(monkeypatch):
    monkeypatch.setattr(Voice, "synthesize", lambda *_, **__: 1 / 0)
    async with Scene(Model(CLEAN), Oracle()) as scene:
        await scene.ask()
        assert scene.history == []


@on_virtual_clock
async def test_an_answer_that_livekit_discards_is_neither_played_nor_reported():
    async with Scene(Model(CLEAN), Oracle()) as scene:
        scene.session.say("Please listen to this rather long notice first.")
        waiting = scene.ask()
        await asyncio.sleep(1.5)
        waiting.interrupt()
        await asyncio.sleep(10)
        assert scene.speaker.heard == "Please listen to this rather long notice first."
    assert CLEAN not in [turn.text for turn in scene.outbox.turns()]


@on_virtual_clock
async def test_livekits_interruption_stops_the_model_the_detector_and_the_audio():
    model, oracle = Model(f"{CLEAN} " * 20), Oracle(delay=5)
    async with Scene(model, oracle) as scene:
        scene.ask()
        await asyncio.sleep(1.5)
        scene.session.interrupt()
        await asyncio.sleep(0.05)
        assert (model.running, oracle.running) == (0, 0)
        await asyncio.sleep(5)
        assert scene.speaker.heard == scene.history[0].strip() == "Let me look"


@on_virtual_clock
async def test_a_tool_result_is_evidence_and_its_reply_waits_for_no_verdict():
    oracle = Oracle(delay=7)
    async with Scene(Model("One moment. PLAN", "It is $40."), oracle) as scene:
        await scene.session.say("Hello there.")
        began = now()
        scene.ask()
        await asyncio.sleep(3)
        assert scene.speaker.heard == "Hello there. One moment. It is $40."
        assert now() - began < oracle.delay
    assert oracle.cases[-1].context.turns[-1].text == '{"copay": 40}'
    assert oracle.cases[-1].context.prompt == "You explain plans."
    roles = [turn.role for turn in scene.outbox.turns()]
    assert roles == ["agent", "caller", "agent", "tool", "agent"]


@on_virtual_clock
async def test_an_answer_that_is_only_a_tool_call_goes_through():
    async with Scene(Model("PLAN", "It is $40."), Oracle()) as scene:
        await scene.ask()
        assert scene.speaker.heard == "It is $40."


@on_virtual_clock
async def test_a_session_without_audio_shows_text_at_once_and_corrects_it():
    async with Scene(Model("It is $0.", "It is $40."), Oracle({"$0": 1}), voiced=False) as scene:
        await scene.ask()
        assert scene.history == ["It is $40."]
    assert outcomes(scene.outbox.turns()[1]) == [("$0", "corrected")]


@on_virtual_clock
async def test_a_passage_added_by_livekits_recipe_is_evidence_and_an_earlier_answer_is_not():
    passage = "Additional information: the deductible is $500."
    async with Scene(Model("Your copay is $40.", "It is $500."), oracle := Oracle()) as scene:
        await scene.ask()
        chat = scene.agent.chat_ctx.copy()
        chat.add_message(role="assistant", content=passage)
        await scene.session.generate_reply(user_input="And my deductible?", chat_ctx=chat)
    seen = {turn.text: turn.role for turn in oracle.cases[-1].context.turns}
    assert (seen[passage], seen["Your copay is $40."]) == ("tool", "agent")
    reported = [turn.text for turn in scene.outbox.turns() if turn.role != "caller"]
    assert reported == ["Your copay is $40.", passage, "It is $500."]
