import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import veinaudit
from veinaudit import InputError, Method
from veinaudit.runs import store

pytestmark = pytest.mark.usefixtures("no_report")
FOUR = ["lbp", "mc", "pc", "sift"]


def run(*arguments, **options):
    return veinaudit.run(*arguments, **{"methods": ["mc"], "quiet": True} | options)


def scores(out, method="mc"):
    return np.load(out / f"private/scores/{method}.npy")


def same(a, b):
    return np.array_equal(a, b, equal_nan=True)


@pytest.fixture
def table(cohort):
    table = pd.read_csv(cohort, dtype=str)
    return table.assign(path=[str(cohort.parent / path) for path in table["path"]])


@pytest.fixture
def counted():
    """A cheap method that counts its work."""
    work = {"images": 0, "pairs": 0}

    def extract(image, mask):
        work["images"] += 1
        return np.rint(100 * (image[::4, ::8].ravel() - 0.5))

    def match(references, probes):
        work["pairs"] += len(references) * len(probes)
        return references @ probes.T

    return work, {"methods": [Method("dot", extract, match, symmetric=True, version="1")], "jobs": 1}


def test_scores_depend_on_neither_jobs_nor_row_order_nor_names(table, tmp_path):
    methods = [*FOUR, "wld", "rlt", "fused"]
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
    assert 'orientation = "vertical"' in (tmp_path / "b/settings.toml").read_text()


def test_only_new_work_is_done(table, counted, tmp_path):
    work, options = counted
    run(table.drop([4, 30]), tmp_path, **options)
    work.update(images=0, pairs=0)
    run(table, tmp_path, **options)
    assert work["images"] == 2
    assert work["pairs"] <= 2 * 2 * 48
    work.update(images=0, pairs=0)
    run(table, tmp_path, age_cuts=[30], protocol="fvc", **options)
    run(table, tmp_path, **options | {"methods": ["mc"]})
    assert not (tmp_path / "private/scores/dot.npy").exists()
    run(table, tmp_path, **options)
    assert work == {"images": 0, "pairs": 0}
    run(table, tmp_path / "fresh", **options)
    assert same(scores(tmp_path, "dot"), scores(tmp_path / "fresh", "dot"))


def test_a_changed_image_or_setting_is_not_reused(table, counted, tmp_path):
    work, options = counted
    table.loc[0, "path"] = shutil.copy(table["path"][0], tmp_path / "first.png").as_posix()
    run(table, tmp_path / "out", **options)
    shutil.copy(table["path"][47], tmp_path / "first.png")
    run(table, tmp_path / "out", **options)
    assert same(scores(tmp_path / "out", "dot")[0], scores(tmp_path / "out", "dot")[47])
    work.update(images=0)
    run(table, tmp_path / "out", cropped=True, **options)
    assert work["images"] == 47


def test_a_method_with_no_version_is_never_reused(table, tmp_path):
    values = []
    for factor in (1, 2):
        method = Method(
            "own", lambda image, mask: image.ravel()[::9] - 0.5, lambda a, b, k=factor: k * a @ b.T
        )
        run(table, tmp_path, methods=[method])
        values.append(scores(tmp_path, "own")[0, 1])
    assert values[1] == pytest.approx(2 * values[0])


@pytest.mark.parametrize("match", [lambda a, b: np.full((len(a), len(b)), np.nan), lambda a, b: np.zeros(3)])
def test_a_faulty_matcher_is_refused(table, tmp_path, match):
    with pytest.raises(InputError, match="finite score"):
        run(table, tmp_path, methods=[Method("own", lambda image, mask: image[0], match)])


def test_a_protocol_scores_only_its_pairs(table, counted, tmp_path):
    work, options = counted
    result = run(table, tmp_path, protocol="cross-session", **options)
    assert work["pairs"] < 48 * 48 / 2
    assert np.isfinite(scores(tmp_path, "dot")).sum() == 2 * 32 * 16
    assert result.performance["genuine"].tolist() == [32]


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


def test_a_finished_job_is_left_alone_until_a_file_goes(table, tmp_path):
    run(table, tmp_path)
    stamp = (tmp_path / "run.json").stat().st_mtime_ns
    assert len(run(table, tmp_path).groups)
    assert (tmp_path / "run.json").stat().st_mtime_ns == stamp
    (tmp_path / "settings.toml").unlink()
    run(table, tmp_path)
    assert (tmp_path / "settings.toml").exists()


