"""A synthetic cohort, through the whole pipeline."""

from pathlib import Path
from typing import Any

from veinaudit.commands.run import run
from veinaudit.commands.synth import synth
from veinaudit.config.settings import resolve
from veinaudit.recognition.fusion import FUSED
from veinaudit.runs.folder import RunFolder
from veinaudit.runs.result import Result
from veinaudit.runs.staging import COHORT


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
    """Draw a synthetic cohort into `out/private/cohort`, and run it with `fused` and the paper's tables.

    Parameters
    ----------
    out : path
        The folder to write to.
    people, seed, age_effect
        As for `synth`.
    jobs, quiet, **options
        As for `run`.

    Returns
    -------
    Result
    """
    folder = RunFolder(out)
    with folder.claim():
        cohort = folder.path / COHORT
        manifest = synth(cohort, people=people, seed=seed, age_effect=age_effect, jobs=jobs, quiet=quiet)
    configured = resolve(options.get("config"), {}).model_fields_set
    if "methods" not in configured:
        options.setdefault("methods", [*FUSED.members, FUSED.name])
    return run(manifest, out, paper_tables=True, jobs=jobs, quiet=quiet, **options)
