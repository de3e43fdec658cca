"""A run that is killed, interrupted, out of disk or short of a worker ends with the same scores."""

import errno
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

import veinaudit
from veinaudit.recognition.methods import METHODS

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


def test_a_cluster_that_loses_a_worker_gives_the_same_scores(manifest, undisturbed, tmp_path):
    from distributed import Client

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, marker = f"tcp://127.0.0.1:{port}", tmp_path / "died"

    def match(references, probes):
        import os

        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return METHODS["mc"].match(references, probes)
        os.kill(os.getpid(), signal.SIGKILL)

    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0")
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        fatal = veinaudit.Method("mc2", METHODS["mc"].extract, match, symmetric=True)
        result = veinaudit.run(
            manifest, tmp_path / "out", methods=[fatal, "sift"], scheduler=address, quiet=True
        )
        time.sleep(0.1)
        assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert matrices(result) == undisturbed