def test_a_run_is_audited_again_with_new_groups(table, tmp_path):
    first = run(table, tmp_path / "run", methods=["mc", "pc"])
    people = pd.DataFrame({"subject": table["subject"].unique(), "site": ["NA", "001"] * 4})
    for out in ("other", "run"):
        second = veinaudit.audit(
            tmp_path / "run", tmp_path / out, subjects=people, methods=["pc"], quiet=True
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


def test_embeddings_are_scored_by_cosine(table, tmp_path):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(16, 24)).repeat(3, axis=0) + rng.normal(0, 0.2, (48, 24))
    vectors[5] = np.nan
    order = rng.permutation(48)
    result = veinaudit.run_embeddings(
        vectors[order], table.drop(columns="path").iloc[order], tmp_path, quiet=True
    )
    rows = order[pd.read_csv(tmp_path / "private/samples.csv")["path"].str.strip("embdings[]").astype(int)]
    unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[rows]
    np.testing.assert_allclose(scores(tmp_path, "cosine"), unit @ unit.T, atol=1e-6)
    assert result.performance[["failed_images", "eer"]].to_numpy().tolist() == [[1, 0]]


def test_several_data_sets_are_compared(cohort, table, tmp_path):
    table[:24].to_csv(tmp_path / "half.csv", index=False)
    results = veinaudit.run_each(
        [cohort, tmp_path / "half.csv"], tmp_path / "out", methods=["mc"], quiet=True
    )
    compared = pd.read_csv(tmp_path / "out/tables/datasets.csv")
    assert compared["dataset"].tolist() == list(results)
    assert compared["genuine"].tolist() == [48, 24]


def test_other_peoples_files_are_never_replaced(table, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        run(table, tmp_path)
    (tmp_path / "report.html").rename(tmp_path / "mine.html")
    run(table, tmp_path)
    (tmp_path / "private/scores/pc.npy").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        run(table, tmp_path, methods=["pc"])
    assert (tmp_path / "private/scores/pc.npy").read_text() == (tmp_path / "mine.html").read_text() == "mine"
    assert veinaudit.load(tmp_path).performance["method"].tolist() == ["mc"]


def test_a_run_beside_its_images_keeps_them_and_no_audit_replaces_it(tmp_path):
    manifest = veinaudit.synth(tmp_path, people=3, fingers=1, samples=2, quiet=True)
    run(manifest, tmp_path)
    assert manifest.exists()
    assert len(list(tmp_path.glob("images/*/*.png"))) == 6
    with pytest.raises(InputError, match="holds a run"):
        veinaudit.audit(veinaudit.export(tmp_path)[0], tmp_path)


def test_two_runs_cannot_share_a_folder(table, tmp_path):
    with store.claim(tmp_path), pytest.raises(InputError, match="Another run"):
        run(table, tmp_path)


def test_limits_are_refused_before_the_work(table, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(9, 9, 1000))
    with pytest.raises(InputError, match="GB free"):
        run(table, tmp_path)
    assert not list(tmp_path.rglob("*.npy"))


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


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": store.FORMAT + 1}))
    with pytest.raises(InputError, match="newer"):
        veinaudit.load(tmp_path)


@pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name
)
def test_stored_runs_keep_opening(folder, tmp_path):
    stored = veinaudit.load(folder)
    again = veinaudit.audit(folder, tmp_path, quiet=True)
    for table, columns in (
        ("performance", ["method", "genuine", "impostor", "eer"]),
        ("groups", ["errors", "trials"]),
    ):
        pd.testing.assert_frame_equal(stored.tables[table][columns], again.tables[table][columns])
    assert stored.performance["eer"][0] == pytest.approx(
        pd.read_csv(folder / "tables/performance.csv")["eer"][0]
    )


@pytest.mark.parametrize(
    ("name", "limits"),
    [
        ("volunteers-64", dict.fromkeys(FOUR, 0.0008)),
        (
            "two-scanners",
            {"fused": 0.01, "mc": 0.015, "pc": 0.015, "sift": 0.03, "lbp": 0.08, "wld": 0.08, "rlt": 0.12},
        ),
        ("mmcbnu-sample", dict.fromkeys(FOUR, 0.03)),
        ("vera-sample", dict.fromkeys(FOUR, 0)),
    ],
)
def test_accuracy_on_real_images(real_data, tmp_path, name, limits):
    result = run(real_data / name, tmp_path, methods=list(limits), same_person_impostors=True)
    assert not result.performance["failed_images"].any()
    assert (result.performance["eer"] <= list(limits.values())).all(), result.performance
