"""The tests of every two groups of an attribute. All methods, rates and thresholds share their shuffles."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from veinaudit.comparisons.trials import ABSENT
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.counting.grouped import Grouped
from veinaudit.evaluation.counting.measure import Measured
from veinaudit.evaluation.inference import relabelling
from veinaudit.evaluation.inference.intervals import ALPHA, Interval, allow_undefined
from veinaudit.evaluation.inference.people import Counts
from veinaudit.evaluation.inference.rates import Rate, residuals
from veinaudit.evaluation.inference.ratios import (
    LogRatio,
    RatioTest,
    dependent_ratio_test,
    estimate_of,
    log_ratio,
    ratio_test,
)
from veinaudit.evaluation.inference.significance import Family

METRICS = ("fmr", "fnmr")
AT_POINT, NEAR = 0, 1  # the two depths: errors at the operating point, and near misses

MAX_SHUFFLES = 1999
MIN_SHUFFLES = 199  # where time allows fewer, Student's t takes their place
DEALT_PEOPLE = 3e7  # for one attribute: about a second, and 250 MB
PEOPLE_A_TEST = 300  # a test of fewer takes as long


class Tested(NamedTuple):
    """Each array is [method, metric, depth, pair of groups, operating point]."""

    p_value: np.ndarray
    p_adjusted: np.ndarray
    ratio: Interval
    corrected: Interval  # for the whole family: it excludes 1 just where there is an alarm
    pairwise: Interval  # corrected for the attribute's pairs of groups alone

    def at(self, index: Any) -> "Tested":
        p_value, p_adjusted, *intervals = self
        return Tested(p_value[index], p_adjusted[index], *(each.at(index) for each in intervals))

    @staticmethod
    def of_pairs(parts: Sequence["Tested"]) -> "Tested":
        p_value, p_adjusted, *intervals = (np.concatenate(each, axis=-2) for each in zip(*parts, strict=True))
        return Tested(p_value, p_adjusted, *(Interval(*each) for each in intervals))


@dataclass(frozen=True)
class Contrasts:
    attribute: str
    methods: list[str]
    labels: np.ndarray  # of the groups that are compared, the smallest first
    first: np.ndarray  # of each pair of them
    second: np.ndarray
    is_present: np.ndarray  # [method, pair]: whether the method has enough people of both
    rates: Rate  # [method, metric, depth, group, point]
    test: str
    tested: Tested

    @allow_undefined
    def pairwise(self, method: str, metric: str, labels: np.ndarray) -> Interval:
        """The ratios [group, group, point] among some of the groups."""
        found = self.tested.pairwise.at((self.methods.index(method), METRICS.index(metric), AT_POINT))
        table = np.full((3, len(self.labels), len(self.labels), found.value.shape[1]), np.nan)
        table[:, self.first, self.second] = found
        table[:, self.second, self.first] = 1 / np.array([found.value, found.high, found.low])
        place = pd.Index(self.labels).get_indexer(labels)
        return Interval(*table[:, place[:, None], place])


class _Attribute(NamedTuple):
    """One attribute, as each method has it."""

    methods: Sequence[Measured]
    grouped: list[Grouped]
    labels: np.ndarray
    sizes: np.ndarray
    places: list[np.ndarray]  # for each method, each label's place among its own groups, or ABSENT


def contrast_groups(methods: Sequence[Measured], jobs: int = 1) -> list[Contrasts]:
    """For each attribute that has two groups of enough people."""
    attributes = [_attribute(methods, place) for place in range(len(methods[0].attributes))]
    attributes = [each for each in attributes if len(each.labels) > 1]
    order = _dealing_order(methods)
    tasks = (delayed(_contrasts)(each, len(attributes), order) for each in attributes)
    return Parallel(jobs, backend="threading")(tasks)


def _attribute(methods: Sequence[Measured], place: int) -> _Attribute:
    grouped = [each.attributes[place] for each in methods]
    by_method = [pd.Series(each.grouping.sizes, each.grouping.labels) for each in grouped]
    sizes = pd.concat(by_method, axis=1).max(axis=1).sort_values(kind="stable")
    sizes = sizes[sizes >= MIN_PEOPLE]
    places = [own.index.get_indexer(sizes.index) for own in by_method]
    return _Attribute(methods, grouped, sizes.index.to_numpy(object), sizes.to_numpy(), places)


def _dealing_order(methods: Sequence[Measured]) -> np.ndarray:
    """Everybody, by their counts, so that the shuffles depend on neither names nor the order of rows."""
    by_name = sorted(methods, key=lambda measured: measured.method)
    return np.lexsort([key for measured in by_name for key in measured.swept_counts.sort_keys()])


@allow_undefined
def _contrasts(attribute: _Attribute, attributes: int, order: np.ndarray) -> Contrasts:
    first, second = np.array(list(combinations(range(len(attribute.labels)), 2))).T
    rates = Rate.stack([_rates(*each) for each in zip(attribute.grouped, attribute.places, strict=True)])
    pairs = len(first)
    work = np.maximum(attribute.sizes[first] + attribute.sizes[second], PEOPLE_A_TEST).sum()
    shuffles = int(min(MAX_SHUFFLES, DEALT_PEOPLE // work))
    grouping = attribute.grouped[0].grouping
    is_shuffled = grouping.of_people and shuffles >= MIN_SHUFFLES
    if is_shuffled:
        tests = _shuffled_tests(attribute, rates, zip(first, second, strict=True), shuffles, order)
        tested = Tested.of_pairs([_judged(*each, attributes, pairs) for each in tests])
    else:
        covariance = _covariances(attribute)[..., first, second, :] if not grouping.of_people else np.zeros(1)
        test = dependent_ratio_test(rates[..., first, :], rates[..., second, :], covariance)
        tested = _judged(test, test.null.draws, attributes, pairs)

    has_enough = np.array(
        [
            (places != ABSENT) & (grouped.grouping.sizes[places] >= MIN_PEOPLE)
            for grouped, places in zip(attribute.grouped, attribute.places, strict=True)
        ]
    )
    return Contrasts(
        attribute=grouping.attribute,
        methods=[measured.method for measured in attribute.methods],
        labels=attribute.labels,
        first=first,
        second=second,
        is_present=has_enough[:, first] & has_enough[:, second],
        rates=rates,
        test="permutation" if is_shuffled else "interval",
        tested=tested,
    )


def _rates(grouped: Grouped, places: np.ndarray) -> Rate:
    """[metric, depth, group, point]"""
    at_points, near = grouped.at_points.by_metric(), grouped.near_misses
    rates = Rate.stack([Rate.stack([at_points[metric], near[metric]]) for metric in METRICS])
    return rates[..., places, :].withheld(also=(places == ABSENT)[:, None])


def _judged(test: RatioTest, shuffled: np.ndarray, attributes: int, pairs: int) -> Tested:
    """Min-P over methods, rates and depths, and Bonferroni over the attributes and their pairs of groups."""
    p = test.p_value
    by_test = p.reshape(-1, *p.shape[-2:])
    family = Family.of(shuffled.reshape(len(shuffled), *by_test.shape), ~np.isnan(by_test))
    families = attributes * pairs
    return Tested(
        p_value=p,
        p_adjusted=np.minimum(1, families * family.adjusted(by_test)).reshape(p.shape),
        ratio=test.interval(ALPHA),
        corrected=test.interval(family.level(ALPHA / families)),
        pairwise=test.interval(ALPHA / pairs),
    )


class _Dealt(NamedTuple):
    """What a relabelling moves of one method's rate. The thresholds are [depth, point], flattened."""

    own: Counts
    paired: Counts | None  # what two people add to a group that holds both
    is_exact: bool  # whether the observed statistic is one of the relabellings'


