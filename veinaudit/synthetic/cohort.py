"""A synthetic cohort with one planted effect: veins fade with age."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from veinaudit.errors import InputError
from veinaudit.runs.store import claim, publish
from veinaudit.runs.workers import hire
from veinaudit.synthetic.phantom import grow_finger, photograph

WRITTEN = ("manifest.csv", "images")
FINGERS = [f"{hand}_{finger}" for hand in ("left", "right") for finger in ("index", "middle", "ring")]
FADING = 0.9  # the share of vein contrast lost between youth and old age, in logarithms, at age_effect 1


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
    """Write images and their manifest under `out`, and return the manifest's path.

    Gender and region have no effect on the images, and age has none when `age_effect` is 0.
    `size` is (rows, columns). The first half of each finger's samples is session 1.
    """
    if (
        min(people, samples, fingers) < 1
        or fingers > len(FINGERS)
        or seed < 0
        or not 0 <= age_effect < np.inf
    ):
        raise InputError(
            "Give at least 1 person and sample, 1 to 6 fingers, and no negative seed or age effect."
        )
    out = Path(out)
    cohort = draw_cohort(people, np.random.default_rng(seed))
    manifest = cohort.merge(pd.DataFrame({"finger": FINGERS[:fingers]}), how="cross")
    manifest = manifest.merge(pd.DataFrame({"sample": range(1, samples + 1)}), how="cross")
    manifest["session"] = np.where(manifest["sample"] <= (samples + 1) // 2, 1, 2)
    manifest["path"] = [f"images/{r.subject}/{r.finger}_{r.sample}.png" for r in manifest.itertuples()]
    contrast = np.exp(-age_effect * FADING / (1 + np.exp((46 - cohort["age"]) / 3)))
    with claim(out, WRITTEN) as staging, hire(jobs, quiet) as workers:
        tasks = [
            ([staging.resolve() / path for path in paths], samples, contrast[index], (seed, index), size)
            for index, paths in enumerate(manifest["path"].to_numpy().reshape(people, -1))
        ]
        list(workers.map("Drawing fingers", _draw_person, tasks, holds_gil=True))
        columns = ["path", "subject", "finger", "session", "sample", "age", "gender", "region"]
        manifest[columns].assign(synthetic="yes").to_csv(staging / "manifest.csv", index=False)
        publish(out, {}, WRITTEN)
    return out / "manifest.csv"


def draw_cohort(people: int, rng: np.random.Generator) -> pd.DataFrame:
    """60% men, 90% European, and about a quarter over 45.

    Gender and region are dealt evenly along the ages, or they would inherit the age effect by chance.
    """
    rank = np.arange(people)
    ages = 18 + 7.5 * gammaincinv(2.7, (rank + rng.uniform(0.2, 0.8, people)) / people)
    women, abroad = ((rank * share + rng.uniform()) % 1 < share for share in (0.4, 0.1))
    cohort = pd.DataFrame(
        {
            "age": np.rint(np.minimum(ages, 85)).astype(int),
            "gender": np.where(women, "female", "male"),
            "region": np.where(abroad, "non-European", "European"),
        }
    ).iloc[rng.permutation(people)]
    return cohort.assign(subject=[f"synthetic{number + 1:03d}" for number in rank]).reset_index(drop=True)


def _draw_person(
    paths: list[Path], samples: int, contrast: float, seed: tuple[int, int], size: tuple[int, int]
) -> None:
    rng = np.random.default_rng(seed)
    contrast = float(contrast * np.exp(rng.normal(0, 0.1)))
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(paths), samples):
        finger = grow_finger(rng, contrast)
        for path in paths[first : first + samples]:
            path.write_bytes(cv2.imencode(".png", photograph(finger, rng, size))[1].tobytes())
