"""A data set with its scores: all that an audit needs, and all that a run keeps for later audits."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from veinaudit.comparisons.protocols import Protocol, resolve_protocol
from veinaudit.comparisons.trials import Trials, matrix_trials
from veinaudit.config.settings import Settings, resolve
from veinaudit.datasets.dataset import Dataset
from veinaudit.datasets.known import published_baselines
from veinaudit.errors import InputError
from veinaudit.outcomes import Note, texts
from veinaudit.recognition.methods import METHODS
from veinaudit.report import Context, write_table
from veinaudit.runs import store
from veinaudit.runs.results import conclude, read_private, write_private
from veinaudit.runs.workers import Workers

DESCRIPTION = ("name", "known", "notes", "synthetic", "cropped", "subset")  # of a Dataset, in run.json


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset  # its samples also have a column `failure_METHOD`: the reason, or ""
    settings: Settings
    matrices: dict[str, Path]
    pipeline: str

    @cached_property
    def protocol(self) -> Protocol:
        return resolve_protocol(self.settings.protocol, self.dataset)

    def trials(self) -> dict[str, Trials]:
        samples, splits = self.dataset.samples, self.protocol.splits
        failed = {name: (samples[f"failure_{name}"] != "").to_numpy() for name in self.settings.methods}
        trials = {name: matrix_trials(self.matrices[name], samples, splits, failed[name]) for name in failed}
        # A user's own matcher may return distances, which the audit refuses in foreign scores.
        return {name: replace(each, foreign=name not in (*METHODS, "fused")) for name, each in trials.items()}

    def context(self) -> Context:
        dataset, samples, protocol = self.dataset, self.dataset.samples, self.protocol
        failures = samples.filter(like="failure_").rename(columns=lambda name: name.removeprefix("failure_"))
        failures = failures.melt(var_name="method", value_name="reason").query("reason != ''")
        baselines = published_baselines(dataset.known, protocol.name, self.settings.preset)
        tables = {
            "Failure reasons": failures.groupby(["method", "reason"]).size().reset_index(name="images"),
            "Published error rates": baselines[baselines["method"].isin(self.settings.methods)],
        }
        tables = {title: table for title, table in tables.items() if len(table)}
        notes = [*texts(dataset.notes), *protocol.notes]
        return Context(
            dataset.name,
            dataset.synthetic,
            protocol.name,
            self.pipeline,
            notes,
            tables,
            dataset.known == "plusvein-fv3",
        )

    def stage(
        self, out: Path, record: dict[str, Any], workers: Workers, paper: bool, keep: bool = True
    ) -> None:
        """Stage the audit and, if `keep`, what `reopen` needs besides the matrices."""
        dataset, staging = self.dataset, out / store.STAGING
        if keep:
            described = {name: getattr(dataset, name) for name in DESCRIPTION} | {
                "notes": texts(dataset.notes)
            }
            record = record | {"dataset": described, "pipeline": self.pipeline, "scored": list(self.matrices)}
            write_private(dataset.samples, staging, "samples")
            write_private(dataset.people, staging, "people")
            shared = dataset.people.drop(columns=dataset.samples.columns, errors="ignore")
            write_table(
                dataset.samples.join(shared, on="subject"), staging / "private/samples.csv", dataset.synthetic
            )
        conclude(
            out,
            self.trials(),
            dataset.people,
            self.settings,
            self.context(),
            record,
            workers,
            paper,
            dataset.samples,
        )


def reopen(folder: Path) -> Experiment:
    record = store.read_record(folder)
    if "dataset" not in record:
        raise InputError(
            f"{folder} holds an audit, but not its scores. Give the run or the score file instead."
        )
    settings = resolve(None, record["settings"] | {"methods": record["scored"]})
    matrices = {name: folder / "private" / "scores" / f"{name}.npy" for name in settings.methods}
    if lost := [path for path in matrices.values() if not path.is_file()]:
        raise InputError(f"{lost[0]} is gone. Run the command that made it again.")
    samples, people = read_private(folder, "samples"), read_private(folder, "people")
    record["dataset"]["notes"] = [Note(text) for text in record["dataset"]["notes"]]
    return Experiment(
        Dataset(samples=samples, people=people, **record["dataset"]), settings, matrices, record["pipeline"]
    )


def identical_images(samples: pd.DataFrame, pixels: pd.Series) -> pd.DataFrame:
    """The samples whose pixels another sample shares, numbered by `copy_of` the first such row."""
    first = pd.Series(samples.index).groupby(pixels).transform("first")
    return samples.assign(row=samples.index, copy_of=first.astype("Int64"))[
        pixels.duplicated(keep=False) & pixels.notna()
    ]
