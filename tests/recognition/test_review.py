"""Turned files are put right, bad captures are listed, and sound ones are left alone."""

import cv2
import numpy as np
import pandas as pd
import pytest
from running import run, same, scores

import veinaudit
from veinaudit.recognition.turning import TURNS, _link

pytestmark = pytest.mark.usefixtures("no_report")
CHANGES = {
    "quarter turn": np.rot90,
    "half turn": lambda image: image[::-1, ::-1],
    "mirror": np.fliplr,
    "inversion": np.invert,
    "mirror and inversion": lambda image: ~image[::-1],
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Ten fingers, four times each, on a scanner that is lit from one corner and so shows its way up."""
    folder = tmp_path_factory.mktemp("sound")
    table = pd.read_csv(veinaudit.synth(folder, people=10, fingers=1, age_effect=0, quiet=True), dtype=str)
    table["path"] = [str(folder / path) for path in table["path"]]
    light = np.outer(np.linspace(1, 0.75, 160), np.linspace(1, 0.75, 288))
    return changed(table, dict.fromkeys(table.index, lambda image: np.uint8(image * light)), folder)


@pytest.fixture(scope="module")
def clean(sound, tmp_path_factory):
    return run(sound, tmp_path_factory.mktemp("clean"))


def changed(table, changes, folder):
    table = table.copy()
    for row, change in changes.items():
        image = change(cv2.imread(table["path"][row], 0))
        table.loc[row, "path"] = str(folder / f"{row}.png")
        cv2.imwrite(table["path"][row], image)
    return table


def private(result, name):
    return pd.read_csv(result.folder / f"private/{name}.csv", keep_default_na=False)


def column(result, name):
    return {row: cell for row, cell in private(result, "samples")[name].items() if cell}


def test_sound_images_are_left_alone_with_true_and_with_shuffled_labels(sound, clean, tmp_path):
    assert private(clean, "review").empty
    assert not any("put right" in sentence for sentence in clean.findings)
    shuffled = run(sound.assign(path=np.random.default_rng(0).permutation(sound["path"])), tmp_path)
    assert column(shuffled, "turned") == {}
    assert len(private(shuffled, "review")) > 20


def test_turned_files_score_as_the_clean_ones(sound, clean, tmp_path):
    turned = dict(zip((0, 5, 10, 15, 17), CHANGES, strict=True))
    table = changed(sound, {row: CHANGES[name] for row, name in turned.items()}, tmp_path)
    result = run(table, tmp_path / "out")
    assert column(result, "turned") == turned
    assert list(private(result, "review")["problem"]) == ["turned"] * 5
    assert any(sentence.startswith("5 images were stored turned") for sentence in result.findings)
    np.testing.assert_allclose(scores(result.folder), scores(clean.folder), atol=0.01)
    replayed = veinaudit.run(table[::-1], tmp_path / "b", config=tmp_path / "out/settings.toml", quiet=True)
    assert same(scores(replayed.folder), scores(result.folder))

    as_given = run(table, tmp_path / "out", as_given=True)
    assert column(as_given, "turned") == {}
    assert column(as_given, "problem").keys() == turned.keys()


@pytest.mark.parametrize("name", CHANGES)
def test_one_groups_turned_session_is_put_right_the_right_way_round(sound, clean, tmp_path, name):
    rows = sound.index[(sound["session"] == "1") & (sound["gender"] == "female")]
    result = run(changed(sound, dict.fromkeys(rows, CHANGES[name]), tmp_path), tmp_path / "out")
    assert column(result, "turned") == dict.fromkeys(rows, name)
    np.testing.assert_allclose(scores(result.folder), scores(clean.folder), atol=0.01)


def test_a_preset_gets_the_files_put_right(sound, tmp_path):
    options = {"preset": "idiap", "frame": (200, 360)}
    expected = run(sound[:12], tmp_path / "a", **options)
    table = changed(sound[:12], {1: np.rot90, 6: np.fliplr}, tmp_path)
    assert same(scores(run(table, tmp_path / "b", **options).folder), scores(expected.folder))


def test_each_fault_is_listed_with_its_reason(sound, tmp_path):
    def glare(image):
        return cv2.multiply(image, 3.4)

    def checks(image):
        return np.uint8(np.indices(image.shape) // 12 % 2).sum(axis=0, dtype=np.uint8) * 100

    def stranger(seed):
        manifest = veinaudit.synth(
            tmp_path / str(seed), people=1, fingers=1, seed=seed, age_effect=0, quiet=True
        )
        return [str(manifest.parent / path) for path in pd.read_csv(manifest)["path"]]

    copy = cv2.imread(sound["path"][12], 0)
    faults = {0: lambda image: cv2.GaussianBlur(image, (0, 0), 4), 4: glare, 8: checks, 13: lambda _: copy}
    table = changed(sound, faults, tmp_path)
    table.loc[[16, 20], "path"] = sound["path"][[20, 16]].to_numpy()
    table.loc[24, "path"] = stranger(5)[0]
    table.loc[[28, 29], "path"] = stranger(6)[:2]
    result = run(table, tmp_path / "out")
    assert column(result, "problem") == {
        0: "blurred",
        4: "overexposed",
        8: "no finger",
        **dict.fromkeys((12, 13), "a copy"),
        **dict.fromkeys((16, 20), "probably belongs to another label"),
        24: "matches none of its own finger",
        **dict.fromkeys(range(28, 32), "its finger's samples fall into two sets"),
    }
    listed = private(result, "review").set_index("path")
    assert list(listed)[:4] == ["subject", "finger", "problem", "detail"]
    assert f"matches subject {sound['subject'][20]}," in listed["detail"][sound["path"][20]]
    assert any("12 of the 40 evaluated images are listed" in sentence for sentence in result.findings)

    # The list and the grades outlive a second audit.
    again = veinaudit.audit(result.folder, result.folder, age_cuts=[30], quiet=True)
    assert len(private(again, "review")) == again.tables["quality"]["doubtful"][0] == 12


def test_a_turn_needs_more_than_the_ceiling_and_a_clear_advantage():
    def linked(as_stored, turned):
        table = np.zeros((4, 2, 2))
        table[0], table[2, 1, 0] = as_stored, turned
        return [each.turns for each in _link(np.arange(2), table, ceiling=0.3)]

    assert linked(0.1, 0.3) == [[TURNS[0]], [TURNS[0]]]
    assert linked(0.1, 0.31) == [[TURNS[0], TURNS[2]]]
    assert linked(0.4, 0.45) == [[TURNS[0], TURNS[0]]]


def test_a_finger_that_blur_hides_is_listed_as_blurred(sound, tmp_path):
    def smooth_picture(image):
        return np.uint8(128 + 100 * np.sin(np.indices(image.shape)[1] / 30))

    faults = {0: lambda image: cv2.GaussianBlur(image, (0, 0), 16), 4: smooth_picture}
    result = run(changed(sound, faults, tmp_path), tmp_path / "out")
    assert column(result, "problem") == {0: "blurred", 4: "no finger"}
