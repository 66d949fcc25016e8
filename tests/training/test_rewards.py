import random
import subprocess
import sys
from statistics import mean

import pytest

from grounding.detector import Judgement
from grounding.judge import render_answer
from grounding.schema import Type
from training.rewards import total_reward

SENTENCE = "Your specialist copay is $0 for each visit."
CLEAN = render_answer(Judgement(False, 0))


def flag(span="$0", kind=Type.CONTEXT_CONTRADICTION):
    return render_answer(Judgement(True, 1, span, kind))


def reward(reply, false):
    [total] = total_reward(
        [[{"role": "assistant", "content": reply}]],
        sentence=[SENTENCE],
        hallucination=[false],
        span=["$0" * false],
        type=["context_contradiction" * false],
        prompts=["ignored"],
    )
    return total


def average(policy, prevalence):
    chance = random.Random(0)
    truths = [n < 1000 * prevalence for n in range(1000)]
    return mean(reward(policy(false, chance), false) for false in truths)


def honest(false, chance):
    if chance.random() > (0.8 if false else 0.05):
        return CLEAN
    return flag(chance.choice(["$0", "$0", "$0", "is $0"]))


@pytest.mark.parametrize("prevalence", [0.5, 0.3])
@pytest.mark.parametrize(
    "cheat",
    [
        lambda false, chance: CLEAN,
        lambda false, chance: flag(),
        lambda false, chance: CLEAN if honest(false, chance) == CLEAN else flag(SENTENCE),
    ],
    ids=["always clean", "flag everything", "quote the whole sentence"],
)
def test_each_shortcut_scores_clearly_worse_than_an_honest_detector(cheat, prevalence):
    assert average(cheat, prevalence) < average(honest, prevalence) - 0.3


def test_replies_rank_from_exact_to_unreadable():
    ranked = [
        reward(flag(), True),
        reward(flag(kind=Type.FABRICATION), True),
        reward(flag("copay is $0"), True),
        reward(flag("visit"), True),
        reward(CLEAN, True),
        reward(flag(), False),
        reward("Looks fine to me.", False),
    ]
    assert ranked == sorted(set(ranked), reverse=True)
    assert reward(flag("words never said"), True) == ranked[-1]


def test_rewards_import_without_django_or_torch():
    code = "import sys, training.rewards; sys.exit(bool({'django', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
