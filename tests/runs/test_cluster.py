"""Dask's faults, on a scheduler and workers that are processes of this machine."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from running import run, same, scores

import veinaudit
from veinaudit import InputError
from veinaudit.recognition.methods import METHODS
from veinaudit.runs import cluster
from veinaudit.runs.workers import start_workers

pytestmark = pytest.mark.usefixtures("no_report")


class Cluster:
    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self.start("scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0")

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def worker(self, *options):
        return self.start(
            "worker",
            self.address,
            "--nthreads",
            "1",
            "--no-nanny",
            "--dashboard-address",
            "127.0.0.1:0",
            *options,
        )

    def map(self, task, arguments):
        with start_workers(1, True, self.address) as workers:
            yield from workers.map("", task, arguments)


@pytest.fixture
def dask(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "SCHEDULER_SECONDS", 60)
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


# As lambdas, they are sent by value: the workers cannot import this file.
die = lambda: os.kill(os.getpid(), signal.SIGKILL)  # noqa: E731
whose = lambda seconds: time.sleep(seconds) or os.getpid()  # noqa: E731


def test_a_cluster_that_loses_a_worker_gives_the_same_scores(dask, cohort, tmp_path):
    workers = [dask.worker(), dask.worker()]
    marker = tmp_path / "died"

    def match(references, probes):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return METHODS["mc"].match(references, probes)
        die()

    fatal = veinaudit.Method("own", METHODS["mc"].extract, match, symmetric=True)
    run(cohort, tmp_path / "there", methods=[fatal], scheduler=dask.address)
    run(cohort, tmp_path / "here")
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert same(scores(tmp_path / "there", "own"), scores(tmp_path / "here"))


def test_a_task_that_kills_every_worker(dask):
    for _ in range(2):
        dask.worker()
    with pytest.raises(InputError, match="killed every Dask worker"):
        list(dask.map(die, [()]))


def test_a_cluster_whose_last_worker_dies(dask, monkeypatch):
    monkeypatch.setattr(cluster, "NEXT_WORKER_SECONDS", 1)
    worker = dask.worker()
    with pytest.raises(InputError, match="has no workers"):
        for _ in dask.map(whose, [(0.1,)] * 1000):
            time.sleep(cluster.CENSUS_SECONDS)
            monkeypatch.setattr(cluster, "SCHEDULER_SECONDS", 2)  # for a result that died with it
            worker.kill()


def test_a_lost_scheduler(dask, monkeypatch, capfd):
    dask.worker()
    with pytest.raises(InputError, match="scheduler was lost"):
        for _ in dask.map(whose, [(0.1,)] * 1000):
            dask.scheduler.kill()
    assert "Traceback" not in capfd.readouterr().err


def test_a_late_worker_joins_in_and_is_checked(dask):
    workers, seen = [dask.worker()], set()
    outdated = "from veinaudit.runs import cluster; cluster._version = lambda: 'another'"
    with pytest.raises(InputError, match="same veinaudit"):
        for process in dask.map(whose, [(0.05,)] * 4000):
            seen.add(process)
            if len(seen) == len(workers) < 3:  # another joins once each has done a task
                workers.append(dask.worker("--preload", outdated) if len(workers) == 2 else dask.worker())
    assert seen == {worker.pid for worker in workers[:2]}
