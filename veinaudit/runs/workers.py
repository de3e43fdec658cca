"""Running tasks on this machine's cores or on a Dask cluster, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from veinaudit.errors import InputError
from veinaudit.runs.digests import digest, image_libraries, product_version

ALL_CORES = -1
PROCESSES_FROM = 24  # tasks; below this, starting processes costs more than the GIL does
SCHEDULER_SECONDS = 10
FIRST_WORKER_SECONDS = 600  # a batch queue may be slow to start one


@dataclass(frozen=True)
class Workers:
    jobs: int
    quiet: bool = True
    cluster: bool = False

    def map(
        self, title: str, task: Callable, arguments: Sequence[tuple], holds_gil: bool = False
    ) -> Iterator[Any]:
        """Yield each task's result as it arrives, in any order."""
        if not arguments:
            return
        backend, jobs = "threading", self.jobs
        if self.cluster:
            backend, jobs = "dask", ALL_CORES
        elif holds_gil and self.jobs > 1 and len(arguments) >= PROCESSES_FROM:
            backend = "loky"
        with parallel_config(backend):
            parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            results = parallel(delayed(_on_one_thread)(task, *each) for each in arguments)
            console = Console(stderr=True)
            yield from track(results, f"{title:<18}", len(arguments), console=console, disable=self.quiet)

    def side_by_side(self, *calls: Callable[[], None]) -> None:
        """Make a few slow calls that hold the GIL, on this machine."""
        jobs = self.jobs if len(calls) > 1 else 1
        Parallel(jobs, backend="loky")(delayed(call)() for call in calls)

    def say(self, message: str) -> None:
        Console(stderr=True, quiet=self.quiet).print(message, markup=False, highlight=False)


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
        if scheduler:
            client = stack.enter_context(_connect(scheduler))
            _check_cluster(client)
        yield Workers(jobs, quiet, cluster=bool(scheduler))


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install veinaudit with its `cluster` extra.") from None
    try:
        return Client(scheduler, timeout=SCHEDULER_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None


def _check_cluster(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        versions = set(client.run(_versions).values())
    except TimeoutError:
        raise InputError("No worker joined the Dask scheduler within ten minutes.") from None
    except ImportError:
        versions = set()
    if versions != {_versions()}:
        raise InputError("Every Dask worker needs the same veinaudit and image libraries as this machine.")


def _versions() -> str:
    return digest(product_version(), image_libraries())
