"""The serial loops over pairs. Each adds one chunk to arrays that its caller owns."""

import numpy as np
from numba import njit

# What a pair is. APART is two fingers of one person, when those are not impostors.
IMPOSTOR, GENUINE, APART = 0, 1, 2
# Columns of a tally. One column of accepted pairs for each threshold follows them.
TRIALS, MEETINGS, ACCEPTED = 0, 1, 2

kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def classify(pairs: tuple, person: np.ndarray, set_apart: bool) -> None:
    """Fill in each pair's people, and mark the impostor pairs of one person."""
    reference, probe, one, other, _, kind = pairs
    for i in range(len(kind)):
        one[i], other[i] = person[np.uint32(reference[i])], person[np.uint32(probe[i])]
        kind[i] += APART * (set_apart & (one[i] == other[i]) & (kind[i] == IMPOSTOR))


@kernel
def find_bins(scores: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    """`np.searchsorted(edges, scores)`, several times faster: a block of searches steps together."""
    for start in range(0, len(scores), 64):
        block, found = scores[start : start + 64], bins[start : start + 64]
        for i in range(len(block)):
            found[i] = 0
        size = len(edges)
        while size > 1:
            half = size // 2
            for i in range(len(block)):
                found[i] += half * (edges[np.uint32(found[i] + half - 1)] < block[i])
            size -= half
        for i in range(len(block)):
            found[i] += edges[found[i]] < block[i]


@kernel
def add_histogram(pairs: tuple, bins: np.ndarray, group: np.ndarray, both: bool, out: tuple) -> None:
    """Add to counts[group, kind, bin], and to moments[group, kind] of scores about a centre."""
    _, _, one, other, score, kind = pairs
    counts, moments, centre = out
    for i in range(len(score)):
        g = np.uint32(group[np.uint32(other[i])])
        if kind[i] != APART and (not both or group[np.uint32(one[i])] == g):
            counts[g, kind[i], np.uint32(bins[i])] += 1
            moments[g, kind[i], 0] += score[i] - centre
            moments[g, kind[i], 1] += (score[i] - centre) ** 2


@kernel
def mark_meetings(one: np.ndarray, other: np.ndarray, people: int, seen: np.ndarray, new: np.ndarray) -> None:
    """Mark the first comparison of each pair of different people. `seen` is a bit set."""
    size = 8 * len(seen)
    for i in range(len(one)):
        key = np.int64(min(one[i], other[i])) * people + max(one[i], other[i])
        if key >= size:
            key %= size
        bit = 1 << (key & 7)
        new[i] = one[i] != other[i] and seen[key >> 3] & bit == 0
        seen[key >> 3] |= bit


@kernel
def add_tally(pairs: tuple, new: np.ndarray, group: np.ndarray, thresholds: np.ndarray, out: tuple) -> None:
    """Add to own[kind, person] and to across[side, person, the other person's group].

    Side 0 is the probe and side 1 the reference. The probe's group picks the row of thresholds.
    """
    _, _, one, other, score, kind = pairs
    own, across = out
    for i in range(len(score)):
        a, b, s = np.uint32(one[i]), np.uint32(other[i]), score[i]  # unsigned indices need no wrap-around
        g, h = np.uint32(group[a]), np.uint32(group[b])
        if a == b:
            own[kind[i], a, TRIALS] += 1
            for t in range(thresholds.shape[1]):
                own[kind[i], a, ACCEPTED + t] += s > thresholds[h, t]
            continue
        across[0, b, g, TRIALS] += 1
        across[1, a, h, TRIALS] += 1
        if new[i]:
            across[0, b, g, MEETINGS] += 1
            across[1, a, h, MEETINGS] += 1
        for t in range(thresholds.shape[1]):
            accepted = s > thresholds[h, t]
            across[0, b, g, ACCEPTED + t] += accepted
            across[1, a, h, ACCEPTED + t] += accepted


@kernel
def add_searches(
    probe: np.ndarray, reference: np.ndarray, pairs: tuple, finger: np.ndarray, out: tuple
) -> None:
    """Keep each probe's best mate, its best stranger, and its best few fingers that are not mates."""
    _, _, one, other, score, kind = pairs
    mate, stranger, strangers, top, top_finger = out
    last = top.shape[1] - 1
    for i in range(len(score)):
        p, s = probe[i], score[i]
        if kind[i] == GENUINE and p != reference[i]:
            mate[p] = max(mate[p], s)
        if kind[i] != IMPOSTOR:
            continue
        if one[i] != other[i]:
            stranger[p] = max(stranger[p], s)
            strangers[p] += 1
        if s > top[p, last]:
            f, k = finger[reference[i]], 0
            while k < last and top_finger[p, k] != f:
                k += 1
            if s > top[p, k]:
                while k > 0 and top[p, k - 1] < s:
                    top[p, k], top_finger[p, k] = top[p, k - 1], top_finger[p, k - 1]
                    k -= 1
                top[p, k], top_finger[p, k] = s, f


@kernel
def _rate_and_variance(people: np.ndarray, own: np.ndarray, shared: np.ndarray) -> tuple[float, float]:
    """A group's rate and its jackknife variance. Both arrays are [errors or trials, person]."""
    errors = trials = 0.0
    for i in people:
        errors += own[0, i] + shared[0, i] / 2
        trials += own[1, i] + shared[1, i] / 2
    rate = errors / trials
    total = squares = 0.0
    for i in people:
        rest = trials - own[1, i] - shared[1, i]
        change = (errors - own[0, i] - shared[0, i]) / rest - rate if rest > 0 else 0.0
        total += change
        squares += change * change
    n = len(people)
    return rate, max(squares - total * total / n, 0.0) * (n - 1) / n


@kernel
def permutation_p(own: np.ndarray, between: np.ndarray, size: int, limit: int, seed: int) -> float:
    """Do the first `size` people differ from the rest? A two-sided p-value from relabelling them.

    `own` is [errors or trials, person]. `between` is [errors or trials, person, person], symmetric, or
    has no rows where no pair is shared. Stopping at the 20th large gap keeps the test exact
    (Besag and Clifford, 1991). The observed tail is doubled: with rare errors and unequal groups the
    other tail is far heavier, and would hide a small group that does worse.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba's generator is private to the thread)
    n = own.shape[1]
    order, shared, totals = np.arange(n), np.zeros((2, n)), np.zeros((2, n))
    for c in range(2):
        for i in range(between.shape[1]):
            for j in range(n):
                totals[c, j] += between[c, i, j]
    observed, side, large = 0.0, 1.0, 0
    for draw in range(limit + 1):
        for c in range(2 if between.shape[1] else 0):
            for j in range(n):
                shared[c, j] = 0
            for i in order[:size]:
                for j in range(n):
                    shared[c, j] += between[c, i, j]
            for j in order[size:]:
                shared[c, j] = totals[c, j] - shared[c, j]
        p1, v1 = _rate_and_variance(order[:size], own, shared)
        p2, v2 = _rate_and_variance(order[size:], own, shared)
        gap = side * (p1 - p2) / np.sqrt(v1 + v2 + 1e-8 * (p1 + p2) ** 2 + 1e-300)
        if draw == 0:
            side, observed = np.sign(gap), abs(gap) * (1 - 1e-6)  # ties count, whatever the rounding
        elif not gap < observed:
            large += 1
            if large == 20:
                return min(1.0, 2 * large / draw)
        for i in range(size):
            j = i + int(np.random.random() * (n - i))  # noqa: NPY002
            order[i], order[j] = order[j], order[i]
    return 2 * (large + 1) / (limit + 1)