def _dealt(measured: Measured, grouped: Grouped, metric: str) -> _Dealt:
    if (
        metric == "fmr"
        and measured.paired_counts
        and grouped.grouping.rule.both
        and grouped.tally.is_crossed()
    ):
        return _Dealt(*measured.paired_counts, is_exact=True)
    own = grouped.tally.carried(metric)
    return _Dealt(own.at(grouped.thresholds.depths), None, is_exact=metric == "fnmr")


def _shuffled_tests(
    attribute: _Attribute, rates: Rate, pairs: Iterator[tuple[int, int]], shuffles: int, order: np.ndarray
) -> Iterator[tuple[RatioTest, np.ndarray]]:
    """For each pair of groups, its test and the statistic under each shuffle."""
    by_method = zip(attribute.methods, attribute.grouped, strict=True)
    moved = [_dealt(measured, grouped, metric) for measured, grouped in by_method for metric in METRICS]
    group = _groups_of_people(attribute)
    order = order[np.argsort(group[order], kind="stable")]
    kinds = _kinds_of_people(moved)
    # Seeded by the data too, or one seed's luck would tilt every audit the same way.
    errors = np.sort(np.nan_to_num(rates.errors), axis=None)
    rng = np.random.default_rng([attribute.methods[0].settings.seed, zlib.crc32(errors.tobytes())])

    for first, second in pairs:
        people = order[np.isin(group[order], (first, second))]
        dealt = relabelling.deal(group[people] == first, kinds[people], shuffles, rng)
        one, other = rates[..., [first], :], rates[..., [second], :]
        shape = one.errors.shape
        by_deal = np.array([_relabelled(each, people, dealt) for each in moved])
        value, error = np.moveaxis(by_deal, 0, 2).reshape(2, 1 + shuffles, *shape)
        is_exact = np.reshape([each.is_exact for each in moved], (*shape[:2], 1, 1, 1))
        observed = log_ratio(estimate_of(one), estimate_of(other))
        gap = LogRatio(observed.value, np.where(is_exact, error[0], observed.error))
        shuffled = np.nan_to_num(value[1:] / error[1:])
        yield ratio_test(one, other, gap, shuffled), shuffled


