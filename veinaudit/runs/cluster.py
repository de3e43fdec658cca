"""Tasks on a Dask cluster, through its own futures. Workers may come and go."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from veinaudit.errors import InputError
from veinaudit.runs.digests import digest, image_libraries, product_version

SCHEDULER_SECONDS = 10
FIRST_WORKER_SECONDS = 600  # a batch queue may be slow to start one,
NEXT_WORKER_SECONDS = 60  # but a nanny replaces one at once
TASKS_A_THREAD = 4  # in flight, so that no worker waits and few results pile up
POLL_SECONDS = 0.01
CENSUS_SECONDS = 1
GO_ON = "Give the same command again to go on; finished work is kept."
OTHER_VERSION = "The Dask scheduler and every worker need the same veinaudit and image libraries as here."


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """A client. Dask would log a traceback for every fault that we report in a line."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install veinaudit with its `cluster` extra.") from None
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        try:
            client = Client(scheduler, timeout=SCHEDULER_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:  # the last is for TLS without its certificates
            raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
        with client:
            yield client
    finally:
        logger.setLevel(level)


def run_on_cluster(client: Any, calls: Iterable[Callable[[], Any]]) -> Iterator[Any]:
    """Yield each call's result as it arrives, in any order."""
    checked = (partial(_on_same_version, _version(), call) for call in calls)
    pending: list[Any] = []
    threads, counted = 0, -float("inf")
    deadline = time.monotonic() + FIRST_WORKER_SECONDS
    while True:
        if time.monotonic() > counted + CENSUS_SECONDS:
            threads, counted = sum(_ask(client, client.nthreads).values()), time.monotonic()
            if threads:
                deadline = counted + NEXT_WORKER_SECONDS
            elif counted > deadline:
                raise InputError(f"The Dask cluster has no workers: none joined, or all have died. {GO_ON}")
        room = max(0, TASKS_A_THREAD * (threads + 1) - len(pending))
        pending += [_ask(client, partial(client.submit, call, pure=False)) for call in islice(checked, room)]
        if not pending:
            return
        finished = [future for future in pending if future.done()]
        if not finished:
            time.sleep(POLL_SECONDS)
        for future in finished:
            try:
                result = _result(client, future)
            except TimeoutError:  # its worker died with it, and it is being made again
                break
            pending.remove(future)
            yield result


def _result(client: Any, future: Any) -> Any:
    from distributed import KilledWorker

    if future.status != "error":
        return _ask(client, partial(future.result, timeout=SCHEDULER_SECONDS))
    error = future.exception()
    if isinstance(error, KilledWorker):
        raise InputError(
            f"A task killed every Dask worker that it ran on. They may be short of memory, or a method may "
            f"crash; try without --scheduler. {GO_ON}"
        )
    for cause in (error, error.__cause__):  # the scheduler reads the tasks too, and wraps its errors
        if isinstance(cause, ImportError):
            raise InputError(f"{OTHER_VERSION} One says: {cause}")
    raise error


def _ask(client: Any, request: Callable[[], Any]) -> Any:
    """Dask has many errors for a scheduler that is gone."""
    try:
        if client.status == "running":
            return request()
    except Exception as error:
        if isinstance(error, TimeoutError) and client.status == "running":
            raise
    raise InputError(f"The connection to the Dask scheduler was lost. {GO_ON}")


def _on_same_version(version: str, call: Callable[[], Any]) -> Any:
    """Each task checks its own worker, so one that joins late is checked too."""
    if _version() != version:
        raise InputError(OTHER_VERSION)
    return call()


def _version() -> str:
    return digest(product_version(), image_libraries())
