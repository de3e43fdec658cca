"""Several data sets, each in a folder of its own."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from veinaudit.commands.run import run
from veinaudit.config.settings import resolve
from veinaudit.datasets.dataset import Source, load_dataset
from veinaudit.errors import InputError
from veinaudit.report import write_table
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result


def run_each(
    datasets: Sequence[Path | str], out: Path | str, *, subjects: Sequence[Source] = (), **options: Any
) -> dict[str, Result]:
    """Run several data sets, and compare them in `out/tables/datasets.csv`.

    Parameters
    ----------
    datasets : sequence of paths
        Manifests, or folders of known data sets.
    out : path
        Each data set gets a folder under this one.
    subjects : sequence of paths or DataFrames
        No table of people, one for all the data sets, or one for each.
    **options
        As for `run`.

    Returns
    -------
    dict of Result
        By the name of each folder.
    """
    tables: list[Source | None] = list(subjects) or [None]
    if len(tables) == 1:
        tables *= len(datasets)
    if len(tables) != len(datasets):
        raise InputError("Give --subjects once for all the data sets, or once for each, in their order.")
    named = {name: options.get(name) for name in ("subset", "attributes", "intersections", "cuts")}
    settings = resolve(options.get("config"), named)
    # Reading them all first also finds a fault in the last one before the first one runs.
    inputs = {}
    for number, (dataset, people) in enumerate(zip(datasets, tables, strict=True), 1):
        data = load_dataset(
            dataset, people, settings.subset, settings.named_attributes, options.get("subject_column")
        )
        name = re.sub(r"[^0-9A-Za-z]+", "-", data.name).strip("-")
        inputs[f"{number}-{name}"] = (dataset, people)

    results = {}
    with RunFolder(out).claim() as draft:
        for name, (dataset, people) in inputs.items():
            results[name] = run(dataset, Path(out) / name, subjects=people, **options)
        rates = {
            name: result.performance.assign(synthetic=result.synthetic) for name, result in results.items()
        }
        compared = pd.concat(rates, names=["dataset"]).reset_index(level="dataset")
        write_table(compared, draft.file("tables/datasets.csv"))
        draft.replace()
    return results
