from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from running import FOUR, run, same, scores

import veinaudit
from veinaudit import InputError, Method
from veinaudit.recognition.methods import METHODS

pytestmark = pytest.mark.usefixtures("no_report")


def test_scores_depend_on_neither_jobs_nor_row_order_nor_names(table, tmp_path):
    methods = [*METHODS, "fused"]
    first = run(table, tmp_path / "a", methods=methods, jobs=1)
    second = run(table.sample(frac=1, random_state=0), tmp_path / "b", methods=methods, jobs=2)
    run(
        table.assign(subject=[f"p{9 - int(name[-1])}" for name in table["subject"]]),
        tmp_path / "c",
        methods=methods,
    )
    back = np.arange(48).reshape(8, 6)[::-1].ravel()
    for method in methods:
        assert same(scores(tmp_path / "a", method), scores(tmp_path / "b", method))
        assert same(scores(tmp_path / "a", method), scores(tmp_path / "c", method)[np.ix_(back, back)])
        assert same(scores(tmp_path / "a", method), scores(tmp_path / "a", method).T)
    pd.testing.assert_frame_equal(first.groups, second.groups)
    assert (first.performance["eer"] < 0.1).all()
    assert first.performance[["genuine", "impostor"]].drop_duplicates().to_numpy().tolist() == [[48, 1008]]
    assert any("who else is in the data set" in note for note in first.notes)
    pair = veinaudit.compare(table["path"][1], table["path"][0], tmp_path / "pair.png")
    assert pair == {method: scores(tmp_path / "a", method)[0, 1] for method in methods[:-1]}
    assert cv2.imread(str(tmp_path / "pair.png")).shape[1] == 1280


def test_bad_images_are_counted_and_copies_are_listed(table, tmp_path):
    (tmp_path / "cut.png").write_bytes(Path(table["path"][0]).read_bytes()[:900])
    cv2.imwrite(str(tmp_path / "blank.png"), np.zeros((160, 288), np.uint8))
    cv2.imwrite(str(tmp_path / "noise.png"), np.random.default_rng(0).integers(0, 255, (160, 288), np.uint8))
    cv2.imwrite(str(tmp_path / "deep.tif"), cv2.imread(table["path"][47], 0) * np.uint16(16))
    table.loc[[0, 7, 14, 21], "path"] = [
        str(tmp_path / n) for n in ("cut.png", "blank.png", "noise.png", "deep.tif")
    ]
    result = run(table, tmp_path / "out", methods=["mc", "fused"])
    assert result.performance["failed_images"].tolist() == [3, 3]
    assert result.performance["genuine"].tolist() == [42, 42]
    assert set(result.tables["failure_reasons"]["reason"]) == {
        "unreadable or truncated file",
        "blank image",
        "no finger found",
    }
    matrix = scores(tmp_path / "out")
    assert np.isnan(matrix[[0, 7, 14]]).all()
    assert same(matrix[21], matrix[47])
    assert pd.read_csv(tmp_path / "out/private/identical_images.csv")["row"].tolist() == [21, 47]
    assert [21, 47] in pd.read_csv(tmp_path / "out/private/suspect_pairs.csv")[
        ["reference_row", "probe_row"]
    ].to_numpy().tolist()
    assert any("2 images are identical" in note for note in result.notes)


def test_standing_fingers_score_as_lying_ones(table, tmp_path):
    run(table, tmp_path / "a")
    for row, path in table["path"].items():
        table.loc[row, "path"] = str(tmp_path / f"{row}.png")
        cv2.imwrite(table["path"][row], cv2.imread(path, 0).T)
    run(table, tmp_path / "b")
    assert same(scores(tmp_path / "a"), scores(tmp_path / "b"))
    assert pd.read_csv(tmp_path / "b/private/review.csv").query("problem == 'turned'").empty


