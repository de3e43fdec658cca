import json
import os
import shutil
import stat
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


def test_private_is_its_owners_alone_unless_shared_with_a_group(table, tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    out = tmp_path / "out"
    (out / "private").mkdir(parents=True)
    (out / "private").chmod(0o755)
    run(table, out)
    veinaudit.compare(*table["path"][:2], tmp_path / "why.png", methods=["mc"])
    secrets = [
        *veinaudit.export(out),
        out / "private/scores/mc.npy",
        out / "private/samples.csv",
        tmp_path / "why.png",
    ]
    assert mode(out / "private") == 0o700 and set(map(mode, secrets)) == {0o600}
    (tmp_path / "usual").touch()
    assert mode(out / "run.json") == mode(tmp_path / "usual")
    (out / "private").chmod(0o750)
    run(table, out, age_cuts=[30])
    assert mode(out / "private") == 0o750


def test_results_are_on_the_disk_before_they_get_their_names(table, tmp_path, monkeypatch):
    flushed = set()
    monkeypatch.setattr("os.fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    run(table, tmp_path)
    assert {
        (tmp_path / name).stat().st_ino for name in ("run.json", ".veinaudit.json", "private/scores/mc.npy")
    } <= flushed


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
    columns = ["method", "genuine", "impostor", "eer"]
    pd.testing.assert_frame_equal(stored.performance[columns], again.performance[columns])
    # Format 1 published its small groups, which are now only in the full tables.
    full = tmp_path / "private/full_tables/groups.csv"
    groups = again.groups if len(stored.groups) == len(again.groups) else pd.read_csv(full)
    counts = ["errors", "trials"]
    pd.testing.assert_frame_equal(stored.groups[counts].astype(float), groups[counts].astype(float))
    # An audit in place writes today's format beside the old matrices.
    copy = shutil.copytree(folder, tmp_path / "copy")
    for _ in range(2):
        pd.testing.assert_frame_equal(veinaudit.audit(copy, copy, quiet=True).groups, again.groups)
    assert stored.performance["eer"][0] == pytest.approx(
        pd.read_csv(folder / "tables/performance.csv")["eer"][0]
    )
