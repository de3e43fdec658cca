import json
from pathlib import Path

import pandas as pd
import pytest
from running import run

import veinaudit
from veinaudit import InputError
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.record import FORMAT

pytestmark = pytest.mark.usefixtures("no_report")


def test_a_finished_job_is_left_alone_until_a_file_goes(table, tmp_path):
    run(table, tmp_path)
    stamp = (tmp_path / "run.json").stat().st_mtime_ns
    assert len(run(table, tmp_path).groups)
    assert (tmp_path / "run.json").stat().st_mtime_ns == stamp
    (tmp_path / "settings.toml").unlink()
    run(table, tmp_path)
    assert (tmp_path / "settings.toml").exists()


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
    with RunFolder(tmp_path).claim(), pytest.raises(InputError, match="Another run"):
        run(table, tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": FORMAT + 1}))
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
