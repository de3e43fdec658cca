"""A synthetic cohort with one planted effect: veins fade with age."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from veinaudit.synthetic.phantom import grow_finger, photograph

FINGERS = [f"{hand}_{finger}" for hand in ("left", "right") for finger in ("index", "middle", "ring")]

# The cohort of Valdivia et al.: these shares, a mean age near 38, and about a quarter over 45.
WOMEN = 0.4
NON_EUROPEAN = 0.1
YOUNGEST, OLDEST = 18, 85
AGE_SHAPE, AGE_SCALE = 2.7, 7.5  # of the gamma distribution of the years past YOUNGEST

# The planted effect, which is invented: contrast falls along a logistic curve.
FADING = 0.9  # the logarithm of the contrast lost between youth and old age, at age_effect 1
FADING_AGE, FADING_YEARS = 46, 3  # the curve's middle and scale
PERSONAL_SPREAD = 0.1  # of the logarithm of contrast, at one age


def draw_cohort(people: int, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each person, with their subject, age, gender and region.

    Gender and region are dealt evenly along the ages, or they would inherit the age effect by chance.
    Region is dealt evenly over the genders too.
    """
    rank = np.arange(people)
    quantiles = (rank + rng.uniform(0.2, 0.8, people)) / people
    ages = YOUNGEST + AGE_SCALE * gammaincinv(AGE_SHAPE, quantiles)
    women = _deal(people, WOMEN, rng)
    # Along the men and then the women: two deals along one order would fall into step.
    abroad = np.empty(people, bool)
    abroad[np.argsort(women, kind="stable")] = _deal(people, NON_EUROPEAN, rng)
    by_age = pd.DataFrame(
        {
            "age": np.rint(np.minimum(ages, OLDEST)).astype(int),
            "gender": np.where(women, "female", "male"),
            "region": np.where(abroad, "non-European", "European"),
        }
    )
    cohort = by_age.iloc[rng.permutation(people)].reset_index(drop=True)
    return cohort.assign(subject=[f"synthetic{number + 1:03d}" for number in rank])


def _deal(people: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark this share of a row of people, at even steps from a random start."""
    return (np.arange(people) * share + rng.uniform()) % 1 < share


def list_images(cohort: pd.DataFrame, fingers: int, samples: int) -> pd.DataFrame:
    """The manifest, by person, finger and sample. The first half of each finger's samples is session 1."""
    manifest = cohort.merge(pd.DataFrame({"finger": FINGERS[:fingers]}), how="cross")
    manifest = manifest.merge(pd.DataFrame({"sample": range(1, samples + 1)}), how="cross")
    manifest["session"] = np.where(manifest["sample"] <= (samples + 1) // 2, 1, 2)
    manifest["path"] = [
        f"images/{row.subject}/{row.finger}_{row.sample}.png" for row in manifest.itertuples()
    ]
    manifest["synthetic"] = "yes"
    return manifest[
        ["path", "subject", "finger", "session", "sample", "age", "gender", "region", "synthetic"]
    ]


def vein_contrast(age: np.ndarray, age_effect: float) -> np.ndarray:
    """As a share of that in youth."""
    return np.exp(-age_effect * FADING / (1 + np.exp((FADING_AGE - age) / FADING_YEARS)))


def draw_person(
    paths: list[list[Path]], contrast: float, seed: tuple[int, int], size: tuple[int, int]
) -> None:
    """Write one person's images, whose `paths` are by finger and then by sample."""
    rng = np.random.default_rng(seed)
    contrast = float(contrast * np.exp(rng.normal(0, PERSONAL_SPREAD)))
    for samples in paths:
        finger = grow_finger(rng, contrast)
        for path in samples:
            _, encoded = cv2.imencode(".png", photograph(finger, rng, size))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encoded.tobytes())