@pytest.mark.parametrize(
    "options", [{"methods": ["mc", "lbp"], "preset": "idiap"}, {"methods": ["fused"], "protocol": "fvc"}]
)
def test_settings_replay_exactly(table, tmp_path, options):
    if "preset" in options:
        table, options = table[:12], options | {"frame": (200, 360)}
    first = run(table, tmp_path / "a", age_cuts=[30, 50], **options)
    second = veinaudit.run(table, tmp_path / "b", config=tmp_path / "a/settings.toml", quiet=True)
    assert (tmp_path / "a/settings.toml").read_text() == (tmp_path / "b/settings.toml").read_text()
    pd.testing.assert_frame_equal(first.groups, second.groups)
    assert (first.performance["eer"] < 0.2).all()


def test_a_run_is_audited_again_with_new_groups(table, tmp_path):
    first = run(table, tmp_path / "run", methods=["mc", "pc"])
    people = pd.DataFrame({"subject": table["subject"].unique(), "site": ["NA", "001"] * 4})
    for out in ("other", "run"):
        second = veinaudit.audit(
            tmp_path / "run", tmp_path / out, subjects=people, methods=["pc"], attributes=["site"], quiet=True
        )
        assert second.performance["eer"].tolist() == [first.performance["eer"][1]]
        assert set(second.groups.query("attribute == 'site'")["group"]) == {"NA", "001"}
    assert veinaudit.audit(tmp_path / "run", tmp_path / "more", quiet=True).performance[
        "method"
    ].tolist() == ["mc", "pc"]
    with pytest.raises(InputError, match="another protocol"):
        veinaudit.audit(tmp_path / "run", tmp_path / "other", protocol="fvc")


def test_exported_and_raw_scores_give_the_runs_rates(table, tmp_path):
    eer = run(table, tmp_path).performance["eer"][0]
    [exported] = veinaudit.export(tmp_path)
    assert veinaudit.audit(exported, tmp_path / "a", quiet=True).performance["eer"][0] == eer
    private = tmp_path / "private"
    again = veinaudit.audit(
        private / "scores/mc.npy", tmp_path / "b", samples=private / "samples.csv", quiet=True
    )
    assert again.performance["eer"][0] == eer
    assert again.synthetic


def test_several_data_sets_are_compared(cohort, table, tmp_path):
    table[:24].to_csv(tmp_path / "half.csv", index=False)
    results = veinaudit.run_each(
        [cohort, tmp_path / "half.csv"], tmp_path / "out", methods=["mc"], quiet=True
    )
    compared = pd.read_csv(tmp_path / "out/tables/datasets.csv")
    assert compared["dataset"].tolist() == list(results)
    assert compared["genuine"].tolist() == [48, 24]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": ["mcc"]}, "no method 'mcc'"),
        ({"preset": "x"}, "no preset"),
        ({"protocl": "fvc"}, "no such setting"),
        ({"attributes": ["height"]}, "no attribute"),
        ({"jobs": 0}, "at least 1"),
        ({"methods": [Method("../x", len, len)]}, "lower-case"),
    ],
)
def test_bad_settings_name_their_cause(table, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        run(table, tmp_path, **options)


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("volunteers-64", dict.fromkeys(FOUR, 0.0008)),
        (
            "two-scanners",
            {"fused": 0.01, "mc": 0.015, "pc": 0.015, "sift": 0.03, "lbp": 0.08, "wld": 0.08, "rlt": 0.12},
        ),
        *(
            (f"hard-scanners/{name}", dict.fromkeys(FOUR, 0.005) | {"fused": 0})
            for name in ("cramped", "glare", "unlit")
        ),
        ("mmcbnu-sample", dict.fromkeys(FOUR, 0.03)),
        ("vera-sample", dict.fromkeys(FOUR, 0)),
    ],
)
def test_accuracy_on_real_images(real_data, tmp_path, name, limits):
    result = run(real_data / name, tmp_path, methods=list(limits), same_person_impostors=True)
    assert not result.performance["failed_images"].any()
    assert (result.performance["eer"] <= list(limits.values())).all(), result.performance
