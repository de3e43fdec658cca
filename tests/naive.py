"""Slow, obvious twins of the matching kernels."""

import itertools

import numpy as np

from veinaudit.matching import elastic, histograms, keypoints


def miura(reference, probe, max_shift):
    (rows, columns), (down, right) = probe.shape, max_shift
    crop = reference[down : rows - down, right : columns - right]
    windows = [
        probe[r:, c:][: len(crop), : crop.shape[1]] for r in range(2 * down + 1) for c in range(2 * right + 1)
    ]
    window = max(windows, key=lambda window: (window & crop).sum())
    return (window & crop).sum() / max(1, crop.sum() + window.sum())


def chain(gains, cost):
    """The best total, and every path that reaches it, for gains[strip][roll, slide]."""
    cells = list(np.ndindex(gains[0].shape))
    best = {cell: (gains[0][cell], [[cell]]) for cell in cells}
    for gain in gains[1:]:
        before = best
        best = {}
        for r, c in cells:
            steps = [(d, a) for d, a in itertools.product((-1, 0, 1), repeat=2) if (r + d, c + a) in before]
            total, paths = _top(
                [
                    (before[r + d, c + a][0] - cost * (abs(d) + abs(a)), before[r + d, c + a][1])
                    for d, a in steps
                ]
            )
            best[r, c] = (total + gain[r, c], [[*path, (r, c)] for path in paths[:50]])
    return _top(list(best.values()))


def _top(options):
    most = max(total for total, _ in options)
    return most, [path for total, paths in options if total > most - 1e-4 for path in paths]


def _strip_gains(a, b, grid, roll, slide):
    width, b = 160 // grid.strips, np.pad(b, 64)
    stride = width // grid.taps
    gains = np.zeros((grid.strips, 2 * grid.rolls + 1, 2 * grid.slides + 1))
    for s, y, x in np.ndindex(gains.shape):
        down, right = roll + (y - grid.rolls) * grid.roll_step, slide + (x - grid.slides) * grid.slide_step
        strip, under = a[:, s * width :][:, :width], b[:, 64 + s * width + right :][:, :width]
        overlap = (strip & under[64 + down :][:64])[:, stride // 2 :: stride].sum() * stride
        gains[s, y, x] = overlap - strip.mean() * under[64:128].mean() * width * (64 - abs(down))
    return gains


def elastic_candidates(a, b):
    """The scores that templates a and b may get: one for each way of breaking a tie in the coarse search."""
    a, b = sorted((a, b), key=lambda template: template.ravel().tolist())
    (thick_a, a), (thick_b, b) = ((elastic.unpack(t[::-1]), elastic.unpack(t)) for t in (a, b))
    perfect = a.size * a.std() * b.std()
    if not perfect:
        return [0]
    grid, cost = elastic.COARSE, elastic.STEP_COST * perfect
    _, paths = chain(_strip_gains(thick_a, thick_b, grid, 0, 0), cost)
    steps, origin = (grid.roll_step, grid.slide_step), (grid.rolls, grid.slides)
    centres = {tuple(((np.array(path[1:3]) - origin) * steps).sum(axis=0) // 2) for path in paths}
    return [chain(_strip_gains(a, b, elastic.FINE, *centre), cost)[0] / perfect for centre in centres]


def histogram_score(a, b):
    """For (32, 20, 32) histograms."""
    a, b = sorted((a, b), key=lambda counts: histograms.pack(counts).tolist())
    a, b = (np.rint(4 * (h - h.sum(axis=(0, 1)) / max(1, h.any(axis=2).sum()))).clip(0, 255) for h in (a, b))
    gains = np.zeros((10, 2 * histograms.ROLLS + 1, 2 * histograms.SLIDES + 1))
    for s, y, x in np.ndindex(gains.shape):
        if 0 <= (column := 2 * s + x - histograms.SLIDES) < 19:
            gains[s, y, x] = np.minimum(
                a[::2, 2 * s], np.roll(b[:, column], histograms.ROLLS - y, axis=0)[::2]
            ).sum()
    return chain((gains - gains.mean(axis=1, keepdims=True)) / (10 * 512 * 4), histograms.STEP_COST)[0]


def keypoint_score(a, b):
    """For (points, descriptors)."""
    a, b = sorted((a, b), key=lambda features: keypoints.pack(*features).view(np.int64).tolist())
    votes = []
    for (p, d), (q, e) in itertools.product(zip(*a, strict=True), zip(*b, strict=True)):
        distance = np.abs(d.astype(int) - e).sum()
        if (
            np.bitwise_count(keypoints.sketch(d) ^ keypoints.sketch(e))[0] <= keypoints.MAX_FLIPS
            and distance < keypoints.MAX_DISTANCE
            and (abs(q - p) <= (keypoints.MAX_ROLL, keypoints.MAX_SLIDE)).all()
        ):
            votes.append(((1 - distance / keypoints.MAX_DISTANCE) ** 3, q - p, p[1]))

    def support(shift, column):
        slack = (keypoints.ROLL_SLACK, keypoints.SLIDE_SLACK)
        off = [(abs(other - shift) - abs(place - column) // 32).clip(0) for _, other, place in votes]
        return sum(
            vote[0] * np.prod((1 - each / slack).clip(0)) for vote, each in zip(votes, off, strict=True)
        )

    best = max((support(shift, column) for _, shift, column in votes), default=0)
    return np.sqrt(best / max(1, np.sqrt(len(a[0]) * len(b[0]))))
