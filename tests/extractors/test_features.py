import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import local_binary_pattern

import extractors
from extractors.lbp import UNIFORM, lbp_codes

EVERYWHERE = np.ones((64, 160), bool)
CURVATURES = [extractors.maximum_curvature, extractors.principal_curvature]


def test_maximum_curvature_reference(real_data):
    reference = np.load(real_data / "reference/maximum_curvature.npz")
    veins = extractors.maximum_curvature(reference["image"] / 255, reference["mask"], sigma=3)
    assert (veins != reference["veins"]).sum() <= 30


@pytest.mark.parametrize("extract", CURVATURES)
def test_curvature_finds_a_dark_line_inside_the_mask(extract):
    rng = np.random.default_rng(0)
    image = 0.6 - 0.3 * np.exp(-(((np.arange(64) - 20) / 3) ** 2))[:, None] + rng.normal(0, 0.01, (64, 160))
    mask = EVERYWHERE & (np.arange(160) < 100)
    veins = extract(image, mask)
    assert veins[19:22, 5:95].any(axis=0).mean() > 0.9
    assert not veins[~mask].any()


@pytest.mark.parametrize("extract", CURVATURES)
@given(rows=st.integers(2, 9), columns=st.integers(2, 9))
def test_curvature_takes_small_images_and_empty_masks(extract, rows, columns):
    image = np.random.default_rng(0).random((rows, columns))
    assert extract(image, image >= 0).shape == image.shape
    assert not extract(image, image < 0).any()


def test_lbp_agrees_with_scikit_image_on_which_patterns_are_uniform():
    rows, columns = np.mgrid[:64, :160]
    image = np.float32(np.sin(rows / 5) * np.cos(columns / 7) + 0.3 * np.sin((rows + columns) / 3))
    codes = lbp_codes(image, (3, 3))
    ours = np.where(np.isin(codes, UNIFORM), np.bitwise_count(codes), 7)
    theirs = local_binary_pattern(np.int32(image.T * 1e6), 6, 3, "uniform").T
    assert (ours == theirs)[4:-4, 4:-4].mean() > 0.98


def test_lbp_counts_only_the_mask_and_ignores_exposure():
    image = np.random.default_rng(0).random((64, 160))
    counts = extractors.lbp(image, EVERYWHERE & (np.arange(160) < 80))
    assert counts.shape == (32, 20, 32)
    assert counts[:, :10].any()
    assert not counts[:, 10:19].any()
    assert np.array_equal(extractors.lbp(image, EVERYWHERE), extractors.lbp(image / 2, EVERYWHERE))


def test_sift_finds_a_spot_and_nothing_on_a_flat_image():
    rows, columns = np.mgrid[:64, :160]
    points, descriptors = extractors.sift(
        0.6 - 0.4 * np.exp(-((rows - 30) ** 2 + (columns - 100) ** 2) / 20), EVERYWHERE
    )
    assert np.abs(points - (30, 100)).sum(axis=1).min() <= 2
    assert np.linalg.norm(descriptors, axis=1) == pytest.approx(512, rel=0.02)
    assert extractors.sift(np.full((64, 160), 0.5), EVERYWHERE)[1].shape == (0, 128)
