"""The finder, on fingers whose true outline is known. None of these scenes is of the kind it learned from."""

import cv2
import numpy as np
import pytest
from disturbances import BACKGROUNDS, band, restage
from hypothesis import given
from hypothesis import strategies as st

from veinaudit.datasets.images import read_image
from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.layout import Expectation, Turn, habit, lay
from veinaudit.preprocess.normalise import normalise
from veinaudit.preprocess.outline import STIFFNESS, _smooth, fit_outline
from veinaudit.preprocess.quality import grade
from veinaudit.recognition.methods import METHODS
from veinaudit.synthetic.phantom import grow_finger, photograph

NOTHING = Expectation()


def picture(seed, unrest=0.5, contrast=1):
    rng = np.random.default_rng(seed)
    return photograph(grow_finger(rng, contrast), rng, unrest=unrest).astype(np.float32) / 255


def true_edges(image):
    """The phantom's finger is the one bright band between its rails."""
    bright = cv2.blur(image, (9, 1)) > 0.2
    bright[:12] = bright[-12:] = False
    return np.array([bright.argmax(axis=0), len(image) - bright[::-1].argmax(axis=0)]) / len(image)


def find(image, expected=NOTHING):
    return normalise(lay(np.float32(image).clip(0, 1), expected), expected)


def likeness(a, b):
    templates = np.array([METHODS["mc"].extract(finger.image, finger.mask) for finger in (a, b)])
    return METHODS["mc"].match(templates, templates)[0, 1]


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("background", BACKGROUNDS)
@pytest.mark.parametrize("size", [1, 0.5])
@pytest.mark.parametrize("rig", [False, True])
def test_a_finger_is_found_on_another_scanner(background, size, rig):
    image = picture(1)
    moved, truth = restage(image, true_edges(image), np.random.default_rng(2), background, size, rig)
    finger = find(moved)
    assert overlap(band(finger.outline.edges, moved.shape), truth) > 0.9
    assert likeness(find(image), finger) > 1.5 * likeness(find(picture(3)), finger)
    np.testing.assert_array_equal(find(moved.T).image, finger.image)


def test_the_outline_agrees_with_idiaps(real_data):
    image = read_image((real_data / "reference/utfvp_finger.png").read_bytes())
    points = np.loadtxt(real_data / "reference/utfvp_finger_outline.txt", np.int32)
    truth = cv2.fillPoly(np.zeros(image.shape, np.uint8), [points[:, ::-1].copy()], 1) > 0
    assert overlap(band(find(image).outline.edges, image.shape), truth) > 0.92


@pytest.mark.parametrize("level", [0.03, 1.0])
def test_nothing_beyond_a_fingertip_counts(level):
    image = picture(1)
    rows, columns = np.indices(image.shape)
    inside = band(true_edges(image), image.shape) & (np.hypot(rows - 80, (columns - 150).clip(0)) < 62)
    finger = find(np.where(inside, image, level) + np.random.default_rng(0).normal(0, 0.01, image.shape))
    assert finger.mask[:, 5:95].all()
    assert not finger.mask[:, 124:].any()


@pytest.mark.parametrize("top", [40, 120, 220])
def test_a_narrow_dim_finger_beats_the_wide_gap_between_it_and_the_rig(top):
    image = picture(1)
    finger = cv2.resize(image * band(true_edges(image), image.shape), (230, 110))
    scene = np.random.default_rng(0).normal(0.015, 0.005, (400, 300)).astype(np.float32)
    scene[top : top + 110, :230] += finger / 2
    scene[:15], scene[-25:-12] = 0.6, 0.7
    scene[top + 25 : top + 85, 250:285] = 0.3  # a stop for the fingertip
    for found in (find(scene), find(scene.T)):
        assert found.outline.edges[:, 25] * 400 == pytest.approx([top + 20, top + 90], abs=12)
        assert not found.mask[:, 128:].any()


@pytest.mark.parametrize("rows", [160, 330])
def test_the_ends_of_a_window_are_not_taken_for_a_finger(rows):
    scene = np.pad(picture(1)[:, :240] + 0.15, ((0, rows - 160), (0, 0)), constant_values=0.2)
    scene[:, :18], scene[:, -20:] = 0.02, 0.02
    assert not lay(scene, NOTHING).transposed
    assert lay(scene.T, NOTHING).transposed


@pytest.mark.parametrize("enhance", [np.asarray, cv2.equalizeHist, cv2.createCLAHE(8, (4, 4)).apply])
@pytest.mark.parametrize("seed", range(3))
def test_crops_are_recognised(enhance, seed):
    crop = np.float32(enhance(np.uint8(255 * picture(seed)[50:110])) / 255)
    for image, stands in ((crop, False), (crop.T, True)):
        laid = lay(image, NOTHING)
        assert (laid.transposed, laid.turn) == (stands, Turn.NONE)
        assert laid.crop_odds > 0 < laid.finger_odds


