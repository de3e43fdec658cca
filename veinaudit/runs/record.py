"""The format of an output folder's JSON files. docs/architecture.md says how to change it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from veinaudit.errors import InputError
from veinaudit.outcomes import Gate
from veinaudit.runs.digests import IMAGE_LIBRARIES

FORMAT = 2  # since 1, a run's samples also have their quality and problem, and may have attributes
RECORDED_PACKAGES = ("veinaudit", "numpy", "numba", "scipy", "pandas", "matplotlib", *IMAGE_LIBRARIES)


def package_versions() -> dict[str, str]:
    return {package: version(package) for package in RECORDED_PACKAGES}


class Versioned(BaseModel):
    """A JSON file that states its format."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        with _refusing_damage(path):
            content = json.loads(path.read_bytes())
            newer = content["format"] > FORMAT
        if newer:
            raise InputError(f"{path.parent} was written by a newer veinaudit. Upgrade to open it.")
        with _refusing_damage(path):
            return cls.model_validate(content)

    def encode(self) -> bytes:
        content = {name: value for name, value in self.model_dump(mode="json").items() if value is not None}
        return json.dumps(content, indent=1, sort_keys=True).encode()


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or veinaudit did not write it.") from None


class Ledger(Versioned):
    """`.veinaudit.json`: the files that we wrote, and may therefore replace."""

    files: list[str]


class DatasetRecord(BaseModel):
    """What a run keeps of its data set, apart from the tables of samples and people."""

    name: str
    known: str | None
    notes: list[str]
    reading: list[str] = []  # the notes on how it was read
    has_sample_columns: bool = False
    synthetic: bool
    cropped: bool | None
    subset: str | None


class Record(Versioned):
    """`run.json`. All of it can be published."""

    input_digest: str
    synthetic: bool
    settings: dict[str, Any]
    tables: list[str]
    findings: list[str]
    notes: list[str]
    gate: Gate
    versions: dict[str, str] = {}
    timings: dict[str, float] = {}  # seconds, by stage
    job: str | None = None  # the digest of all that decided a run on images
    score_format: dict[str, Any] | None = None  # how a score file was read
    # These three are there if the folder holds its own scores.
    dataset: DatasetRecord | None = None
    pipeline: str | None = None
    scored: list[str] | None = None
