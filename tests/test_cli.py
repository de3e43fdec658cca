import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pandas as pd
import pytest

import veinaudit
from veinaudit.runs import record


def cli(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "veinaudit", *map(str, arguments)], capture_output=True, text=True
    )


def test_help_imports_nothing_heavy():
    code = "import sys, veinaudit.cli; print({'numpy', 'pandas', 'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_public_name_resolves():
    assert all(callable(getattr(veinaudit, name)) for name in veinaudit.__all__)
    assert veinaudit.matching.miura_scores


@pytest.mark.parametrize(
    ("command", "cause"),
    [("run missing.csv", "missing.csv"), ("audit .", "no finished run"), ("synth --people 0", "at least 1")],
)
def test_bad_input_exits_2_with_one_message(tmp_path, command, cause):
    done = cli(*command.split(), "-o", tmp_path / "out")
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_labels_cannot_command_the_terminal(tmp_path):
    (tmp_path / "scores.csv").write_text(
        "reference,probe,score\n" + "a\x1b[2J,a\x1b[2J,1\na\x1b[2J,b\x07,0\n"
    )
    (tmp_path / "people.csv").write_text("subject,age\nc\x9b,1\n", encoding="utf-8")
    done = cli(
        "audit", tmp_path / "scores.csv", "--subjects", tmp_path / "people.csv", "-o", tmp_path / "out"
    )
    assert "a\\x1b[2J" in done.stderr and not re.search("[\x07\x1b\x9b]", done.stderr)


def test_it_runs_where_numba_has_nowhere_to_cache(tmp_path):
    """As root can write anywhere, the folders are blocked by files."""
    for package in ("veinaudit", "extractors"):
        source = Path(veinaudit.__file__).parents[1] / package
        shutil.copytree(source, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}
    code = (
        "import numpy as np, veinaudit.commands.run, veinaudit.evaluation.counting.histograms as h;"
        "print(h.find_bins(np.ones(1), np.arange(3.0)), h.__file__)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.startswith(f"[1] {tmp_path}")


def test_opencv_may_come_under_any_name(monkeypatch):
    installed = importlib.metadata.version
    monkeypatch.setattr(record, "version", lambda name: installed(name.replace("opencv", "absent")))
    assert record.package_versions()["cv2"] == cv2.__version__


def test_the_demo_publishes_nothing_personal_and_nothing_stale(tmp_path):
    done = cli("demo", "--people", 7, "--method", "mc", "--max-ratio", 2, "-o", tmp_path)
    assert done.returncode == 4, done.stderr
    assert "Synthetic" in done.stdout
    public = [path for path in tmp_path.rglob("*.*") if "private" not in path.parts and path.name[0] != "."]
    assert {"report.html", "table1.tex", "claims.csv", "differentials.csv"} <= {path.name for path in public}
    for path in public:
        if path.suffix not in (".png", ".pdf"):
            text = path.read_text(encoding="utf-8")
            assert "synthetic" in text.lower(), path
            assert not re.search(rf"synthetic\d\d\d|left_index|{re.escape(str(tmp_path))}", text), path

    (tmp_path / "tables/mine.csv").write_text("mine")
    done = cli("audit", tmp_path, "--attribute", "gender", "--quiet", "-o", tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (4, "", "")  # the run's gate still applies
    assert not (tmp_path / "paper").exists()
    assert (tmp_path / "tables/mine.csv").read_text() == "mine"
    assert "age" not in set(pd.read_csv(tmp_path / "tables/groups.csv")["attribute"])
