"""The paper's tables and figures, for a data set or a finished run."""

from pathlib import Path
from typing import Any

from veinaudit.commands.audit import audit
from veinaudit.commands.run import run
from veinaudit.datasets.dataset import Source
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result


def paper(dataset: Source, out: Path | str, **options: Any) -> Result:
    """`run` a data set, or `audit` a finished run, and add the tables and figures of Valdivia et al.

    A person's other fingers count as impostors, in the report too.

    Parameters
    ----------
    dataset : path or DataFrame
        A manifest, the folder of a known data set, or a finished run.
    out : path
        The folder to write to. The paper's outputs go in `out/paper`.
    **options
        As for `run`.

    Returns
    -------
    Result
    """
    options["same_person_impostors"] = True
    if isinstance(dataset, Path | str) and _is_only_a_run(Path(dataset).resolve()):
        options.pop("scheduler", None)
        return audit(dataset, out, paper_tables=True, **options)
    return run(dataset, out, paper_tables=True, **options)


def _is_only_a_run(path: Path) -> bool:
    """A run that shares its folder with its data may be out of date, so the data is run again."""
    folder = RunFolder(path)
    if not folder.is_finished or (path / "manifest.csv").is_file():
        return False
    image = Path(folder.kept_run().samples["path"][0])
    is_the_demo = image.is_relative_to(path / "private")
    return is_the_demo or not image.is_relative_to(path)
