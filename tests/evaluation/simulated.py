"""Score matrices with known structure."""

import numpy as np
import pandas as pd


def cohort(people=24, fingers=2, samples=3, seed=0, age_effect=0.0, separation=4.0):
    """Symmetric float32 scores with person effects, their samples, and people with the paper's shares."""
    rng = np.random.default_rng(seed)
    index = np.arange(people)
    table = pd.DataFrame(
        {
            "age": np.where(rng.permutation(index) < 0.7 * people, 20.0, 50.0) + rng.integers(0, 25, people),
            "gender": np.where(rng.permutation(index) < 0.6 * people, "male", "female"),
            "region": np.where(rng.permutation(index) < 0.9 * people, "European", "East Asian"),
        },
        index=pd.Index([f"person{i:05}" for i in index], name="subject"),
    )
    person = np.repeat(index, fingers * samples)
    finger = np.repeat(np.arange(people * fingers), samples)
    lamb, goat = rng.normal(0, 0.15, people)[person], rng.normal(0, 0.4, people)[person]
    mean = separation + goat - age_effect * (table.age.to_numpy()[person] > 45)
    noise = np.triu(rng.normal(size=(len(person),) * 2), 1)
    scores = noise + noise.T + np.where(finger[:, None] == finger, mean[:, None], lamb[:, None] + lamb)
    rows = pd.DataFrame({"subject": table.index[person], "finger": (finger % fingers).astype(str)})
    return scores.astype(np.float32), rows, table


def with_poor_images(scores, poor, seed=0):
    """Scores in which the `poor` samples match nothing, and captures that grade those low and list them."""
    rng = np.random.default_rng(seed)
    spoilt = np.where(poor[:, None] | poor, np.minimum(scores, 0), scores)
    quality = rng.uniform(0, 0.4, len(poor)) + 0.5 * ~poor
    captures = pd.DataFrame(dict.fromkeys(["quality", "sharpness", "contrast", "saturation"], quality))
    return spoilt, captures.assign(turned=False, doubtful=poor)
