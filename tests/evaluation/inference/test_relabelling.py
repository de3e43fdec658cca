"""The shuffled test of two groups, against every relabelling of a few people."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from oracle import intervals, ratios
from oracle.audit import methods_of
from oracle.cases import Case, make_study
from oracle.cells import published_row
from oracle.product import run_audit
from pytest import approx
from scipy.stats import binom

from veinaudit.evaluation.inference import ratios as tested_ratios
from veinaudit.evaluation.inference import relabelling
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.significance import Null

TIE = 1e-4  # values of z this close are equal
SETTINGS = {"operating_points": ("eer",)}
PEOPLE = {"people": 12, "fingers": 2, "samples": 2, "ragged": True, "separation": 1.5, "bias": 0.3}
# With the rule by which the FMR is shuffled.
CASES = {
    "crossed": (Case(**PEOPLE, settings=SETTINGS), "recounted"),
    "own fingers": (Case(seed=1, **PEOPLE, settings=SETTINGS | {"same_person_impostors": True}), "recounted"),
    "too many people": (Case(seed=2, streamed=True, **PEOPLE, settings=SETTINGS), "carried"),
    "paired within groups": (Case("list within groups", seed=5, **PEOPLE, settings=SETTINGS), "carried"),
    "by probe": (Case(seed=4, **PEOPLE, settings=SETTINGS | {"impostor_group": "probe"}), "carried"),
}


def carried(counts):
    """A group's rate, variance and trials, from its members' own errors and trials."""
    errors, trials = map(sum, zip(*counts, strict=True))
    squares = sum((x - errors / trials * t) ** 2 for x, t in counts)
    return errors / trials, len(counts) / (len(counts) - 1) * squares / trials**2, trials


def recounted(counted, members):
    """The same, from the pairs within the group."""
    errors, trials, own_errors, own_trials = 0, 0, Counter(), Counter()
    for (one, other, wrong), count in counted.items():
        if one in members and other in members:
            errors += wrong * count
            trials += count
            for person in {one, other}:
                own_errors[person] += wrong * count
                own_trials[person] += count
    squares = sum(((own_errors[i] - errors / trials * t) / (trials - t)) ** 2 for i, t in own_trials.items())
    return errors / trials, (len(own_trials) - 1) / len(own_trials) * squares, trials


def log_ratio(first, second):
    added = 0.5 / (first[2] + second[2])
    variance = sum((v + 0.25 / trials**2) / (p + added) ** 2 for p, v, trials in (first, second))
    return math.log((first[0] + added) / (second[0] + added)), math.sqrt(variance)


def estimator(method, groups, metric, rule, threshold):
    """A function from a group's members to its rate, variance and trials."""
    if metric == "fmr" and rule == "recounted":
        counted = Counter(intervals.outcomes(method.everybody.impostor, threshold))
        return lambda members: recounted(counted, members)
    own = {}
    for group in groups:
        for pair in intervals.pairs_for(group, metric):
            for person in [pair.other] if group.by_probe else {pair.one, pair.other}:
                errors, trials = own.get(person, (0, 0))
                own[person] = errors + intervals.is_error(pair, threshold), trials + 1
    return lambda members: carried([own[person] for person in members if person in own])


def every_deal(in_first, kinds, *_):
    """In the place of random shuffles: the observed groups, and then each other relabelling once."""
    choices = [
        combinations(np.flatnonzero(kinds == kind), in_first[kinds == kind].sum())
        for kind in np.unique(kinds)
    ]
    deals = [np.isin(np.arange(len(kinds)), sum(chosen, ())) for chosen in product(*choices)]
    return np.array([in_first, *(deal for deal in deals if (deal != in_first).any())], float)


def relabellings(method, groups):
    """The first group's members each time, the observed ones first. People keep to the rates they are in."""
    genuine = {pair.one for pair in method.everybody.genuine}
    first = groups[0].members
    every = map(set, combinations(sorted(method.subjects), len(first)))
    return [first, *(each for each in every if each != first and len(each & genuine) == len(first & genuine))]


@cache
def both_ways(name):
    """The audit's rows, and for each rate and depth its estimates, L, SE and every relabelling's z."""
    case, rule = CASES[name]
    study = make_study(case)
    [method] = methods_of(study)
    groups = sorted(method.attributes["gender"], key=lambda group: len(group.members))
    dealt = relabellings(method, groups)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(relabelling, "deal", every_deal)
        rows = run_audit(study, shuffles=len(dealt) - 1).tables["differentials"]
    tests = {}
    for metric, prefix in product(("fmr", "fnmr"), ("", "near_miss_")):
        threshold = method.thresholds["eer"]
        pair = [intervals.group_estimate(group, metric, threshold) for group in groups]
        if prefix:
            threshold = intervals.looser_threshold(method.everybody, metric, threshold)
            pair = [intervals.plain_estimate(group, metric, threshold) for group in groups]
            pair = [intervals.borrow(rate, rate.lower_size) for rate in pair]
        estimate = estimator(method, groups, metric, rule, threshold)
        observed, *others = [log_ratio(estimate(first), estimate(method.subjects - first)) for first in dealt]
        if metric == "fmr" and rule == "carried":
            observed = ratios.log_ratio(*pair)
        tests[metric, prefix] = pair, *observed, np.array([value / error for value, error in others])
    return rows, tests


