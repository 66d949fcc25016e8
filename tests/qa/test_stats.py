from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.coverage import ERRING, World, measure
from qa.stats import design
from qa.stats.agreement import krippendorff_alpha
from qa.stats.intervals import UNKNOWN, share
from qa.stats.rates import live_rates, with_more_reviews
from qa.stats.sample import PASSED, Population, Sample, Stratum
from qa.stats.sensitivity import Sensitivity
from qa.stats.thresholds import advise, threshold_steps


def sample_of(*groups):
    """Each group is: labels, their weight, whether flagged, hallucinations among them."""
    weight, flagged, false = (
        np.concatenate(column)
        for column in zip(
            *((np.full(n, float(w)), np.full(n, f), np.arange(n) < k) for n, w, f, k in groups),
            strict=True,
        )
    )
    return Sample.faultless(weight, flagged * PASSED, false)


VECTOR = sample_of((100, 1000, False, 1), (60, 250, False, 2), (40, 100, True, 37))
POPULATION = Population(Stratum(115_000, 1200), {PASSED: Stratum(4000, 100)})


def triple(rate):
    return pytest.approx((rate.estimate, rate.low, rate.high), abs=1e-6)


def test_a_worked_example():
    unflagged, flagged = VECTOR[~VECTOR.flagged], VECTOR[VECTOR.flagged]
    q = share(unflagged.weight, unflagged.hallucination, unflagged.unsure, 1200)
    r = share(flagged.weight, ~flagged.hallucination, flagged.unsure, 100)
    rates = live_rates(VECTOR, POPULATION)
    assert triple(q) == (0.013043, 0.001571, 0.056251)
    assert triple(r) == (0.075, 0.015742, 0.203865)
    assert triple(rates.prevalence) == (0.043697, 0.031794, 0.085500)
    assert triple(rates.false_negative_rate) == (0.288462, 0.046220, 0.637591)


@given(st.integers(1, 300), st.data(), st.floats(1, 1e5))
def test_equal_weights_give_clopper_pearson(labels, data, weight):
    events = data.draw(st.integers(0, labels))
    rate = share(
        np.full(labels, weight), np.arange(labels) < events, np.zeros(labels, bool), weight
    )
    assert triple(rate) == (events / labels, *binomtest(events, labels).proportion_ci())


def test_turns_that_nobody_could_judge_widen_the_interval():
    event = np.arange(100) < 8
    sure = share(np.ones(80), event[:80], np.zeros(80, bool), 1)
    unsure = share(np.ones(100), event, np.arange(100) >= 80, 1)
    assert triple(unsure) == (0.1, sure.low * (1 - 0.4 / 3), 0.8 * sure.high + 0.6 * sure.high)


def test_a_class_with_no_sample_leaves_only_the_rates_that_do_not_need_it():
    rates = live_rates(VECTOR[VECTOR.flagged], POPULATION)
    assert rates.precision.estimate == pytest.approx(0.925)
    assert rates.prevalence.estimate is None
    assert rates.prevalence.low == pytest.approx(4000 * (1 - 0.203865) / 119_000, abs=1e-6)


def test_with_no_flags_precision_is_unknown_and_nothing_is_falsely_flagged():
    rates = live_rates(VECTOR[~VECTOR.flagged], Population(POPULATION.unflagged, {}))
    assert rates.precision == UNKNOWN
    assert triple(rates.false_positive_rate) == (0, 0, 0)
    assert rates.false_negative_rate.estimate == 1


def test_more_reviews_keep_the_estimate_and_narrow_the_interval():
    now, later = (with_more_reviews(VECTOR, POPULATION, n).prevalence for n in (1, 4))
    assert later.estimate == pytest.approx(now.estimate)
    assert later.high - later.low < (now.high - now.low) / 2


def test_a_flag_on_other_words_is_a_miss_and_costs_precision():
    beside = VECTOR.flagged & (np.arange(200) < 164)
    sample = replace(VECTOR, caught=VECTOR.caught & ~beside, placed=VECTOR.flagged)
    rates, plain = live_rates(sample, POPULATION), live_rates(VECTOR, POPULATION)
    assert rates.missed.estimate == pytest.approx((1500 + 400) / 119_000)
    assert rates.precision.estimate == pytest.approx(0.825)
    assert rates.prevalence.estimate == pytest.approx(plain.prevalence.estimate)
    assert rates.false_positive_rate.estimate == pytest.approx(plain.false_positive_rate.estimate)


