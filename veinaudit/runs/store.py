"""The output folder: one writer at a time, results that appear whole, and nobody else's files touched."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from veinaudit.errors import InputError

FORMAT = 1
LEDGER = ".veinaudit.json"  # the files that we wrote, and may therefore replace
RESULTS = ("report.html", "run.json", "settings.toml", "tables", "figures", "paper", "private")
CACHE, STAGING = Path("private/cache"), Path("private/cache/staging")


def digest(*parts: object) -> str:
    data = b"\0".join(part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(data).hexdigest()[:32]


@cache
def code_version(*patterns: str) -> str:
    """A stage's version is the digest of its source, so it cannot be forgotten when the code changes."""
    root = Path(__file__).parents[2]
    return digest(*(path.read_bytes() for pattern in patterns for path in sorted(root.glob(pattern))))


def product_version() -> str:
    return code_version(
        "veinaudit/**/*.py", "veinaudit/report/*.jinja", "extractors/*.py", "data_manifests/*.toml"
    )


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears at `path` complete or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(path.name + ".unfinished")
    try:
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def claim(out: Path, reserved: tuple[str, ...] = RESULTS) -> Iterator[Path]:
    """Lock `out`, and yield an empty staging folder whose content `publish` moves into place."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder for the results.")
    ours = owned(out) | {name for name in reserved if (out / LEDGER).exists() and (out / name).is_dir()}
    _refuse_foreign(out, set(reserved) - ours)
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".veinaudit.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is using {out}. Wait for it, or choose another folder.") from None
    with lock:
        _write_ledger(out, owned(out))
        shutil.rmtree(out / STAGING, ignore_errors=True)
        (out / STAGING).mkdir(parents=True)
        try:
            yield out / STAGING
        finally:
            shutil.rmtree(out / STAGING, ignore_errors=True)
            _prune(out, {STAGING.as_posix()})


def publish(out: Path, scores: dict[str, Path], replacing: tuple[str, ...] = RESULTS) -> None:
    """Move the staged files and these score matrices into place, and remove our others under `replacing`.

    run.json goes first and comes back last, so a folder that has one is whole.
    """
    staged = (path for path in (out / STAGING).rglob("*") if path.is_file())
    moves = {path.relative_to(out / STAGING).as_posix(): path for path in staged}
    moves |= {f"private/scores/{method}.npy": path for method, path in scores.items()}
    before = owned(out)
    stale = {name for name in before if name.split("/")[0] in replacing}
    _refuse_foreign(out, set(moves) - before)
    _write_ledger(out, before | set(moves))
    for name in sorted(stale, key=lambda name: name != "run.json"):
        if not name.startswith("private/scores/"):
            (out / name).unlink(missing_ok=True)
        elif name not in moves and (out / name).exists():  # hours of work, which a later run may want
            _move(out / name, out / CACHE / "scores" / Path(name).name)
    for name in sorted(moves, key=lambda name: name == "run.json"):
        _move(moves[name], out / name)
    _write_ledger(out, before - stale | set(moves))
    _prune(out, stale)


def _prune(out: Path, names: set[str]) -> None:
    """Remove the folders above `names` that are now empty."""
    for folder in sorted({folder for name in names for folder in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (out / folder).rmdir()


def owned(out: Path) -> set[str]:
    names = _read_json(out / LEDGER)["files"] if (out / LEDGER).exists() else []
    return {name for name in names if not Path(name).anchor and ".." not in Path(name).parts}


def read_record(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        raise InputError(
            f"{folder} holds no finished run: it has no run.json. Run the same command to finish it."
        )
    return _read_json(folder / "run.json")


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or veinaudit did not write it.") from None
    if newer:
        raise InputError(f"{path.parent} was written by a newer veinaudit. Upgrade to open it.")
    return content


def _write_ledger(out: Path, names: set[str]) -> None:
    with atomic(out / LEDGER) as file:
        file.write(json.dumps({"format": FORMAT, "files": sorted(names)}, indent=1).encode())


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _refuse_foreign(out: Path, names: set[str]) -> None:
    if found := sorted(name for name in names if os.path.lexists(out / name)):
        raise InputError(
            f"{out} holds {', '.join(found[:5])}, which veinaudit did not write and will not replace. "
            "Move that away, or choose another folder."
        )
