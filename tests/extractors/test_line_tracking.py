import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractors.line_tracking import STEPS, _walk, line_tracking

ROWS, COLUMNS = np.mgrid[:90, :140]
NOISE = np.random.default_rng(0).normal(0, 0.003, ROWS.shape)


def slow_visits(image, inside, starts, states, min_depth):
    """The walks on rows and columns, with a profile that reaches one step to either side."""
    visits = np.zeros(image.shape)
    for start, state in zip(starts, states.tolist(), strict=True):
        down, right = (1 if state & bit else -1 for bit in (1, 2))
        path = [divmod(start, image.shape[1])]
        while True:
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            chance, depths = state / 2**64, {}
            for dr, dc in STEPS:
                r, c = path[-1][0] + dr, path[-1][1] + dc
                allowed = dc == right if chance < 0.5 else dr == down if chance < 0.75 else True
                if allowed and inside[r, c] and (r, c) not in path:
                    depths[r, c] = image[r + dc, c - dr] + image[r - dc, c + dr] - 2 * image[r, c]
            if max(depths.values(), default=min_depth) <= min_depth:
                break
            visits[path[-1]] += 1
            path.append(max(depths, key=depths.get))
    return visits


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(1, 9), st.sampled_from([-np.inf, 0.0]))
def test_kernel_equals_its_slow_twin(seed, rows, columns, min_depth):
    rng = np.random.default_rng(seed)
    inside = np.pad(rng.random((rows, columns)) < 0.9, 2)
    inside[2, 2] = True
    image = rng.integers(0, 3, inside.shape).astype(np.float32)
    starts, states = rng.choice(np.flatnonzero(inside), 5), rng.integers(1, 2**63, 5, np.uint64)
    strides = np.array([columns + 4, 1])
    found = _walk(
        image.ravel(),
        inside.ravel(),
        starts,
        states,
        STEPS @ strides,
        STEPS[:, ::-1] * (1, -1) @ strides,
        min_depth,
    )
    assert np.array_equal(found.reshape(image.shape), slow_visits(image, inside, starts, states, min_depth))


@pytest.mark.parametrize(
    "distance", [ROWS - 45, COLUMNS - 70, (ROWS - COLUMNS + 25) / 1.4, (ROWS + COLUMNS - 115) / 1.4]
)
def test_finds_a_valley_in_any_direction(distance):
    image = 0.6 - 0.1 * np.exp(-(distance**2) / 8) + NOISE
    near, far = np.abs(distance[15:-15, 15:-15]) < 1, np.abs(distance[15:-15, 15:-15]) > 8
    for options in ({}, {"walks": 500, "min_depth": -np.inf}):
        veins = line_tracking(image, image > 0, **options)[15:-15, 15:-15]
        assert veins[near].mean() > 0.95 and veins[far].mean() < 0.5


def test_is_seeded_and_stays_in_the_mask():
    mask = np.abs(ROWS - 45) < 20
    first, again, other = (line_tracking(NOISE, mask, 300, seed=seed, closing=1) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert not first[~mask].any()


def test_nowhere_to_walk():
    lone = (ROWS == 45) & (COLUMNS == 70)
    for image, mask in ((NOISE, ROWS < 0), (NOISE, lone), (NOISE[:9], ROWS[:9] >= 0)):
        assert np.array_equal(line_tracking(image, mask), np.zeros_like(mask))