def _kinds_of_people(moved: Sequence[_Dealt]) -> np.ndarray:
    """People are of one kind if they take part in the same rates."""
    takes_part = np.hstack([each.own.trials > 0 for each in moved if each.paired is None])
    return np.unique(takes_part, axis=0, return_inverse=True)[1].ravel()


def _groups_of_people(attribute: _Attribute) -> np.ndarray:
    """Each person's place among the labels, in whichever method has them."""
    group = np.full(len(attribute.grouped[0].grouping.codes), ABSENT)
    for grouped, places in zip(attribute.grouped, attribute.places, strict=True):
        for label in np.flatnonzero(places != ABSENT):
            group[grouped.grouping.members[places[label]]] = label
    return group


def _relabelled(moved: _Dealt, people: np.ndarray, dealt: np.ndarray) -> LogRatio:
    own = moved.own.of(people)
    if moved.paired is None:
        return relabelling.carried(own, dealt)
    return relabelling.recounted(moved.paired.of(np.ix_(people, people)), own, dealt)


def _covariances(attribute: _Attribute) -> np.ndarray:
    """[method, metric, depth, group, group, point], of groups that share people."""
    found = []
    for measured, grouped, places in zip(attribute.methods, attribute.grouped, attribute.places, strict=True):
        tally, depths = grouped.tally, grouped.thresholds.depths
        for metric in METRICS:
            by_person = np.zeros((len(places), len(measured.trials.subjects), len(depths)))
            for label in np.flatnonzero(places != ABSENT):
                people = grouped.grouping.person[tally.takes_part(metric, places[label])]
                np.add.at(
                    by_person[label], people, residuals(tally.clustered(metric, places[label]))[:, depths]
                )
            by_depth = by_person.reshape(*by_person.shape[:2], 2, -1)
            found.append(np.einsum("gidk,hidk->dghk", by_depth, by_depth))
    return np.reshape(found, (len(attribute.methods), len(METRICS), *found[0].shape))
