import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veinaudit.datasets.images import read_image
from veinaudit.errors import AcquisitionError
from veinaudit.matching import miura_scores
from veinaudit.preprocess import published
from veinaudit.preprocess.pipelines import PIPELINES
from veinaudit.recognition.presets import PRESETS
from veinaudit.synthetic.phantom import grow_finger, photograph

ROWS, COLUMNS = np.mgrid[:160, :300]


def band(middle=80, slope=0):
    mask = np.abs(ROWS - middle - slope * (COLUMNS - 150)) <= 35
    return np.where(mask, 0.6, 0.1).astype(np.float32), mask


@given(st.integers(72, 88), st.floats(-0.1, 0.1))
def test_a_tilted_finger_is_found_and_centred(middle, slope):
    image, truth = band(middle, slope)
    mask = published.lee_mask(image)
    assert (mask != truth).sum(axis=0).max() <= 4
    image, mask = published.huang_align(image, mask)
    assert np.abs((ROWS * mask).sum(axis=0)[20:-20] / mask.sum(axis=0)[20:-20] - 80).max() <= 1
    np.testing.assert_allclose(image[50:110, 20:-20], 0.6, atol=0.01)


def test_the_ends_can_be_cut_off():
    image, _ = band()
    image[:, :30] = image[:, 260:] = 0.1
    kept = np.flatnonzero(published.lee_mask(image, cut_ends=True, surround=0.1)[80])
    assert abs(kept[0] - 30) <= 1 and abs(kept[-1] - 259) <= 1


def test_lee_mask_against_a_drawn_outline(real_data):
    image = read_image((real_data / "reference/utfvp_finger.png").read_bytes())
    outline = np.loadtxt(real_data / "reference/utfvp_finger_outline.txt", np.int32)[:, ::-1]
    truth, mask = cv2.fillPoly(np.zeros(image.shape, np.uint8), [outline], 1) > 0, published.lee_mask(image)
    assert (mask & truth).sum() / (mask | truth).sum() > 0.9


def gain(step, frequency):
    wave = np.cos(2 * np.pi * frequency * (COLUMNS + 0.5)).astype(np.float32)
    return (step(wave) * wave)[:, 50:-50].sum() / (wave**2)[:, 50:-50].sum()


def test_frequency_responses():
    emphasis = [gain(published.high_frequency_emphasis, frequency) for frequency in (0, 0.025, 0.2)]
    assert emphasis == pytest.approx([0.6, 1.2, 1.8], abs=0.001)
    gabor = {frequency: gain(published.circular_gabor, frequency) for frequency in (0, 0.05, 0.11, 0.2)}
    assert max(gabor, key=gabor.get) == 0.11 and abs(gabor[0.2]) < 0.05 * gabor[0.11]


def test_clahe_raises_faint_contrast():
    image = np.random.default_rng(0).uniform(0.45, 0.55, ROWS.shape).astype(np.float32)
    assert 2 < published.clahe(image).std() / image.std() < 5


@pytest.fixture(scope="module")
def pictures():
    rng = np.random.default_rng(0)
    fingers = [grow_finger(rng) for _ in range(2)]
    return [
        photograph(finger, rng, (380, 672), 0.2) / np.float32(255) for finger in fingers for _ in range(2)
    ]


@pytest.mark.parametrize(("name", "method"), [(name, m) for name in PRESETS for m in PRESETS[name]])
def test_presets_tell_fingers_apart(pictures, name, method):
    method = PRESETS[name][method]
    maps = np.array([method.veins(*PIPELINES[name](picture)) for picture in pictures])
    scores = miura_scores(maps[::2], maps[1::2], method.max_shift)
    assert scores.diagonal().min() > scores[::-1].diagonal().max()


@pytest.mark.parametrize("name", PRESETS)
def test_unusable_images_are_failures_to_acquire(name):
    noise = np.random.default_rng(0).random(ROWS.shape, np.float32)
    for image in (noise * 0, noise * 0 + 1, noise, noise / 50):
        with pytest.raises(AcquisitionError, match="blank"):
            PIPELINES[name](image)
    for step in (3, 80):
        with pytest.raises(AcquisitionError, match="too small"):
            PRESETS[name]["mc"].veins(*PIPELINES[name](band()[0][::step, ::step]))
