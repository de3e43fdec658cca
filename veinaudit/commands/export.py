"""A finished run's scores, for other tools."""

from pathlib import Path

from veinaudit.commands.experiment import reopen
from veinaudit.comparisons.exports import write_export
from veinaudit.evaluation.strata import MEASURES
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.staging import EXPORTS


def export(folder: Path | str) -> list[Path]:
    """Write a finished run's audited pairs in bob's CSV format, as `private/bob/METHOD.csv`.

    Parameters
    ----------
    folder : path
        The run.

    Returns
    -------
    list of Path
        The CSV files. A development split is in `METHOD-dev.csv`. Beside them, `METHOD.json` has what bob's
        format cannot hold, so that `audit` gives the run's own tables.
    """
    run = RunFolder(folder)
    experiment = reopen(run)
    dataset, settings = experiment.dataset, experiment.effective_settings
    # A file has one method, and none of the images' measures.
    adjust_for = tuple(name for name in settings.adjust_for if name not in MEASURES)
    settings = settings.updated(baseline=None, adjust_for=adjust_for)
    written = []
    with run.claim() as draft:
        for method, trials in experiment.trials().items():
            written += write_export(
                method, trials, dataset, settings.audit, draft.file(f"{EXPORTS}/{method}.csv")
            )
        draft.staging.add()
    return sorted(run.path / EXPORTS / path.name for path in written)
