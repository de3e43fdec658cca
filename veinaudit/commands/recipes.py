"""The commands that combine runs and audits."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from veinaudit.commands.audit import audit
from veinaudit.commands.experiment import reopen
from veinaudit.commands.run import run
from veinaudit.config.settings import resolve
from veinaudit.datasets.dataset import Source, load_dataset
from veinaudit.errors import InputError
from veinaudit.recognition.fusion import MEMBERS
from veinaudit.report import write_table
from veinaudit.runs import store
from veinaudit.runs.results import Result
from veinaudit.synthetic.cohort import synth


def demo(
    out: Path | str,
    *,
    people: int = 60,
    seed: int = 0,
    age_effect: float = 1.0,
    jobs: int | None = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Draw a synthetic cohort into `out/private/cohort`, and run it with the paper's tables."""
    out = Path(out)
    with store.claim(out):
        manifest = synth(
            out / "private/cohort", people=people, seed=seed, age_effect=age_effect, jobs=jobs, quiet=quiet
        )
    if "methods" not in resolve(options.get("config"), {}).model_fields_set:
        options.setdefault("methods", [*MEMBERS, "fused"])
    return run(manifest, out, paper_tables=True, jobs=jobs, quiet=quiet, **options)


def paper(dataset: Source, out: Path | str, **options: Any) -> Result:
    """`run` a data set, or `audit` a finished run, and add the paper's tables and figures in `out/paper`."""
    finished = isinstance(dataset, Path | str) and _only_a_run(Path(dataset).resolve())
    if finished:
        options.pop("scheduler", None)
    command: Callable[..., Result] = audit if finished else run
    return command(dataset, out, paper_tables=True, **options | {"same_person_impostors": True})


def _only_a_run(folder: Path) -> bool:
    """A run that shares its folder with its data may be out of date, so the data is run again."""
    if not (folder / "run.json").is_file() or (folder / "manifest.csv").is_file():
        return False
    first = Path(reopen(folder).dataset.samples["path"][0])
    return not first.is_relative_to(folder) or first.is_relative_to(folder / "private")


def run_each(
    datasets: Sequence[Path | str], out: Path | str, *, subjects: Sequence[Source] = (), **options: Any
) -> dict[str, Result]:
    """Run each data set into a folder of its own under `out`, and compare them in `out/tables/datasets.csv`.

    `subjects` holds no table of people, one for all the data sets, or one for each.
    """
    out = Path(out)
    if len(subjects) not in (0, 1, len(datasets)):
        raise InputError("Give --subjects once for all the data sets, or once for each, in their order.")
    tables = [*subjects] if len(subjects) > 1 else [subjects[0] if len(subjects) else None] * len(datasets)
    subset = resolve(options.get("config"), {"subset": options.get("subset")}).subset
    # Reading them all first also finds a fault in the last one before the first one runs.
    names = [load_dataset(d, table, subset).name for d, table in zip(datasets, tables, strict=True)]
    folders = [
        f"{number}-{re.sub(r'[^0-9A-Za-z]+', '-', name).strip('-')}" for number, name in enumerate(names, 1)
    ]
    with store.claim(out) as staging:
        results = {
            folder: run(dataset, out / folder, subjects=table, **options)
            for folder, dataset, table in zip(folders, datasets, tables, strict=True)
        }
        rows = [result.performance.assign(synthetic=result.synthetic) for result in results.values()]
        compared = pd.concat(rows, keys=list(results), names=["dataset"]).reset_index(level=0)
        write_table(compared, staging / "tables/datasets.csv")
        store.publish(out, {})
    return results
