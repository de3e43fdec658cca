"""A finished run's scores, for other tools."""

from pathlib import Path

from veinaudit.commands.experiment import reopen
from veinaudit.comparisons.bob import export_bob
from veinaudit.runs.folder import EXPORTS, RunFolder


def export(folder: Path | str) -> list[Path]:
    """Write a finished run's audited pairs in bob's CSV format, as `private/bob/METHOD.csv`.

    Parameters
    ----------
    folder : path
        The run.

    Returns
    -------
    list of Path
        The files written. A development split is in `METHOD-dev.csv`.
    """
    run = RunFolder(folder)
    experiment = reopen(run)
    splits = {}
    for method, trials in experiment.trials().items():
        splits[f"{EXPORTS}/{method}.csv"] = trials
        if trials.development:
            splits[f"{EXPORTS}/{method}-dev.csv"] = trials.development
    samples, settings = experiment.dataset.samples, experiment.effective_settings
    with run.claim() as draft:
        for name, trials in splits.items():
            export_bob(trials, samples, draft.file(name), settings.same_person_impostors)
        draft.staging.add()
    return sorted(run.path / name for name in splits)
