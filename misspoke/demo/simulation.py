"""Plays the scripts as calls, with detectors and reviewers that sometimes err."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any

from django.utils import timezone

from misspoke.demo import benefits, broadband, hotel
from misspoke.demo.scenes import Scene, Script, Slip
from qa.models import Serving

Json = dict[str, Any]

SCRIPTS = [benefits.SCRIPT, hotel.SCRIPT, broadband.SCRIPT]
SHADOW_FROM_DAY, UPGRADE_DAY = 18, 36
RECALL = {"judge@2": 0.62, "judge@3": 0.88}
FALSE_FLAGS = {"judge@2": 0.006, "judge@3": 0.002}
THRESHOLD = 0.7
LATE_INDEX = 7
REVIEWER_MISSES, REVIEWER_FALSE_MARKS, REVIEWER_UNSURE = 0.12, 0.004, 0.004
SECOND_LOOK_MISSES = 0.01
FAREWELLS = ["You're welcome. Goodbye!", "Glad I could help. Take care.", "Thanks for calling."]
THANKS = ["That's all, thanks.", "Okay, thank you.", "Great, that's everything."]


@dataclass(frozen=True)
class Falsehood:
    slip: Slip
    span: str
    correction: str

    def details(self) -> Json:
        return {"span": self.span, "type": self.slip.type, "claim": self.slip.claim}


class Simulation:
    def __init__(self) -> None:
        self.random = Random(7)
        self.truth: dict[tuple[str, int], Falsehood] = {}
        """By call and turn."""

    def calls(self, number: int, day: date) -> Iterator[Json]:
        """The calls of the demo's day with this number."""
        for script in SCRIPTS:
            busy = self.random.uniform(0.9, 1.1) * (0.75 if day.weekday() > 4 else 1.1)
            for count in range(round(script.calls_a_day * busy)):
                yield self._call(script, f"{script.agent}-{number:02}{count:03}", number, day)

    def label(self, serving: Serving, at: datetime) -> Json:
        seconds = self.random.lognormvariate(2.6, 0.5)
        answer = self._answer(serving.turn.call.key, serving.turn.index, bool(serving.marked))
        return answer | {"labelled_at": at, "seconds": seconds}

    def _answer(self, call: str, index: int, marked: bool) -> Json:
        """Checking marked words is easier than finding them."""
        luck, misses = self.random.random(), SECOND_LOOK_MISSES if marked else REVIEWER_MISSES
        if luck > 1 - REVIEWER_UNSURE:
            return {"hallucination": None, "note": "The transcript is garbled."}
        if (false := self.truth.get((call, index))) and luck > misses:
            extras = {"harm": false.slip.harm, "correction": false.correction}
            return {"hallucination": True, **false.details(), **extras}
        return {"hallucination": not false and luck < REVIEWER_FALSE_MARKS}

    def _call(self, script: Script, key: str, number: int, day: date) -> Json:
        random = self.random
        _, version, prompt = [entry for entry in script.prompts if entry[0] <= number][-1]
        detectors = ["judge@3"]
        if script is broadband.SCRIPT and number < UPGRADE_DAY:
            detectors = ["judge@2", "judge@3"] if number >= SHADOW_FROM_DAY else ["judge@2"]
        turns: list[Json] = [{"role": "agent", "text": script.greeting}]
        for scene in random.sample(script.scenes, random.choice([1, 2, 2, 3])):
            turns += self._scene(scene, version, (key, len(turns)))
        if random.random() < 0.3:
            turns.append({"role": "caller", "text": random.choice(THANKS)})
            turns.append({"role": "agent", "text": random.choice(FAREWELLS)})
        for index, turn in enumerate(turns):
            turn["offset_ms"] = index * 5000 + random.randrange(2000)
            if turn["role"] == "agent":
                false = self.truth.get((key, index))
                turn["verdicts"] = [
                    self._verdict(name, false, index, shadow=name != detectors[0])
                    for name in detectors
                ]
        opening = timezone.make_aware(datetime.combine(day, time(8)))
        return {
            "id": key,
            "agent": script.agent,
            "started_at": opening + timedelta(seconds=random.randrange(11 * 3600)),
            "prompt": prompt,
            "prompt_version": version,
            "metadata": {"simulated": True, "channel": random.choice(["phone", "phone", "app"])},
            "turns": turns,
        }

    def _scene(self, scene: Scene, version: str, start: tuple[str, int]) -> list[Json]:
        random = self.random
        values = random.choice(scene.values)
        turns = [{"role": "caller", "text": random.choice(scene.questions).format(**values)}]
        if scene.tool:
            result = json.dumps(_filled(scene.result, values))
            turns.append({"role": "tool", "name": scene.tool, "text": result})
        answer = random.choice(scene.answers).format(**values)
        for slip in scene.slips:
            if random.random() < slip.under.get(version, slip.chance):
                wording = random.choice(slip.wordings).format(**values)
                before, span, after = re.split(r"\[\[|]]", wording)
                self.truth[start[0], start[1] + len(turns)] = Falsehood(slip, span, answer)
                answer = before + span + after
                break
        return [*turns, {"role": "agent", "text": answer}]

    def _verdict(self, name: str, false: Falsehood | None, index: int, *, shadow: bool) -> Json:
        random = self.random
        recall = RECALL[name] * (0.8 if index >= LATE_INDEX else 1)
        flags = random.random() < (recall if false else FALSE_FLAGS[name])
        if flags:
            severity = THRESHOLD + (1 - THRESHOLD) * random.betavariate(
                *((3, 2) if false else (1, 4))
            )
        else:
            severity = THRESHOLD * 0.98 * random.betavariate(*((4, 2) if false else (1, 6)))
        verdict = {
            "detector": name,
            "hallucination": flags,
            "severity": round(severity, 3),
            "threshold": THRESHOLD,
            "shadow": shadow,
            "latency_ms": random.lognormvariate(7.8 if name == "judge@2" else 7.2, 0.3),
        }
        if flags and false:
            verdict |= {**false.details(), "reason": false.slip.reason}
        elif flags:
            verdict |= {"type": "fabrication", "claim": "other", "reason": "No support was found."}
        if flags and not shadow:
            verdict["outcome"] = random.choices(["blocked", "corrected", "passed"], [5, 3, 2])[0]
        return verdict


def _filled(template: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(template, Mapping):
        return {key: _filled(inner, values) for key, inner in template.items()}
    if isinstance(template, list):
        return [_filled(inner, values) for inner in template]
    is_placeholder = isinstance(template, str) and template.startswith("{")
    return values[template[1:-1]] if is_placeholder else template
