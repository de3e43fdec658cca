"""The paper's tables and figures, for a data set or a finished run."""

from pathlib import Path
from typing import Any

from veinaudit.commands.audit import audit
from veinaudit.commands.run import run
from veinaudit.config.base import plain
from veinaudit.config.settings import resolve
from veinaudit.datasets.dataset import Source, load_dataset
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result


def paper(dataset: Source, out: Path | str, **options: Any) -> Result:
    """`run` a data set, or `audit` a finished run, and add the tables and figures of Valdivia et al.

    A person's other fingers count as impostors, in the report too.

    Parameters
    ----------
    dataset : path or DataFrame
        A manifest, the folder of a known data set, or a finished run, whose settings carry over.
    out : path
        The folder to write to. The paper's outputs go in `out/paper`.
    **options
        As for `run`.

    Returns
    -------
    Result
    """
    options["same_person_impostors"] = True
    if isinstance(dataset, Path | str) and (folder := RunFolder(Path(dataset).resolve())).is_finished:
        if not _holds_its_data(folder):
            options.pop("scheduler", None)
            return audit(dataset, out, paper_tables=True, **options)
        options = _as_it_was_run(folder, options)
    return run(dataset, out, paper_tables=True, **options)


def _holds_its_data(folder: RunFolder) -> bool:
    """Such a run may be out of date, so its data is run again."""
    if (folder.path / "manifest.csv").is_file():
        return True
    kept = folder.kept_run()
    image = Path(kept.samples["path"][0])
    return kept.dataset.known is not None and image.is_relative_to(folder.path)


def _as_it_was_run(folder: RunFolder, options: dict[str, Any]) -> dict[str, Any]:
    """The options, completed by the run's settings and by what it knew of the people."""
    settings = resolve(options.pop("config", None), {}, base=folder.record().settings)
    given = {name: value for name, value in options.items() if value is not None}
    if folder.holds_scores and "subjects" not in given:
        data = load_dataset(
            folder.path, None, given.get("subset", settings.subset), settings.named_attributes
        )
        added = folder.kept_run().people.drop(columns=data.people.columns, errors="ignore")
        if len(added.columns):
            given["subjects"] = added.reindex(data.people.index)
    return plain(settings) | given
