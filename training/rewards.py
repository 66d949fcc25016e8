"""Rewards for GRPO, as TRL calls them: `GRPOTrainer(reward_funcs=REWARDS, ...)`.

Each takes the completions and the columns of a `grpo` dataset. They are meant to be summed, with
`scale_rewards="none"`: scaling each group would make a false alarm and a miss cost the same.
"""

from collections.abc import Sequence
from typing import Any

from grounding.detector import Judgement
from grounding.judge import parse_answer

Completion = str | list[dict[str, Any]]

MISS_COST = 1.0
FALSE_ALARM_COST = 1.5
UNREADABLE_COST = 2.0
TYPE_REWARD = 0.25


def form_reward(
    completions: Sequence[Completion], sentence: Sequence[str], **_: Any
) -> list[float]:
    """A reply that is no answer, or quotes words that were not said, is worse than any mistake."""
    return [0.0 if said else -UNREADABLE_COST for said in _answers(completions, sentence)]


def verdict_reward(
    completions: Sequence[Completion],
    sentence: Sequence[str],
    hallucination: Sequence[bool],
    **_: Any,
) -> list[float]:
    def reward(said: Judgement | None, false: bool) -> float:
        if not said:
            return 0.0
        if said.hallucination == false:
            return 1.0
        return -MISS_COST if false else -FALSE_ALARM_COST

    return list(map(reward, _answers(completions, sentence), hallucination))


def span_reward(
    completions: Sequence[Completion], sentence: Sequence[str], span: Sequence[str], **_: Any
) -> list[float]:
    """From -1 for no overlap to 1 for the reviewers' own words, where both gave a span."""

    def reward(said: Judgement | None, text: str, marked: str) -> float:
        if not (said and said.hallucination and marked):
            return 0.0
        return 2 * _overlap(text, said.span, marked) - 1

    return list(map(reward, _answers(completions, sentence), sentence, span))


def type_reward(
    completions: Sequence[Completion], sentence: Sequence[str], type: Sequence[str], **_: Any
) -> list[float]:
    return [
        TYPE_REWARD if said and marked and said.type == marked else 0.0
        for said, marked in zip(_answers(completions, sentence), type, strict=True)
    ]


REWARDS = [form_reward, verdict_reward, span_reward, type_reward]


def total_reward(completions: Sequence[Completion], **columns: Any) -> list[float]:
    parts = [reward(completions, **columns) for reward in REWARDS]  # type: ignore[operator]
    return [sum(scores) for scores in zip(*parts, strict=True)]


def _answers(completions: Sequence[Completion], sentences: Sequence[str]) -> list[Judgement | None]:
    def read(completion: Completion, sentence: str) -> Judgement | None:
        reply = completion if isinstance(completion, str) else completion[-1]["content"]
        try:
            return parse_answer(reply, sentence)
        except ValueError:
            return None

    return [read(*each) for each in zip(completions, sentences, strict=True)]


def _overlap(sentence: str, quoted: str, marked: str) -> float:
    """The characters that two spans share, over those in either, at their closest places."""
    shared = max(
        (
            min(at + len(quoted), other + len(marked)) - max(at, other)
            for at in _places(sentence, quoted)
            for other in _places(sentence, marked)
        ),
        default=0,
    )
    return max(shared, 0) / (len(quoted) + len(marked) - shared)


def _places(sentence: str, span: str) -> list[int]:
    return [at for at in range(len(sentence)) if sentence.startswith(span, at)]