def shuffled_p(z, others):
    as_extreme = min((others >= z - TIE).sum(), (others <= z + TIE).sum())
    assert as_extreme, "beyond the last shuffle, which has tests of its own"
    return min(1, 2 * (1 + as_extreme) / (len(others) + 1))


def shuffled_limits(value, error, others):
    """The last z at which the p-value is still 0.05 or more, on either side."""
    ranked = sorted(others)
    place = next(i for i in range(len(ranked)) if 2 * (1 + i + 1) / (len(ranked) + 1) >= 0.05)
    return math.exp(value - (ranked[-1 - place] + TIE) * error), math.exp(
        value - (ranked[place] - TIE) * error
    )


@pytest.mark.parametrize("name", CASES)
def test_p_values_and_limits_equal_those_of_full_enumeration(name):
    rows, tests = both_ways(name)
    for (metric, prefix), (pair, value, error, others) in tests.items():
        row = published_row(rows, metric=metric)
        expected = ratios.outer(shuffled_limits(value, error, others), ratios.few_errors_limits(*pair, 0.05))
        assert (row[f"{prefix}low"], row[f"{prefix}high"]) == approx(expected)
        if not prefix:
            assert row["p_value"] == approx(
                max(shuffled_p(value / error, others), ratios.few_errors_p(*pair))
            )


@pytest.mark.parametrize("name", CASES)
def test_the_shuffles_alone_give_the_p_values_limits_and_min_p_of_full_enumeration(name, monkeypatch):
    """The test for few errors is often the more cautious, and would then hide them."""
    monkeypatch.setattr(tested_ratios._Share, "p_value", 0)
    monkeypatch.setattr(tested_ratios._Share, "limit", lambda *_: np.inf)
    rows, tests = both_ways.__wrapped__(name)
    own_p = [
        [2 * min((others >= z - TIE).sum(), (others <= z + TIE).sum()) / (len(others) + 1) for z in others]
        for *_, others in tests.values()
    ]
    least = np.min(own_p, axis=0)
    for (metric, prefix), (_, value, error, others) in tests.items():
        row = published_row(rows, metric=metric)
        assert (row[f"{prefix}low"], row[f"{prefix}high"]) == approx(shuffled_limits(value, error, others))
        p = shuffled_p(value / error, others)
        min_p = (1 + (least <= p).sum()) / (len(others) + 1)
        assert row[f"{prefix}p_adjusted"] == approx(max(p, min(min_p, 4 * p)))
        if not prefix:
            assert row["p_value"] == approx(p)


def test_deals_are_even_over_the_relabellings_that_keep_people_to_their_kind():
    in_first, kinds = np.array([1, 0, 0, 1, 1, 0, 0], bool), np.array([0, 1, 0, 1, 0, 0, 1])
    observed, *dealt = relabelling.deal(in_first, kinds, 9000, np.random.default_rng(0))
    counts = Counter(map(tuple, dealt))
    assert (observed == in_first).all()
    assert set(counts) == set(map(tuple, every_deal(in_first, kinds))) and len(counts) == 6 * 3
    assert all(abs(count - 500) < 4 * math.sqrt(500) for count in counts.values())


@pytest.mark.parametrize("sizes", [(3, 30), (12, 18), (40, 60)])
def test_the_shuffled_test_keeps_its_level_when_a_few_people_cause_most_errors(sizes):
    rng = np.random.default_rng(0)
    people, runs = sum(sizes), 300
    trials, nothing = 200 * (1 - np.eye(people))[..., None], Counts(*np.zeros((2, people, 1)))
    p_values = []
    for _ in range(runs):
        proneness = rng.gamma(4, 0.25, people) * np.where(rng.random(people) < 0.02, 50, 1)
        errors = np.triu(rng.binomial(200, np.minimum(1, 0.002 * np.outer(proneness, proneness))), 1)
        dealt = relabelling.deal(np.arange(people) < sizes[0], np.zeros(people), 199, rng)
        z = relabelling.recounted(Counts((errors + errors.T)[..., None], trials), nothing, dealt).z[:, 0]
        p_values.append(Null(np.sort(z[1:]), sizes[0] - 1).p_value(z[0]))
    # The test is exact, so its false alarms are binomial.
    assert 0 < np.sum(np.array(p_values) < 0.05) <= binom.ppf(0.99, runs, 0.05)
