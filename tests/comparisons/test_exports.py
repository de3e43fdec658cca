"""Auditing an export gives the run's own tables."""

import shutil

import numpy as np
import pandas as pd
import pytest

import veinaudit

pytestmark = pytest.mark.usefixtures("no_report")
SAMPLES = pd.DataFrame(
    [
        (
            person,
            finger,
            sample,
            1 + (sample > 2),
            "fm"[person % 2],
            2 * person,
            f"=sensor{sample % 2}",
            "yes",
        )
        for person in range(21, 37)
        for finger in (1, 2)
        for sample in (1, 2, 3, 4)
    ],
    columns=["subject", "finger", "sample", "session", "gender", "age", "sensor", "synthetic"],
)
RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(32, 8)).repeat(4, axis=0) + 0.7 * RNG.normal(size=(128, 8))
VECTORS[5] = 0  # a failure to acquire


def assert_same_tables(found, expected):
    assert found.keys() == expected.keys() - {"failure_reasons"}
    for name in found:
        pd.testing.assert_frame_equal(found[name], expected[name], obj=name)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"protocol": "fvc", "same_person_impostors": True, "age_cuts": [50]},
        {"protocol": "cross-session", "impostor_group": "probe"},
        {"protocol": "vera-full"},
        {"protocol": "utfvp-nom"},
    ],
    ids=str,
)
def test_an_export_gives_the_runs_tables(options, tmp_path):
    run = veinaudit.run_embeddings(VECTORS, SAMPLES, tmp_path / "run", quiet=True, **options)
    again = veinaudit.audit(veinaudit.export(run.folder)[-1], tmp_path / "again", quiet=True)
    assert_same_tables(again.tables, run.tables)
    assert again.synthetic and "sensor" in set(again.groups.attribute)


def test_so_does_that_of_a_run_on_images(cohort, tmp_path):
    run = veinaudit.run(cohort, tmp_path / "run", methods=["sift"], quiet=True)
    [path] = veinaudit.export(run.folder)
    assert_same_tables(veinaudit.audit(path, tmp_path / "again", quiet=True).tables, run.tables)
    alone = veinaudit.audit(shutil.copy(path, tmp_path), tmp_path / "alone", quiet=True)  # zeros and all
    pd.testing.assert_frame_equal(alone.groups, run.groups, check_dtype=False)


def test_the_csv_is_bobs_and_stands_alone(tmp_path):
    run = veinaudit.run_embeddings(VECTORS, SAMPLES, tmp_path / "run", quiet=True, age_cuts=[55])
    [path] = veinaudit.export(run.folder)
    table, row = pd.read_csv(path), run.performance.iloc[0]
    genuine = (table.probe_subject_id == table.bio_ref_subject_id)[table.score.notna()]
    assert (genuine.sum(), (~genuine).sum()) == (row.genuine, row.impostor)
    assert table.groupby("probe_key").probe_subject_id.nunique().max() == 1
    assert set(table.probe_sensor) == {"'=sensor0", "'=sensor1"}

    table[1:].to_csv(path, index=False)
    with pytest.raises(veinaudit.InputError, match=r"not as it was exported.*delete cosine.json"):
        veinaudit.audit(path, tmp_path / "edited", quiet=True)
    path.with_suffix(".json").unlink()
    edited = veinaudit.audit(path, tmp_path / "edited", quiet=True)
    assert edited.synthetic and edited.performance.genuine.item() == row.genuine - 1
    table.to_csv(tmp_path / "alone.csv", index=False)
    alone = veinaudit.audit(tmp_path / "alone.csv", tmp_path / "alone", quiet=True, age_cuts=[55])
    for name in ("groups", "differentials", "gaps", "conditional_disparity"):
        pd.testing.assert_frame_equal(
            alone.tables[name].replace("'=", "=", regex=True), run.tables[name], obj=name
        )
