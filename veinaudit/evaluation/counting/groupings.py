"""One attribute's groups among one method's people, and the pairs as those groups count them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from veinaudit.comparisons.pairs import GroupRule, Pairs
from veinaudit.comparisons.trials import ABSENT, Trials
from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import ALL, OVERALL, Cohort
from veinaudit.evaluation.inference.rates import Rate


@dataclass(frozen=True)
class Grouping:
    attribute: str
    labels: np.ndarray  # of the groups
    codes: np.ndarray  # each member's group, or ABSENT if they take no part
    rule: GroupRule
    member: np.ndarray  # of each sample, or ABSENT
    # Each member's person, unless the members are the people. A person is one in each group of their samples.
    owners: np.ndarray | None = None
    hides_own_pairs: bool = False

    @property
    def of_people(self) -> bool:
        return self.owners is None

    @property
    def person(self) -> np.ndarray:
        """Of each member."""
        return np.arange(len(self.codes)) if self.owners is None else self.owners

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes != ABSENT], minlength=len(self.labels))

    @cached_property
    def members(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.codes == group) for group in range(len(self.labels))]

    @property
    def shown(self) -> np.ndarray:
        """The groups whose counts may be published."""
        return (self.sizes >= MIN_PEOPLE) | (self.attribute == OVERALL)

    def publishable(self, rate: Rate) -> Rate:
        """Overall rates are always given, but a group's only if enough people are in them."""
        return (
            rate if self.attribute == OVERALL else rate.withheld(self.hides_own_pairs & (rate.meetings == 0))
        )


def everybody(trials: Trials) -> Grouping:
    """All who take part as one group, in which each pair counts once."""
    codes = np.where(trials.takes_part, 0, ABSENT).astype(np.int32)
    return Grouping(OVERALL, np.array([ALL], object), codes, GroupRule(True, trials.direction), trials.person)


def by_attribute(labels: pd.DataFrame, trials: Trials, both: bool) -> list[Grouping]:
    """A grouping for each column of `labels`, whose rows follow `trials.subjects`."""
    rule = GroupRule(both, trials.direction)
    groupings = []
    for attribute, column in labels.items():
        groups = column[trials.takes_part].cat.remove_unused_categories().cat
        codes = np.full(len(labels), ABSENT, np.int32)
        codes[trials.takes_part] = groups.codes
        groupings.append(Grouping(attribute, groups.categories.to_numpy(object), codes, rule, trials.person))
    return groupings


def by_sample_attribute(cohort: Cohort, trials: Trials, both: bool) -> list[Grouping]:
    """A grouping for each attribute that varies within a person."""
    rule = GroupRule(both, trials.direction)
    active = trials.person != ABSENT
    groupings = []
    for attribute, column in cohort.sample_labels.items():
        groups = column[active].cat.remove_unused_categories().cat
        members, member_of_active = np.unique(
            [trials.person[active], groups.codes], axis=1, return_inverse=True
        )
        member = np.full(len(active), ABSENT, np.int32)
        member[active] = member_of_active.ravel()
        labels = groups.categories.to_numpy(object)
        groupings.append(
            Grouping(
                attribute,
                labels,
                members[1].astype(np.int32),
                rule,
                member,
                members[0],
                attribute in cohort.without_own_pairs,
            )
        )
    return groupings


class CountsByGroup(Protocol):
    grouping: Grouping


Counter = TypeVar("Counter", bound=CountsByGroup)


def views(pairs: Pairs, counters: Sequence[Counter]) -> Iterator[tuple[Pairs, list[Counter]]]:
    """The pairs as each rule counts them, with the counters that go by that rule."""
    for rule, alike in groupby(counters, key=lambda counter: counter.grouping.rule):
        yield rule.view(pairs), list(alike)
