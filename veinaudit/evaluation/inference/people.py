"""Errors and trials by person: what shuffles and paired tests work on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Counts(NamedTuple):
    errors: np.ndarray  # [person, ..., threshold]
    trials: np.ndarray  # [person, ..., 1]

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Counts":
        return Counts(function(self.errors), function(self.trials))

    def of(self, index: Any) -> "Counts":
        """Of some people, or along any other of the first axes."""
        return Counts(self.errors[index], self.trials[index])

    def plus(self, other: "Counts", times: int = 1) -> "Counts":
        return Counts(self.errors + times * other.errors, self.trials + times * other.trials)

    def at(self, thresholds: Any) -> "Counts":
        return Counts(np.ascontiguousarray(self.errors[..., thresholds]), self.trials)

    @property
    def rate(self) -> np.ndarray:
        return self.errors / self.trials


@dataclass(frozen=True)
class PersonCounts:
    """One method's counts. They do not depend on the groups, so labels can be dealt out again.

    A person has the same row in every method of an audit, and no trials in a method that lacks them.
    """

    genuine: Counts  # false non-matches
    own_impostor: Counts  # false matches between the person's own fingers, where those are impostors
    involved: Counts  # false matches, once for each sample of theirs in the pair
    probing: Counts  # false matches with their sample as the probe
    paired: Counts | None  # [person, person], symmetric; None where there are too many people

    def at(self, thresholds: Any) -> "PersonCounts":
        """At some of the thresholds."""
        return PersonCounts(
            genuine=self.genuine.at(thresholds),
            own_impostor=self.own_impostor.at(thresholds),
            involved=self.involved.at(thresholds),
            probing=self.probing.at(thresholds),
            paired=self.paired.at(thresholds) if self.paired else None,
        )

    def order(self, codes: np.ndarray) -> np.ndarray:
        """People sorted by counts and group, so that seeded draws depend on neither names nor row order."""
        return np.lexsort([codes, *self.sort_keys()])

    def sort_keys(self) -> list[np.ndarray]:
        keys: list[np.ndarray] = []
        for counts in (self.genuine, self.involved):
            keys += [*counts.trials.T, *counts.errors.T]
        return keys
