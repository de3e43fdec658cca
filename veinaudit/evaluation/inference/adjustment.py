"""Two groups' error rates, had both met the same mix of conditions (direct standardisation)."""

from typing import NamedTuple

import numpy as np

from veinaudit.evaluation.inference.intervals import allow_undefined
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.rates import Clustered, Rate, jackknife, pair_jackknife


class Stratified(NamedTuple):
    """One group's counts."""

    by_person: Counts  # [person, stratum, point]
    total: Counts  # [stratum, point]


class Standardised(NamedTuple):
    rate: Rate  # [point]
    residuals: np.ndarray  # [person, point]: what each adds to the rate's error of estimation


def stratum_rate(cell: Stratified) -> Rate:
    """Of one group in one stratum, which is no axis of its counts."""
    errors, trials = cell.by_person.errors, cell.by_person.trials[:, 0]
    all_trials = cell.total.trials.item()
    if trials.sum() == all_trials:  # each trial is counted for one person
        return jackknife(errors, trials)
    people = int(np.count_nonzero(trials))
    return pair_jackknife(Clustered(errors, trials, cell.total.errors, all_trials, people), None)


@allow_undefined
def standardise(first: Stratified, second: Stratified) -> tuple[Standardised, Standardised]:
    """To the two groups' pooled trials, over the strata that both have."""
    shared = (first.total.trials[:, 0] > 0) & (second.total.trials[:, 0] > 0)
    pooled = first.total.plus(second.total).of(shared)
    weights = pooled.trials / pooled.trials.sum()
    return _standardised(first, shared, weights, pooled), _standardised(second, shared, weights, pooled)


def _standardised(group: Stratified, shared: np.ndarray, weights: np.ndarray, pooled: Counts) -> Standardised:
    total = group.total.of(shared)
    own = group.by_person.of(np.s_[:, shared])
    people = np.count_nonzero(own.trials.sum(axis=1))
    p = (pooled.trials * total.rate).sum(axis=0) / pooled.trials.sum()  # the weights' sum may round off 1
    pooled_p = pooled.errors.sum(axis=0) / pooled.trials.sum()
    # A thin stratum's own rate would fit its few people exactly, so they are held against both groups'.
    expected = pooled.rate * np.nan_to_num(p / pooled_p)
    leverage = own.trials / pooled.trials
    surplus = (own.errors - expected * own.trials) / np.sqrt(1 - leverage)
    residuals = (weights / total.trials * surplus).sum(axis=1)
    variance = np.square(residuals).sum(axis=0) * people / np.float64(people - 1)
    # Uneven weights leave fewer trials, in effect.
    binomial = (weights**2 * pooled.rate * (1 - pooled.rate) / total.trials).sum(axis=0)
    trials = np.fmin(pooled_p * (1 - pooled_p) / binomial, total.trials.sum())
    rate = Rate(
        errors=p * trials,
        trials=trials,
        variance=np.maximum(variance, p * (1 - p) / trials),
        pair_variance=np.zeros_like(p),
        people=np.full_like(p, people),
        meetings=np.zeros_like(p),
        borrowed=trials,
    )
    return Standardised(rate.withheld(), residuals)
