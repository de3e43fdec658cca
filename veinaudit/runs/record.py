"""The format of an output folder's JSON files. docs/architecture.md says how to change it."""

import json
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from veinaudit.errors import DamageError, InputError
from veinaudit.outcomes import Gate
from veinaudit.runs.digests import image_libraries

FORMAT = 2  # 1 had no checksums, and nothing on a sample's quality, problem or own attributes
RECORDED_PACKAGES = ("veinaudit", "numpy", "numba", "scipy", "pandas", "matplotlib")


def package_versions() -> dict[str, str]:
    return {package: version(package) for package in RECORDED_PACKAGES} | image_libraries()


class Versioned(BaseModel):
    """A JSON file that states its format, and from format 2 on its own checksum."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path, remedy: str) -> Self:
        """Raises DamageError, with the `remedy`, if the file is not as it was written."""
        try:
            content = json.loads(path.read_bytes())
            stated = content.pop("checksum", None)
            if stated is not None and stated != _checksum(content):
                raise ValueError("the checksum differs")
            if content["format"] <= FORMAT:
                if stated is None and content["format"] != 1:
                    raise ValueError("the checksum is gone")
                return cls.model_validate(content)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise DamageError(f"{path} is damaged, or veinaudit did not write it. {remedy}") from None
        raise InputError(f"{path.parent} was written by a newer veinaudit. Upgrade to open it.")

    def encode(self) -> bytes:
        content = {name: value for name, value in self.model_dump(mode="json").items() if value is not None}
        return json.dumps(content | {"checksum": _checksum(content)}, indent=1).encode()


def _checksum(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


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
    checksums: dict[str, int] = {}  # of the result's other files; matrices have their own
    job: str | None = None  # the digest of all that decided a run on images
    score_format: dict[str, Any] | None = None  # how a score file was read
    # These three are there if the folder holds its own scores.
    dataset: DatasetRecord | None = None
    pipeline: str | None = None
    scored: list[str] | None = None
    seals: dict[str, int] = {}  # of the matrices. Those from format 1 never get one.
