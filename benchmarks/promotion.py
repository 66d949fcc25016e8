"""How often simulated challengers are promoted, at production rates.

    python -m benchmarks.promotion [--runs N] [--turns N]

4.5% of turns are false. The incumbent misses 22% of those and flags 0.25% of the rest. The two
detectors err independently, which gives the most disagreements to review. Reviewers are right.
"""

import argparse

import numpy as np

from training.comparisons.stats import LOOKS, Decision, Limits, Period, decide

PREVALENCE, MISSES, FALSE_ALARMS = 0.045, 0.22, 0.0025
CHALLENGERS = {
    "halves the misses": (MISSES / 2, FALSE_ALARMS),
    "equal": (MISSES, FALSE_ALARMS),
    "halves the misses, false alarms 0.3 points up": (MISSES / 2, FALSE_ALARMS + 0.003 / 0.955),
}


def promoted_after(
    misses: float, false_alarms: float, turns: int, chance: np.random.Generator
) -> int | None:
    """The number of turns reviewed before promotion, looking whenever that is allowed."""
    shares = {
        (True, True): PREVALENCE * MISSES * (1 - misses),
        (False, True): PREVALENCE * misses * (1 - MISSES),
        (True, False): (1 - PREVALENCE) * false_alarms * (1 - FALSE_ALARMS),
        (False, False): (1 - PREVALENCE) * FALSE_ALARMS * (1 - false_alarms),
    }
    kinds, counts = list(shares), chance.multinomial(turns, [*shares.values(), 0])[:-1]
    order = chance.permutation(np.repeat(range(len(kinds)), counts))[: LOOKS[-1]]
    sample = [kinds[kind] for kind in order]
    period = Period(turns, int(counts[0] + counts[2]), int(counts[1] + counts[3]))
    outcome = decide(period, [], Limits())
    while outcome.decision == Decision.REVIEW:
        outcome = decide(period, sample[: outcome.next_look], Limits())
    return outcome.looked_at if outcome.decision == Decision.PROMOTE else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--turns", type=int, nargs="+", default=[20_000, 100_000, 1_000_000])
    options = parser.parse_args()
    chance = np.random.default_rng(0)
    print("| Challenger | Turns in shadow | Promoted within 100 | Within 300 | Ever |")
    for name, rates in CHALLENGERS.items():
        for turns in options.turns:
            runs = [promoted_after(*rates, turns, chance) for _ in range(options.runs)]
            sizes = np.array([run or np.inf for run in runs])
            shares = " | ".join(f"{np.mean(sizes <= most):.1%}" for most in (100, 300, LOOKS[-1]))
            print(f"| {name} | {turns:,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