@pytest.mark.parametrize("seed", range(3))
def test_a_negative_is_inverted(seed):
    laid = lay(1 - picture(seed), NOTHING)
    assert laid.turn is Turn.INVERT
    np.testing.assert_allclose(laid.image, picture(seed), atol=1e-6)


def test_the_users_word_overrides_the_network():
    told = Expectation(standing=np.inf, crop=np.inf, inverted=-np.inf)
    laid = lay(1 - picture(0), told)
    assert (laid.transposed, laid.turn) == (True, Turn.NONE)
    assert np.ptp(find(picture(0), Expectation(crop=np.inf)).outline.edges, axis=0).min() > 1


def test_a_habit_takes_nine_images_in_ten():
    assert [np.sign(habit([1] * k + [-1] * (10 - k))) for k in (0, 1, 2, 8, 9, 10)] == [-1, -1, 0, 0, 1, 1]
    assert habit([]) == 0


@pytest.mark.parametrize("crop", [-np.inf, 0, np.inf])
@pytest.mark.parametrize("scene", ["black", "white", "noise", "dark noise", "ramp", "empty rig", "tiny"])
def test_an_image_with_no_finger_is_refused(scene, crop):
    noise = np.random.default_rng(0).normal(0, 1, (160, 288))
    rig = np.isin(np.arange(160) // 8, (1, 18))[:, None]
    image = {
        "black": 0 * noise,
        "white": 1 + 0 * noise,
        "noise": 0.5 + 0.15 * noise,
        "dark noise": 0.03 + 0.01 * noise,
        "ramp": np.linspace(0.2, 0.8, 288) + 0.005 * noise,
        "empty rig": 0.05 + 0.6 * rig + 0.01 * noise,
        "tiny": picture(0)[::10, ::10],
    }[scene]
    with pytest.raises(AcquisitionError):
        find(image, Expectation(crop=crop))


@given(st.integers(0, 1000))
def test_the_smoother_is_the_least_squares_fit(seed):
    values, weights = np.random.default_rng(seed).random((2, 12))
    bending = np.diff(np.eye(12), 2, axis=0)
    expected = np.linalg.solve(np.diag(weights) + STIFFNESS * bending.T @ bending, weights * values)
    np.testing.assert_allclose(_smooth(values, weights), expected, atol=1e-9)


def straight(top, bottom):
    return np.float32(
        band(np.array([top, bottom], float).reshape(2, -1) / 80, (800, 80)).reshape(80, 10, 80).mean(1)
    )


def test_edges_ignore_a_bulge_and_run_on_out_of_the_frame():
    top = np.linspace(12, -6, 80)
    image = straight(top, top + 45)
    mask = image.copy()
    mask[50:70, 30:34] = mask[72:76, 50:70] = 1  # glare beside the finger, and a rail
    outline = fit_outline(image, [mask, mask])
    np.testing.assert_allclose(80 * outline.edges[1], top + 45, atol=0.7)
    np.testing.assert_allclose(80 * outline.edges[0, :55], top[:55], atol=0.7)
    assert outline.edges[0, -1] < -0.02


def test_certainty_falls_where_the_views_differ_or_are_vague():
    mask = straight(20, 60)
    assert fit_outline(mask, [mask, mask]).certainty > 0.99
    assert fit_outline(mask, [mask, straight(20, 75)]).certainty < 0.9
    assert fit_outline(mask, [np.maximum(mask, 0.3 * straight(5, 75))] * 2).certainty < 0.9


def graded(image):
    laid = lay(np.float32(image).clip(0, 1), NOTHING)
    return grade(laid, normalise(laid, NOTHING))


@pytest.mark.parametrize("seed", range(3))
def test_each_fault_lowers_its_own_measure_and_the_quality(seed):
    image = picture(seed)
    sound = graded(image)
    blurred = graded(cv2.GaussianBlur(image, (0, 0), 4))
    faint = graded(picture(seed, contrast=0.3))
    glare = np.interp(abs(np.arange(288) - 143.5), [36, 37, 60], [1, 0.3, 0])  # white over a quarter
    white = graded(image + glare * band(true_edges(image), image.shape))
    assert blurred.sharpness < sound.sharpness / 2
    assert faint.contrast < 0.8 * sound.contrast
    assert (sound.saturation, white.saturation) == pytest.approx((0, 0.25), abs=0.03)
    assert max(blurred.quality, faint.quality, white.quality) < sound.quality < 1
    assert vars(graded(image / 2)) == pytest.approx(vars(sound), abs=1e-3)  # exposure alone is no fault
