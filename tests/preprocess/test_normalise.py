import cv2
import numpy as np
import pytest
from disturbances import BACKGROUNDS, band, restage

from veinaudit.datasets.images import read_image
from veinaudit.errors import AcquisitionError
from veinaudit.preprocess.normalise import is_cropped, is_vertical, normalise
from veinaudit.preprocess.outline import trace_outline
from veinaudit.recognition.methods import METHODS
from veinaudit.synthetic.phantom import grow_finger, photograph


def picture(seed):
    rng = np.random.default_rng(seed)
    return photograph(grow_finger(rng), rng, unrest=0.5).astype(np.float32) / 255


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
    clean = normalise(image, cropped=False)
    moved, truth = restage(image, clean.edges, np.random.default_rng(2), background, size, rig)
    finger = normalise(moved, cropped=False)
    assert overlap(band(finger.edges, moved.shape), truth) > 0.9
    assert likeness(clean, finger) > 1.5 * likeness(normalise(picture(3), False), finger)
    assert not is_vertical([moved])
    assert is_vertical([moved.T])
    assert not is_cropped([moved])


def test_the_outline_agrees_with_idiaps(real_data):
    image = read_image((real_data / "reference/utfvp_finger.png").read_bytes())
    points = np.loadtxt(real_data / "reference/utfvp_finger_outline.txt", np.int32)
    truth = cv2.fillPoly(np.zeros(image.shape, np.uint8), [points[:, ::-1].copy()], 1) > 0
    assert overlap(band(trace_outline(image).edges, image.shape), truth) > 0.92


@pytest.mark.parametrize("level", [0.03, 1.0])
def test_nothing_beyond_a_fingertip_counts(level):
    image = picture(1)
    rows, columns = np.indices(image.shape)
    inside = band(trace_outline(image).edges, image.shape) & (
        np.hypot(rows - 80, (columns - 150).clip(0)) < 62
    )
    scene = np.where(inside, image, level) + np.random.default_rng(0).normal(0, 0.01, image.shape)
    finger = normalise(np.float32(scene.clip(0, 1)), cropped=False)
    assert finger.mask[:, 5:95].all()
    assert not finger.mask[:, 124:].any()


@pytest.mark.parametrize("top", [40, 120, 220])
def test_a_narrow_dim_finger_beats_the_wide_gap_between_it_and_the_rig(top):
    image = picture(1)
    finger = cv2.resize(image * band(trace_outline(image).edges, image.shape), (230, 110))
    scene = np.random.default_rng(0).normal(0.015, 0.005, (400, 300)).astype(np.float32)
    scene[top : top + 110, :230] += finger / 2
    scene[:15], scene[-25:-12] = 0.6, 0.7
    scene[top + 25 : top + 85, 250:285] = 0.3  # a stop for the fingertip
    found = normalise(scene.clip(0, 1), cropped=False)
    assert found.edges[:, 20] * 400 == pytest.approx([top + 20, top + 90], abs=12)
    assert not found.mask[:, 128:].any()
    assert is_vertical([scene.T.clip(0, 1)])


@pytest.mark.parametrize("rows", [160, 330])
def test_the_ends_of_a_window_are_not_taken_for_a_finger(rows):
    scene = np.pad(picture(1)[:, :240] + 0.15, ((0, rows - 160), (0, 0)), constant_values=0.2)
    scene[:, :18], scene[:, -20:] = 0.02, 0.02
    assert not is_vertical([scene])
    assert is_vertical([scene.T])


@pytest.mark.parametrize("enhance", [np.asarray, cv2.equalizeHist, cv2.createCLAHE(8, (4, 4)).apply])
def test_crops_are_recognised(enhance):
    crops = [np.float32(enhance(np.uint8(255 * picture(seed)[50:110])) / 255) for seed in range(5)]
    assert is_cropped(crops)
    assert not is_vertical(crops)
    assert is_vertical([crop.T for crop in crops])


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("scene", ["black", "white", "noise", "dark noise", "ramp", "empty rig", "tiny"])
def test_an_image_with_no_finger_is_refused(scene, cropped):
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
        normalise(np.float32(image.clip(0, 1)), cropped)
