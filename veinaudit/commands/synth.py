"""Writing a synthetic data set."""

from pathlib import Path

import numpy as np

from veinaudit.errors import InputError
from veinaudit.runs.staging import claim
from veinaudit.runs.workers import start_workers
from veinaudit.synthetic.cohort import FINGERS, draw_cohort, draw_person, list_images, vein_contrast

MANIFEST = "manifest.csv"


def synth(
    out: Path | str,
    *,
    people: int = 60,
    fingers: int = 6,
    samples: int = 4,
    seed: int = 0,
    age_effect: float = 1.0,
    size: tuple[int, int] = (160, 288),
    jobs: int | None = None,
    quiet: bool = False,
) -> Path:
    """Write synthetic finger images and their manifest. Gender and region have no effect on the images.

    Parameters
    ----------
    out : path
        The folder to write to.
    people : int
        The size of the cohort.
    fingers : int
        Of each person, up to 6.
    samples : int
        Of each finger. The first half are session 1.
    seed : int
        The same seed gives the same images.
    age_effect : float
        How strongly veins fade with age; 0 for not at all.
    size : (int, int)
        The images' rows and columns.
    jobs, quiet
        As for `run`.

    Returns
    -------
    Path
        The manifest.
    """
    counts_are_valid = min(people, samples, fingers) >= 1 and fingers <= len(FINGERS)
    if not (counts_are_valid and seed >= 0 and 0 <= age_effect < np.inf):
        raise InputError(
            "Give at least 1 person and sample, 1 to 6 fingers, and no negative seed or age effect."
        )
    cohort = draw_cohort(people, np.random.default_rng(seed))
    manifest = list_images(cohort, fingers, samples)
    contrast = vein_contrast(cohort["age"].to_numpy(), age_effect)
    with claim(Path(out), (MANIFEST, "images")) as staging, start_workers(jobs, quiet) as workers:
        folder = staging.path.resolve()
        paths = np.array([folder / path for path in manifest["path"]]).reshape(people, fingers, samples)
        tasks = [(paths[person].tolist(), contrast[person], (seed, person), size) for person in range(people)]
        list(workers.map("Drawing fingers", draw_person, tasks, holds_gil=True))
        manifest.to_csv(folder / MANIFEST, index=False)
        staging.replace()
    return Path(out) / MANIFEST
