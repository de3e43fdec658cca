"""An audit without a folder, against the same audit with one."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort as simulated

import veinaudit
from veinaudit.commands.study import NOT_WRITTEN

pytestmark = pytest.mark.usefixtures("no_report")


def assert_same(found, stored, further_notes=()):
    assert found.folder is None
    assert list(found.tables) == list(stored.tables)
    for name, table in stored.tables.items():
        pd.testing.assert_frame_equal(found.tables[name], table, check_exact=True, obj=name)
    assert found.findings == stored.findings
    assert found.notes == [*stored.notes, *further_notes]
    assert found.gate is stored.gate and found.synthetic == stored.synthetic


def both_ways(scores, out, **options):
    return veinaudit.audit(scores, quiet=True, **options), veinaudit.audit(scores, out, quiet=True, **options)


def test_a_matrix_gives_the_folders_result(tmp_path):
    scores, samples, people = simulated(20, age_effect=2)
    found, stored = both_ways(
        scores, tmp_path, samples=samples, subjects=people[["gender"]].reset_index(), max_ratio=2
    )
    assert_same(found, stored, [NOT_WRITTEN])  # a finding points to those who make most errors
    assert "Report" not in found.summary()
    assert stored.summary().endswith(f"Report: {tmp_path / 'report.html'}")


def test_bare_scores_give_the_folders_result(tmp_path):
    rng = np.random.default_rng(0)
    assert_same(*both_ways(rng.normal(3, size=50), tmp_path, impostors=rng.normal(size=200)))


def test_a_note_says_that_the_files_named_were_not_written(tmp_path):
    scores, samples, people = simulated(20)  # two East Asians, who are pooled
    found, stored = both_ways(scores, tmp_path, samples=samples, subjects=people.reset_index())
    assert any("private/full_tables" in note for note in stored.notes)
    assert_same(found, stored, [NOT_WRITTEN])


def test_a_run_gives_the_folders_result_and_is_left_alone(cohort, counted, tmp_path):
    run = veinaudit.run(cohort, tmp_path / "run", quiet=True, **counted[1]).folder
    before = {path: path.stat().st_mtime_ns for path in run.rglob("*")}
    found, stored = both_ways(run, tmp_path / "audit")
    assert_same(found, stored, [NOT_WRITTEN])
    assert {path: path.stat().st_mtime_ns for path in run.rglob("*")} == before


def test_the_papers_tables_need_a_folder():
    scores, samples, _ = simulated(6)
    with pytest.raises(veinaudit.InputError, match="needs a folder"):
        veinaudit.audit(scores, samples=samples, paper_tables=True)


PROGRAM = """
import sys

import numpy as np
import pandas as pd

import veinaudit

samples = pd.DataFrame({"subject": np.arange(36) // 3, "gender": np.repeat(["f", "m"], [15, 21])})
vectors = np.random.default_rng(0).normal(size=(36, 8)) + 3 * np.eye(12, 8).repeat(3, axis=0)
assert "impossibility" in veinaudit.audit(vectors @ vectors.T, samples=samples).tables
assert "matplotlib" not in sys.modules
"""


def test_nothing_is_written_and_matplotlib_is_not_imported(tmp_path):
    untouched = tmp_path.stat().st_mtime_ns  # a file that came and went would change it
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, check=True)
    assert tmp_path.stat().st_mtime_ns == untouched
