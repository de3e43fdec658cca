"""What a finished command leaves in its folder, and how it is read back."""

import json
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from veinaudit.comparisons.trials import Trials
from veinaudit.config.settings import IMAGE_SETTINGS, Settings, plain
from veinaudit.errors import InputError
from veinaudit.evaluation.audit import PAPER_NOTE, evaluate
from veinaudit.report import Context, write_paper, write_report, write_table
from veinaudit.report.output import SYNTHETIC
from veinaudit.runs import store
from veinaudit.runs.workers import Workers

PACKAGES = ("veinaudit", "numpy", "numba", "scipy", "pandas", "matplotlib", "opencv-python-headless")
HEADINGS = {
    "failed_images": "failed images",
    "eer": "EER",
    "fnmr_at_fmr_0.01": "FNMR at FMR 1%",
    "fnmr_at_fmr_0.001": "at FMR 0.1%",
    "fmr_at_fnmr_0.001": "FMR at FNMR 0.1%",
}


@dataclass(frozen=True)
class Result:
    """The tables are those of `folder/tables`, by file name, and can all be published."""

    folder: Path
    tables: dict[str, pd.DataFrame] = field(repr=False)
    findings: list[str]
    notes: list[str]
    gate: int  # 0: passed or not asked for; 3: failed; 4: the data cannot tell
    synthetic: bool

    @property
    def performance(self) -> pd.DataFrame:
        return self.tables["performance"]

    @property
    def groups(self) -> pd.DataFrame:
        return self.tables["groups"]

    @property
    def differentials(self) -> pd.DataFrame:
        return self.tables["differentials"]

    def summary(self) -> str:
        """The main rates and the findings, for a terminal."""
        table = self.performance.filter(["method", "genuine", "impostor", *HEADINGS]).rename(columns=HEADINGS)
        rates = table.to_string(index=False, float_format=lambda rate: f"{rate:.3%}", na_rep="undefined")
        paragraphs = [textwrap.fill(text, 100) for text in (*self.findings, *self.notes)]
        return "\n\n".join(
            [*[SYNTHETIC] * self.synthetic, rates, *paragraphs, f"Report: {self.folder / 'report.html'}"]
        )


def load(folder: Path | str) -> Result:
    """The result in a finished folder, with nothing computed again."""
    folder = Path(folder)
    record = store.read_record(folder)
    tables = {name: read_private(folder, f"tables/{name}") for name in record["tables"]}
    return Result(folder, tables, record["findings"], record["notes"], record["gate"], record["synthetic"])


def read_private(folder: Path, name: str) -> pd.DataFrame:
    """Tables are read back from Parquet, since CSV cannot tell the group 001 from 1, or NA from nothing."""
    try:
        return pd.read_parquet(folder / "private" / f"{name}.parquet")
    except (OSError, ValueError):
        raise InputError(
            f"{folder} has lost private/{name}.parquet. Run the command that made it again."
        ) from None


def write_private(table: pd.DataFrame, folder: Path, name: str) -> None:
    with store.atomic(folder / "private" / f"{name}.parquet") as file:
        table.to_parquet(file)


@contextmanager
def timed(record: dict[str, Any], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    record.setdefault("timings", {})[stage] = round(time.perf_counter() - start, 3)


def versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


def conclude(
    out: Path,
    trials: dict[str, Trials],
    people: pd.DataFrame | None,
    settings: Settings,
    context: Context,
    record: dict[str, Any],
    workers: Workers,
    paper: bool,
    samples: pd.DataFrame | None = None,
) -> None:
    """Audit the trials, and stage the tables, the report, the settings and `record` as run.json."""
    staging = out / store.STAGING
    workers.say("Auditing")
    with timed(record, "audit"):
        audit = evaluate(trials, people, settings, workers.jobs)
    if "Published error rates" in context.extra_tables:
        ours = audit.tables["performance"].filter(regex="^(method|(development_)?eer(_low|_high)?)$")
        beside = ours.merge(context.extra_tables["Published error rates"], on="method")
        context = replace(context, extra_tables=context.extra_tables | {"Published error rates": beside})
    writers = []
    if paper:
        with timed(record, "paper"):
            theirs = evaluate(trials, people, settings, workers.jobs, paper=True)
        writers.append(partial(write_paper, theirs, staging.resolve(), context))
        context = replace(
            context, notes=context.notes + [n for n in theirs.notes if n.startswith(PAPER_NOTE)]
        )
    writers.append(partial(write_report, audit, staging.resolve(), context))
    with timed(record, "report"):
        workers.side_by_side(*writers)
    for name, table in audit.private.items():
        if samples is not None:
            paths = samples["path"].to_numpy()
            table = table.assign(
                **{c.replace("row", "path"): paths[table[c]] for c in table.filter(regex="row$")}
            )
        write_table(table, staging / "private" / f"{name}.csv", context.synthetic)
    tables = audit.tables | {title.lower().replace(" ", "_"): t for title, t in context.extra_tables.items()}
    for name, table in tables.items():
        write_private(table, staging, f"tables/{name}")
    # Scores from elsewhere were made by no method, preset or protocol of ours.
    used = {k: v for k, v in plain(settings).items() if samples is not None or k not in IMAGE_SETTINGS}
    heading = "# The data was synthetic.\n" * context.synthetic
    (staging / "settings.toml").write_text(heading + tomli_w.dumps(used), encoding="utf-8")
    record = record | {
        "format": store.FORMAT,
        "synthetic": context.synthetic,
        "settings": used,
        "versions": versions(),
        "tables": list(tables),
        "findings": audit.findings,
        "notes": [*context.notes, *audit.notes],
        "gate": audit.gate,
    }
    (staging / "run.json").write_text(json.dumps(record, indent=1, sort_keys=True), encoding="utf-8")
