"""Any output folder: one writer at a time, results that appear whole, and nobody else's files touched."""

import os
import shutil
import stat
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from veinaudit.errors import DamageError, InputError
from veinaudit.runs.files import OWNER_ONLY, UNFINISHED, atomic, flush, move
from veinaudit.runs.record import Ledger, Record

LEDGER = ".veinaudit.json"
LOCK = ".veinaudit.lock"
RECORD = "run.json"  # removed first and written last, so a folder that has one is whole
PRIVATE = "private"
CACHE = "private/cache"
STAGING = "private/cache/staging"
SCORES = "private/scores"
EXPORTS = "private/bob"
COHORT = "private/cohort"  # the demo's images


@dataclass(frozen=True)
class Staging:
    """A claimed folder, and the place where its next results are written."""

    out: Path
    reserved: Collection[str]  # the names at its top that are ours to write
    path: Path  # this run's own, so that nothing left running from a killed one can write into it

    def add(self) -> None:
        """Move the staged files into place, beside those that are there."""
        self._publish(self.staged(), stale=set(), spare={})

    def replace(self, extra: dict[str, Path] | None = None, spare: dict[str, Path] | None = None) -> None:
        """Move the staged files into place, and remove the last result.

        Parameters
        ----------
        extra : dict, optional
            Further files of the result, by their names in the folder. They may be in place already.
        spare : dict, optional
            Where to put files of the last result that are worth keeping, by their names.
        """
        stale = {name for name in owned_files(self.out) if name.split("/")[0] in self.reserved}
        self._publish(self.staged() | (extra or {}), stale, spare or {})

    def staged(self) -> dict[str, Path]:
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path.relative_to(self.path).as_posix(): path for path in files}

    def _publish(self, new: dict[str, Path], stale: set[str], spare: dict[str, Path]) -> None:
        out = self.out
        owned = owned_files(out)
        _refuse_foreign(out, set(new) - owned)
        for name, path in new.items():
            flush(path)  # or a power cut could leave the new name on the old, empty file
            if name.startswith(f"{PRIVATE}/"):
                path.chmod(OWNER_ONLY)
        _write_ledger(out, owned | set(new))
        for name in sorted(stale, key=lambda name: name != RECORD):
            if name not in spare:
                (out / name).unlink(missing_ok=True)
            elif name not in new and (out / name).exists():
                move(out / name, spare[name])
        for name in sorted(new, key=lambda name: name == RECORD):
            move(new[name], out / name)
        _write_ledger(out, (owned - stale) | set(new))
        _remove_empty_parents(out, stale)


@contextmanager
def claim(out: Path, reserved: Collection[str]) -> Iterator[Staging]:
    """Lock `out`, and give an empty staging folder. Refuses if somebody else's file has a reserved name."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder for the results.")
    ours = owned_files(out)
    if ours or (out / LEDGER).exists():
        ours |= {name for name in reserved if (out / name).is_dir()}
    if (out / PRIVATE).is_dir() and set((out / PRIVATE).iterdir()) <= {out / CACHE, out / COHORT}:
        ours.add(PRIVATE)  # made beforehand to be shared, or left to save its cache
    _refuse_foreign(out, set(reserved) - ours)
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is using {out}. Wait for it, or choose another folder.") from None
    with lock:
        _write_ledger(out, owned_files(out))
        _close_private(out / PRIVATE)
        shutil.rmtree(out / STAGING, ignore_errors=True)
        for leftover in (out / CACHE).rglob(f"*{UNFINISHED}"):
            leftover.unlink()
        staging = Staging(out, reserved, out / STAGING / uuid.uuid4().hex)
        staging.path.mkdir(parents=True)
        try:
            yield staging
        finally:
            shutil.rmtree(out / STAGING, ignore_errors=True)
            _remove_empty_parents(out, {STAGING})


def _close_private(private: Path) -> None:
    """Leave it to its owner, unless they have opened it to a group and to nobody else."""
    private.mkdir(stat.S_IRWXU, exist_ok=True)
    if private.stat().st_mode & stat.S_IRWXO:
        private.chmod(stat.S_IRWXU)


def owned_files(out: Path) -> set[str]:
    """The files in the ledger. Names that lead out of the folder are ignored."""
    remedy = f"Delete it, move the results beside it away but for {CACHE}, and give the command again."
    try:
        names = Ledger.read(out / LEDGER, remedy).files
    except FileNotFoundError:
        names = _recorded_files(out)
    except DamageError:
        if not (names := _recorded_files(out)):
            raise
    return {name for name in names if not Path(name).anchor and ".." not in Path(name).parts}


def _recorded_files(out: Path) -> list[str]:
    """What the ledger held, if a sound record tells."""
    try:
        record = Record.read(out / RECORD, "")
    except (DamageError, OSError):
        return []
    if not record.checksums:
        return []
    matrices = [f"{SCORES}/{method}.npy" for method in record.scored or ()]
    endings = (".csv", "-dev.csv", ".json")
    exports = [f"{EXPORTS}/{method}{ending}" for method in record.scored or () for ending in endings]
    return [RECORD, *record.checksums, *matrices, *(name for name in exports if (out / name).exists())]


def _write_ledger(out: Path, names: set[str]) -> None:
    with atomic(out / LEDGER, durable=True) as file:
        file.write(Ledger(files=sorted(names)).encode())


def _remove_empty_parents(out: Path, names: set[str]) -> None:
    parents = {parent for name in names for parent in Path(name).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            if parent == Path(PRIVATE) and (out / parent).stat().st_mode & stat.S_IRWXG:
                continue  # it is shared on purpose
            (out / parent).rmdir()


def _refuse_foreign(out: Path, names: set[str]) -> None:
    if found := sorted(name for name in names if os.path.lexists(out / name)):
        raise InputError(
            f"{out} holds {', '.join(found[:5])}, which veinaudit did not write and will not replace. "
            "Move that away, or choose another folder."
        )
