"""The output folder: one writer at a time, results that appear whole, and nobody else's files touched."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from veinaudit.errors import InputError

FORMAT = 1
LEDGER = ".veinaudit.json"  # the files that we wrote, and may therefore replace
RESERVED = ("report.html", "run.json", "settings.toml", "tables", "figures", "paper", "private")
CACHE, STAGING = Path("private/cache"), Path("private/cache/staging")


def digest(*parts: object) -> str:
    data = b"\0".join(part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(data).hexdigest()[:32]


@cache
def code_version(*patterns: str) -> str:
    """A stage's version is the digest of its source, so it cannot be forgotten when the code changes."""
    root = Path(__file__).parent.parent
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
def claim(out: Path, reserved: tuple[str, ...] = RESERVED) -> Iterator[Path]:
    """Lock `out`, and yield an empty staging folder whose content `publish` moves into place."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder for the results.")
    if not (out / LEDGER).exists():
        _refuse_foreign(out, [name for name in reserved if os.path.lexists(out / name)])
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


def publish(out: Path, scores: dict[str, Path], replace_all: bool = True) -> None:
    """Replace the previous result with the staged files and these score matrices.

    run.json goes first and comes back last, so a folder that has one is whole.
    """
    moves = {
        path.relative_to(out / STAGING).as_posix(): path
        for path in (out / STAGING).rglob("*")
        if path.is_file()
    }
    moves |= {f"private/scores/{method}.npy": path for method, path in scores.items()}
    before = owned(out)
    _refuse_foreign(out, [name for name in moves if name not in before and os.path.lexists(out / name)])
    _write_ledger(out, before | set(moves))
    for name in sorted(before if replace_all else (), key=lambda name: name != "run.json"):
        if name.startswith("private/scores/"):
            if name not in moves and (out / name).exists():  # hours of work, which a later run may want
                _move(out / name, out / CACHE / "scores" / Path(name).name)
        else:
            (out / name).unlink(missing_ok=True)
    for name in sorted(moves, key=lambda name: name == "run.json"):
        _move(moves[name], out / name)
    _write_ledger(out, set(moves) if replace_all else before | set(moves))
    for folder in {(out / name).parent for name in before} - {out}:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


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


def _refuse_foreign(out: Path, names: list[str]) -> None:
    if names:
        raise InputError(
            f"{out} holds {', '.join(names[:5])}, which veinaudit did not write and will not replace. "
            "Move that away, or choose another folder."
        )
