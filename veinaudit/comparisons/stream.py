"""Passes over the trials, a chunk of classified pairs at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from veinaudit.comparisons.pairs import Chunk, Pairs, classify, join
from veinaudit.comparisons.trials import Trials
from veinaudit.errors import InputError

KEPT = 1 << 22  # up to this many pairs, about 100 MB, stay in memory between passes


class Step(NamedTuple):
    scored: Pairs
    unscored: Pairs
    rows: np.ndarray  # each scored pair's place in the trials' `pair_columns`, if they have any


class Stream:
    """Each iteration is one pass over all the pairs, after any `change` to them."""

    def __init__(
        self, trials: Trials, same_person_impostors: bool, change: Callable[[Pairs], Pairs] | None = None
    ) -> None:
        self.trials = trials
        self.change = change
        self.same_person_impostors = same_person_impostors
        self.kept: Step | None = None
        if trials.size <= KEPT and (steps := list(self)):
            scored = join([step.scored for step in steps])
            unscored = join([step.unscored for step in steps])
            self.kept = Step(scored, unscored, np.concatenate([step.rows for step in steps]))

    def __iter__(self) -> Iterator[Step]:
        if self.kept:
            return iter([self.kept])
        return self._read()

    def _read(self) -> Iterator[Step]:
        has_rows = len(self.trials.pair_columns.columns) and not self.change
        start = 0
        for chunk in self.trials.read():
            scored, unscored = self._split(chunk)
            rows = start + np.flatnonzero(~np.isnan(chunk.score)) if has_rows else np.empty(0, int)
            start += len(chunk.score)
            yield Step(scored, unscored, rows)

    def _split(self, chunk: Chunk) -> tuple[Pairs, Pairs]:
        # One type and layout for each array, so that numba compiles each kernel once.
        score = np.require(chunk.score, float, ["C", "W"])
        same_finger = np.require(chunk.same_finger, bool, ["C", "W"])
        similarity = self.trials.as_given(score)  # negation is its own inverse
        pairs = classify(
            chunk.reference,
            chunk.probe,
            similarity,
            same_finger,
            self.trials.person,
            self.same_person_impostors,
        )
        if self.change:
            pairs = self.change(pairs)
        finite = np.isfinite(pairs.score)
        if finite.all():
            return pairs, pairs.take(np.empty(0, int))
        if np.isinf(score).any():
            raise InputError(
                "Some scores are infinite. Give them a finite value, or leave them empty (NaN) to count "
                "them as failed comparisons."
            )
        return pairs.take(finite), pairs.take(~finite)
