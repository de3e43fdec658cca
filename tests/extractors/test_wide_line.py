import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from extractors.wide_line import wide_line


def slow_wide_line(levels, radius, threshold, max_count):
    veins = np.zeros(levels.shape, bool)
    disc = [
        (r, c)
        for r in range(-radius, radius + 1)
        for c in range(-radius, radius + 1)
        if r * r + c * c <= radius**2
    ]
    for centre in np.ndindex(levels.shape):
        around = np.clip(np.add(centre, disc), 0, np.subtract(levels.shape, 1))
        veins[centre] = sum(levels[r, c] - levels[centre] <= threshold for r, c in around) <= max_count
    return veins


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4)),
    st.integers(0, 250),
    st.integers(1, 3),
    st.integers(0, 2),
)
def test_equals_its_slow_twin_on_ties(levels, base, radius, threshold):
    found = wide_line((levels + base) / 255, levels > 0, radius, threshold / 255, 2 * radius**2)
    assert np.array_equal(found, slow_wide_line(levels, radius, threshold, 2 * radius**2) & (levels > 0))


def test_finds_a_dark_line():
    image = np.full((30, 40), 0.6)
    image[14:17] = 0.5
    assert np.array_equal(wide_line(image, image > 0), image < 0.6)


def test_matlab_reference(real_data):
    reference = np.load(real_data / "reference/wide_line.npz")
    veins = wide_line(reference["image"] / 255, reference["mask"], 5, 1 / 255, 41)
    assert np.array_equal(veins[5:-5, 5:-5], reference["veins"][5:-5, 5:-5])
