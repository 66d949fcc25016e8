import asyncio

from examples import guarded_calls
from examples.service import Service
from guard import Guard, Reporter, Rules
from guard.simulation import SimulatedSpeech
from tests.guard.cast import Model


def test_calls_made_while_the_real_service_is_down_arrive_with_their_outcomes(tmp_path, capsys):
    async def converse():
        await guarded_calls.converse_all(Guard(guarded_calls.SlowFactChecker(), reporter=reporter))
        guard = Guard(rules=Rules(["free", "cheap"]), reporter=reporter)
        async with guard.call("shop", id="twice") as call:
            await call.answer(Model("It is free.", "It is cheap.", "Yes."), SimulatedSpeech())

    def verdicts(name):
        return service.api.get(f"/calls/{name}").json()["turns"][-1]["verdicts"]

    service = Service(tmp_path)
    reporter = Reporter(service.url, service.key, spool=tmp_path / "spool")
    asyncio.run(converse())
    service.start()
    try:
        assert reporter.close(timeout=60)
        assert reporter.refused == 0
        assert service.api.get("/calls/blocked").json()["prompt"] == guarded_calls.PROMPT
        outcomes = [verdicts(name)[-1].get("outcome") for name in guarded_calls.SCRIPTS]
        assert outcomes == ["blocked", "corrected", None]
        assert [verdict["span"] for verdict in verdicts("twice")] == ["free", "cheap"]
        guarded_calls.review(service)
    finally:
        service.stop()
    assert "2 caught and 1 missed" in capsys.readouterr().out
