"""A run folder: where everything in it lies, how it is read, and how a new result replaces it."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pandas as pd
import tomli_w

from veinaudit.errors import DamageError, InputError
from veinaudit.runs.files import checksum
from veinaudit.runs.record import DatasetRecord, Record, package_versions
from veinaudit.runs.result import Result
from veinaudit.runs.staging import CACHE, RECORD, SCORES, Staging, claim, owned_files

SETTINGS = "settings.toml"
RESULTS = ("report.html", RECORD, SETTINGS, "tables", "figures", "paper", "private")
FULL_TABLES = "private/full_tables"
REMEDY = "Give the command that made the folder again; `veinaudit run` computes only the damaged part."
OUTLINES = "private/outlines.png"
REVIEW = "private/review.csv"
IDENTICAL_IMAGES = "private/identical_images.csv"


@dataclass(frozen=True)
class KeptRun:
    """What a folder keeps so that its scores can be audited again."""

    dataset: DatasetRecord
    samples: pd.DataFrame
    people: pd.DataFrame
    sample_columns: pd.DataFrame
    pipeline: str
    matrices: dict[str, Path]
    seals: dict[str, int]


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.cache = self.path / CACHE

    def __str__(self) -> str:
        return str(self.path)

    def matrix(self, method: str) -> Path:
        return self.path / SCORES / f"{method}.npy"

    def unfinished_matrix(self, method: str) -> Path:
        return self.cache / "scores" / f"{method}.npy"

    @property
    def is_finished(self) -> bool:
        return (self.path / RECORD).is_file()

    @property
    def holds_scores(self) -> bool:
        try:
            return self.is_finished and self.record().dataset is not None
        except DamageError:
            return any(self.path.glob(f"{SCORES}/*.npy"))

    def holds_job(self, job: str) -> bool:
        """Whether it holds this very job's result, with no file but a matrix removed or changed since."""
        try:
            if not self.is_finished or (record := self.record()).job != job:
                return False
            for name in record.checksums:
                self.check(name, record)
        except DamageError:
            return False
        return True

    def check(self, name: str, record: Record) -> None:
        """Raises DamageError if a file of the result is gone or changed."""
        path = self.path / name
        if not path.is_file():
            raise DamageError(f"{path} is gone. {REMEDY}")
        if name in record.checksums and checksum(path) != record.checksums[name]:
            raise DamageError(f"{path} is damaged. {REMEDY}")

    def record(self) -> Record:
        if not self.is_finished:
            raise InputError(
                f"{self} holds no finished run: it has no run.json. Run the same command to finish it."
            )
        return Record.read(self.path / RECORD, REMEDY)

    def result(self) -> Result:
        record = self.record()
        tables = {name: self._stored(f"tables/{name}", record) for name in record.tables}
        return Result(self.path, tables, record.findings, record.notes, record.gate, record.synthetic)

    def kept_run(self) -> KeptRun:
        record = self.record()
        if not (record.dataset and record.pipeline and record.scored):
            raise InputError(
                f"{self} holds an audit, but not its scores. Give the run or the score file instead."
            )
        matrices = {method: self.matrix(method) for method in record.scored}
        samples, people = self._stored("samples", record), self._stored("people", record)
        columns = (
            self._stored("sample_columns", record) if record.dataset.has_sample_columns else pd.DataFrame()
        )
        return KeptRun(record.dataset, samples, people, columns, record.pipeline, matrices, record.seals)

    def _stored(self, name: str, record: Record) -> pd.DataFrame:
        self.check(_parquet(name), record)
        try:
            return pd.read_parquet(self.path / _parquet(name))
        except (OSError, ValueError):  # format 1 has no checksums
            raise DamageError(f"{self.path / _parquet(name)} is damaged. {REMEDY}") from None

    @contextmanager
    def claim(self) -> Iterator["Draft"]:
        """Lock the folder. Its last result stays whole until the draft is published."""
        with claim(self.path, RESULTS) as staging:
            yield Draft(self, staging)


def _parquet(name: str) -> str:
    """Tables are read back from Parquet, since CSV cannot tell the group 001 from 1, or NA from nothing."""
    return f"private/{name}.parquet"


def as_stored(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the types that a folder would give it back with."""
    return pd.read_parquet(BytesIO(table.to_parquet()))


class Draft:
    """A folder's next result, while it is being written."""

    def __init__(self, folder: RunFolder, staging: Staging) -> None:
        self.folder = folder
        self.staging = staging
        self.path = staging.path.resolve()  # other processes write here too
        self._timings: dict[str, float] = {}

    def file(self, name: str) -> Path:
        """Where to write what will be `name` in the folder."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._timings[stage] = round(time.perf_counter() - start, 3)

    def keep_review(self) -> None:
        """Carry over what only a run on images can write."""
        for name in (OUTLINES, REVIEW, IDENTICAL_IMAGES):
            if (self.folder.path / name).exists():
                self.folder.check(name, self.folder.record())
                shutil.copyfile(self.folder.path / name, self.file(name))

    def publish(self, record: Record, tables: dict[str, pd.DataFrame], kept: KeptRun | None) -> Result:
        """Replace the last result with the files written so far, and with all that is read back later."""
        stored = {f"tables/{name}": table for name, table in tables.items()}
        completed: dict[str, object] = {"timings": self._timings, "versions": package_versions()}
        matrices = {}
        if kept:
            stored |= {"samples": kept.samples, "people": kept.people}
            if kept.dataset.has_sample_columns:
                stored["sample_columns"] = kept.sample_columns
            completed |= {"dataset": kept.dataset, "pipeline": kept.pipeline, "scored": list(kept.matrices)}
            completed["seals"] = kept.seals
            matrices = {f"{SCORES}/{method}.npy": path for method, path in kept.matrices.items()}
        for name, table in stored.items():
            table.to_parquet(self.file(_parquet(name)))
        heading = "# The data was synthetic.\n" if record.synthetic else ""
        self.file(SETTINGS).write_text(heading + tomli_w.dumps(record.settings), encoding="utf-8")
        completed["checksums"] = {name: checksum(path) for name, path in self.staging.staged().items()}
        self.file(RECORD).write_bytes(record.model_copy(update=completed).encode())
        self.replace(matrices)
        return self.folder.result()

    def replace(self, matrices: dict[str, Path] | None = None) -> None:
        """Replace the last result with the files written so far."""
        # A matrix is hours of work, which a later run may want.
        old = [name for name in owned_files(self.folder.path) if name.startswith(SCORES)]
        spare = {name: self.folder.unfinished_matrix(Path(name).stem) for name in old}
        self.staging.replace(matrices, spare)
