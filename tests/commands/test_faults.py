"""A run that is killed, interrupted or out of disk ends with the same scores."""

import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

import veinaudit

pytestmark = pytest.mark.usefixtures("no_report")
OPTIONS = {"methods": ["mc", "sift"], "quiet": True}

# Sends itself a signal at the nth call of a function, so that the point of death is repeatable.
VICTIM = """
import importlib, itertools, os, sys
from signal import SIGINT, default_int_handler, signal as handle
handle(SIGINT, default_int_handler)  # a shell starts background jobs with it ignored
import veinaudit, veinaudit.commands.study
manifest, out, module, name, nth, signal = sys.argv[1:]
module, calls = importlib.import_module(module), itertools.count(1)
original = getattr(module, name)
def fatal(*arguments, **options):
    if next(calls) == int(nth):
        os.kill(os.getpid(), int(signal))
    return original(*arguments, **options)
setattr(module, name, fatal)
veinaudit.commands.study.write_report = lambda *arguments: None
veinaudit.run(manifest, out, methods=["mc", "sift"], quiet=True)
"""


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return veinaudit.synth(tmp_path_factory.mktemp("cohort"), people=12, fingers=4, samples=3, quiet=True)


@pytest.fixture(scope="module")
def undisturbed(manifest, tmp_path_factory):
    return matrices(veinaudit.run(manifest, tmp_path_factory.mktemp("clean"), **OPTIONS))


def matrices(result):
    return [np.load(path).tobytes() for path in sorted(result.folder.glob("private/scores/*.npy"))]


@pytest.mark.parametrize(
    "death",
    [
        ("numpy", "save", 100, signal.SIGKILL),  # inside the write of a template
        ("veinaudit.recognition.tiles", "_cells", 6, signal.SIGKILL),  # between tiles
        ("veinaudit.recognition.tiles", "_cells", 11, signal.SIGINT),
        ("veinaudit.runs.staging", "move", 4, signal.SIGKILL),  # while results move into place
    ],
)
def test_a_killed_run_goes_on(manifest, undisturbed, tmp_path, death):
    arguments = [manifest, tmp_path, *death[:3], int(death[3])]
    victim = subprocess.run([sys.executable, "-c", VICTIM, *map(str, arguments)], capture_output=True)
    assert victim.returncode == -death[3], victim.stderr
    with pytest.raises(veinaudit.InputError, match="no finished run"):
        veinaudit.load(tmp_path)
    assert matrices(veinaudit.run(manifest, tmp_path, **OPTIONS)) == undisturbed


@pytest.mark.parametrize("room", [50, 2 * 144])  # files written before the disk is full
def test_a_run_goes_on_after_a_full_disk(manifest, undisturbed, tmp_path, monkeypatch, room):
    save, left = np.save, iter(range(room))

    def full(file, *arguments, **options):
        if next(left, None) is None:
            file.write(b"\x93NUM")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(file, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(np, "save", full)
        veinaudit.run(manifest, tmp_path, **OPTIONS)
    assert matrices(veinaudit.run(manifest, tmp_path, **OPTIONS)) == undisturbed


def processes_with(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("MARK") == mark and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def test_a_killed_run_leaves_no_worker(manifest, tmp_path):
    code = "import sys, veinaudit; veinaudit.paper(*sys.argv[1:], methods=['mc'], jobs=2, quiet=True)"
    victim = subprocess.Popen(
        [sys.executable, "-c", code, manifest, tmp_path], env=os.environ | {"MARK": str(tmp_path)}
    )
    while not any(tmp_path.glob("private/cache/staging/*/tables/*")):  # a worker has begun the report
        assert victim.poll() is None
        time.sleep(0.02)
    assert len(processes_with(str(tmp_path))) > 2
    victim.kill()
    victim.wait()
    _, alive = psutil.wait_procs(processes_with(str(tmp_path)), timeout=20)
    assert not alive or not processes_with(str(tmp_path))
    assert not any(tmp_path.glob("private/cache/staging/*/report.html"))
