"""Running tasks on this machine's cores or on a Dask cluster, with a progress bar."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
from joblib import Parallel, cpu_count, delayed
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from veinaudit.errors import InputError
from veinaudit.runs.cluster import connect, run_on_cluster

ALL_CORES = -1
PROCESSES_FROM = 24  # tasks; below this, starting processes costs more than the GIL does
PARENT_SECONDS = 0.05


@dataclass(frozen=True)
class Workers:
    jobs: int
    quiet: bool = True
    cluster: Any = None  # a Dask client

    def map(
        self, title: str, task: Callable, arguments: Sequence[tuple], holds_gil: bool = False
    ) -> Iterator[Any]:
        """Yield each task's result as it arrives, in any order."""
        if not arguments:
            return
        calls = (partial(_on_one_thread, task, *each) for each in arguments)
        if self.cluster:
            results = run_on_cluster(self.cluster, calls)
        else:
            results = _run_here(calls, self.jobs, in_processes=holds_gil and len(arguments) >= PROCESSES_FROM)
        console = Console(stderr=True)
        yield from track(results, f"{title:<18}", len(arguments), console=console, disable=self.quiet)

    def side_by_side(self, *calls: Callable[[], None]) -> None:
        """Make a few slow calls that hold the GIL, on this machine."""
        list(_run_here(iter(calls), self.jobs if len(calls) > 1 else 1, in_processes=True))

    def say(self, message: str) -> None:
        Console(stderr=True, quiet=self.quiet).print(message, markup=False, highlight=False)


def _run_here(calls: Iterator[Callable[[], Any]], jobs: int, in_processes: bool) -> Iterator[Any]:
    options: dict[str, Any] = {"backend": "threading"}
    if in_processes and jobs > 1:
        options = {"backend": "loky", "initializer": _end_with, "initargs": (os.getpid(),)}
    parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1, **options)
    return parallel(delayed(call)() for call in calls)


def _end_with(parent: int) -> None:
    """A worker whose parent was killed would go on with its task, and then wait for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_one_thread(task: Callable, *arguments: Any) -> Any:
    cv2.setNumThreads(1)  # the tasks are the one level of parallelism
    return task(*arguments)


@contextmanager
def start_workers(jobs: int | None, quiet: bool, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` cores, or a cluster. Meanwhile BLAS and OpenCV keep to one thread."""
    if jobs is None or jobs == ALL_CORES:
        jobs = cpu_count()
    if jobs < 1:
        raise InputError("--jobs must be at least 1. Leave it out to use all cores.")
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        yield Workers(jobs, quiet, stack.enter_context(connect(scheduler)) if scheduler else None)