@pytest.mark.parametrize(("catches", "found", "times"), [(19, 10, 1), (20, 10, 2), (40, 40, 1)])
def test_finds_on_unflagged_turns_are_divided_by_the_sensitivity(catches, found, times):
    blind = replace(VECTOR, agent=np.ones(200, int), found_at_once=VECTOR.hallucination)
    population = replace(POPULATION, sensitivity={1: Sensitivity(catches, found)})
    missed, plain = live_rates(blind, population).missed, live_rates(VECTOR, POPULATION).missed
    assert missed.estimate == pytest.approx(times * plain.estimate)
    assert (missed.high > times * plain.high + 1e-9) == (catches >= 20)
    assert live_rates(VECTOR, population).missed == plain  # Imported labels are left as they are.


@given(st.sets(st.integers(0, 199), max_size=12), st.data())
def test_while_looks_wait_the_intervals_hold_whatever_they_may_find(waiting, data):
    waits = np.isin(np.arange(200), list(waiting))
    false = VECTOR.hallucination.copy()
    false[waits] = [data.draw(st.booleans()) for _ in waiting]
    now = live_rates(replace(VECTOR, waiting=waits), POPULATION)
    later = live_rates(Sample.faultless(VECTOR.weight, VECTOR.flag, false), POPULATION)
    for name, rate in vars(now).items():
        assert rate.estimate == getattr(live_rates(VECTOR, POPULATION), name).estimate
        assert rate.low - 1e-9 <= getattr(later, name).estimate <= rate.high + 1e-9


def test_erring_reviewers_leave_the_rates_unbiased_and_covered():
    random = np.random.default_rng(0)
    found = measure(World(random, turns=100_000), ERRING, 200, random)
    for name in ("missed", "false_positive_rate"):
        assert abs(found.bias(name)) < 0.1
        assert found.coverage(name) >= 0.94
    assert found.more_reviews < 0.1


def test_a_turn_equal_to_a_cut_goes_in_the_lower_band():
    flagged = np.arange(104) >= 101
    bands = design.assign_bands(flagged, np.array([*range(101), 1, 2, 3], float))
    assert np.bincount(bands).tolist() == [51, 30, 15, 5, 2, 1]
    assert set(design.assign_bands(flagged, np.full(104, np.nan))) == {0, 4}


def test_flags_get_a_fifth_of_the_size_and_bands_with_errors_get_more():
    turns = np.array([500, 300, 150, 50, 20, 20, 70])
    sizes = design.band_sizes(turns, np.array([0, 0, 1, 9, 0, 0, 0]), np.full(7, 50))
    assert (sizes * turns)[4:6].sum() == pytest.approx(0.2)
    assert (sizes * turns).sum() == pytest.approx(1)
    assert sizes[3] > sizes[2] > sizes[0]


@given(st.integers(0, 5000), st.lists(st.integers(1, 10**6), max_size=12))
def test_the_budget_is_spent_with_at_least_ten_for_each_queue(reviews, traffic):
    shares = design.split_budget(reviews, traffic, traffic)
    fewest = [min(10, turns) for turns in traffic]
    assert all(a <= n <= b for a, n, b in zip(fewest, shares, traffic, strict=True))
    assert sum(shares) == max(sum(fewest), min(reviews, sum(traffic)))


def test_the_budget_follows_traffic():
    assert design.split_budget(310, [2000, 1000, 20], [2000, 1000, 20]) == [200, 100, 10]


def test_alpha_on_krippendorffs_binary_example():
    first, second = "0100000010", "1110010000"
    turns = [(a == "1", b == "1") for a, b in zip(first, second, strict=True)]
    assert krippendorff_alpha(turns) == pytest.approx(0.095, abs=5e-4)
    assert krippendorff_alpha([(False, False), (True,)]) is None


def test_the_advised_threshold_rarely_breaks_its_ceiling():
    random, ceiling = np.random.default_rng(0), 0.003
    false = random.random(200_000) < 0.045
    severity = np.where(false, random.beta(6, 2, len(false)), random.beta(1, 4, len(false)))
    flagged = severity >= 0.7
    flags, others = np.flatnonzero(flagged), np.flatnonzero(~flagged)
    strata = Stratum(len(others), len(others) / 1600), Stratum(len(flags), len(flags) / 400)
    broken = []
    for _ in range(40):
        at = np.concatenate([random.choice(others, 1600), random.choice(flags, 400)])
        weights = np.where(flagged[at], strata[1].heaviest, strata[0].heaviest)
        sample = Sample.faultless(weights, flagged[at] * PASSED, false[at])
        population = Population(strata[0], {PASSED: strata[1]})
        steps = threshold_steps(sample, population, severity[at], live=True)
        threshold = advise(steps, ceiling).threshold
        assert threshold < 0.9
        broken.append((severity[~false] >= threshold).mean() > ceiling)
    assert np.mean(broken) <= 0.05
    assert advise(steps, 1e-6) is None
