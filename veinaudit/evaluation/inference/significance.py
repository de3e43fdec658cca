"""From a statistic and its shuffled values to p-values and critical values, and their correction."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from veinaudit.evaluation.inference.intervals import allow_undefined

TIE = 1e-4  # statistics this close are equal, whatever the rounding
WHOLE = 1e-9  # keeps a whole number whole under `ceil`


class Null(NamedTuple):
    """What chance gives a studentised statistic. Beyond the shuffles, or with none, it has Student's tail."""

    draws: np.ndarray  # [shuffle, ...], ascending
    freedom: np.ndarray

    def mirrored(self) -> "Null":
        return Null(-self.draws[::-1], self.freedom)

    def p_value(self, z: np.ndarray) -> np.ndarray:
        """Twice the nearer tail. With rare errors the other is far heavier, and would hide a small group."""
        return np.minimum(1, 2 * np.minimum(self._tail(z), self.mirrored()._tail(-z)))

    def critical(self, alpha: Any) -> np.ndarray:
        """The value above which the p-value is under `alpha`."""
        shuffles = len(self.draws)
        if not shuffles:
            return -stdtrit(self.freedom, alpha / 2)
        allowed = np.broadcast_to(alpha / 2 * (shuffles + 1), self.draws.shape[1:])
        from_top = np.ceil(allowed - 1 - WHOLE).astype(int)
        ranked = np.take_along_axis(self.draws, shuffles - np.maximum(from_top, 1)[None], axis=0)[0] + TIE
        scale, last_tail = self._last()
        beyond = -scale * stdtrit(self.freedom, np.minimum(allowed, 1) * last_tail)
        return np.where(from_top > 0, ranked, beyond)

    @allow_undefined
    def _tail(self, z: np.ndarray) -> np.ndarray:
        shuffles = len(self.draws)
        if not shuffles:
            return stdtr(self.freedom, -z)
        as_extreme = np.count_nonzero(self.draws >= z - TIE, axis=0)
        scale, last_tail = self._last()
        decay = np.minimum(1, stdtr(self.freedom, -z / scale) / last_tail)
        return (1 + as_extreme) / (shuffles + 1) * decay

    def _last(self) -> tuple[np.ndarray, np.ndarray]:
        """Student's distribution, stretched if the shuffles reach further, and its tail at the last one."""
        last = self.draws[-1] + TIE
        expected = -stdtrit(self.freedom, 1 / (len(self.draws) + 1))
        scale = np.maximum(last / expected, 1)
        return scale, stdtr(self.freedom, -last / scale)


class Family(NamedTuple):
    """Tests that shared their shuffles, corrected by Westfall and Young's min-P (1993).

    Where the shuffles cannot resolve a p-value, Bonferroni's correction takes over.
    """

    tests: np.ndarray  # how many could be run
    least_p: np.ndarray  # [shuffle, ...], ascending: each shuffle's smallest p-value over the tests

    @staticmethod
    def of(shuffled: np.ndarray, tested: np.ndarray) -> "Family":
        """From statistics [shuffle, test, ...], of which `tested` [test, ...] marks those that count."""
        least = np.ones((len(shuffled), *tested.shape[1:]))
        for test, *rest in np.argwhere(tested) if len(shuffled) else ():
            p = _own_p_values(shuffled[:, test, *rest])
            least[:, *rest] = np.minimum(least[:, *rest], p)
        return Family(np.maximum(tested.sum(axis=0), 1), np.sort(least, axis=0))

    def adjusted(self, p: np.ndarray) -> np.ndarray:
        """For p-values [test, ...]."""
        shuffles = len(self.least_p)
        resolved = np.maximum(p, 2 / (shuffles + 1)) * (1 + WHOLE)
        as_small = np.count_nonzero(self.least_p[:, None] <= resolved, axis=0)
        min_p = (1 + as_small) / (shuffles + 1)
        return np.maximum(p, np.minimum(min_p, self.tests * p))

    def level(self, alpha: float) -> np.ndarray:
        """The p-value under which the adjusted one is under `alpha`."""
        shuffles = len(self.least_p)
        allowed = int(np.ceil(alpha * (shuffles + 1) - 1 - WHOLE))
        bonferroni = alpha / self.tests
        if allowed < 1:
            return bonferroni
        least = self.least_p[allowed - 1]
        is_resolved = least > 2 / (shuffles + 1)
        return np.where(is_resolved, np.clip(least, bonferroni, alpha), bonferroni)


def _own_p_values(draws: np.ndarray) -> np.ndarray:
    """Each shuffle's p-value, had it been observed."""
    order = np.argsort(draws)
    ranked = draws[order]
    up_to = np.searchsorted(ranked, ranked + TIE, "right")
    from_on = len(draws) - np.searchsorted(ranked, ranked - TIE)
    p = np.empty(len(draws))
    p[order] = 2 * np.minimum(up_to, from_on) / (len(draws) + 1)
    return p


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values. A test that could not be run (NaN) is not part of the family."""
    tests = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:tests]
    stepped = np.maximum.accumulate(p[order] * np.arange(tests, 0, -1))
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, stepped)
    return adjusted
