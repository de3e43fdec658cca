"""Slow, obvious twins of the matching kernels."""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from veinaudit.matching import elastic, histograms, keypoints


def miura(reference, probe, max_shift):
    rows, columns = probe.shape
    down, right = max_shift
    crop = reference[down : rows - down, right : columns - right]
    windows = sliding_window_view(probe, crop.shape).reshape(-1, *crop.shape)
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
            options = []
            for down, across in itertools.product((-1, 0, 1), repeat=2):
                if (r + down, c + across) in before:
                    total, paths = before[r + down, c + across]
                    options.append((total - cost * (abs(down) + abs(across)), paths))
            total, paths = _top(options)
            best[r, c] = (total + gain[r, c], [[*path, (r, c)] for path in paths[:50]])
    return _top(list(best.values()))


def _top(options):
    most = max(total for total, _ in options)
    return most, [path for total, paths in options if total > most - 1e-4 for path in paths]


def _strip_gains(a, b, grid, roll, slide):
    b = np.pad(b, 64)
    width = 160 // grid.strips
    stride = width // grid.taps
    gains = np.zeros((grid.strips, 2 * grid.rolls + 1, 2 * grid.slides + 1))
    for s, y, x in np.ndindex(gains.shape):
        down = roll + (y - grid.rolls) * grid.roll_step
        right = slide + (x - grid.slides) * grid.slide_step
        strip = a[:, s * width :][:, :width]
        under = b[:, 64 + s * width + right :][:, :width]
        both = strip & under[64 + down :][:64]
        overlap = both[:, stride // 2 :: stride].sum() * stride
        chance = strip.mean() * under[64:128].mean() * width * (64 - abs(down))
        gains[s, y, x] = overlap - chance
    return gains


def elastic_candidates(a, b):
    """The scores that templates a and b may get: one for each way of breaking a tie in the coarse search."""
    a, b = sorted((a, b), key=lambda template: template.ravel().tolist())
    thick_a, thick_b = elastic.unpack(a[::-1]), elastic.unpack(b[::-1])
    a, b = elastic.unpack(a), elastic.unpack(b)
    perfect = a.size * a.std() * b.std()
    if not perfect:
        return [0]
    grid = elastic.COARSE
    cost = elastic.STEP_COST * perfect
    _, paths = chain(_strip_gains(thick_a, thick_b, grid, 0, 0), cost)
    steps = (grid.roll_step, grid.slide_step)
    origin = (grid.rolls, grid.slides)
    centres = {tuple(((np.array(path[1:3]) - origin) * steps).sum(axis=0) // 2) for path in paths}
    return [chain(_strip_gains(a, b, elastic.FINE, *centre), cost)[0] / perfect for centre in centres]


def histogram_score(a, b):
    """For (32, 20, 32) histograms."""
    a, b = sorted((a, b), key=lambda counts: histograms.pack(counts).tolist())
    a, b = _excess(a), _excess(b)
    gains = np.zeros((10, 2 * histograms.ROLLS + 1, 2 * histograms.SLIDES + 1))
    for s, y, x in np.ndindex(gains.shape):
        column = 2 * s + x - histograms.SLIDES
        if 0 <= column < 19:
            rolled = np.roll(b[:, column], histograms.ROLLS - y, axis=0)
            gains[s, y, x] = np.minimum(a[::2, 2 * s], rolled[::2]).sum()
    gains -= gains.mean(axis=1, keepdims=True)
    return chain(gains / (10 * 512 * 4), histograms.STEP_COST)[0]


def _excess(counts):
    usual = counts.sum(axis=(0, 1)) / max(1, counts.any(axis=2).sum())
    return np.rint(4 * (counts - usual)).clip(0, 255)


def keypoint_score(a, b):
    """For (points, descriptors)."""
    a, b = sorted((a, b), key=lambda features: keypoints.pack(*features).view(np.int64).tolist())
    votes = []
    for (p, d), (q, e) in itertools.product(zip(*a, strict=True), zip(*b, strict=True)):
        distance = np.abs(d.astype(int) - e).sum()
        flips = np.bitwise_count(keypoints.sketch(d) ^ keypoints.sketch(e))[0]
        nearby = (abs(q - p) <= (keypoints.MAX_ROLL, keypoints.MAX_SLIDE)).all()
        if nearby and flips <= keypoints.MAX_FLIPS and distance < keypoints.MAX_DISTANCE:
            weight = (1 - distance / keypoints.MAX_DISTANCE) ** 3
            votes.append((weight, q - p, p[1]))

    def support(shift, column):
        slack = (keypoints.ROLL_SLACK, keypoints.SLIDE_SLACK)
        total = 0
        for weight, other_shift, other_column in votes:
            give = abs(other_column - column) // 32
            beyond = (abs(other_shift - shift) - give).clip(0)
            total += weight * np.prod((1 - beyond / slack).clip(0))
        return total

    best = max((support(shift, column) for _, shift, column in votes), default=0)
    return np.sqrt(best / max(1, np.sqrt(len(a[0]) * len(b[0]))))
