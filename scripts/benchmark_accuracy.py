"""Error rates on the real sets and on the hard benchmark, and how often the outline holds.

The hard benchmark has two halves that share no finger. Tune on `--half tuning`; report the other.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from disturbances import BACKGROUNDS, band, repose, restage

import veinaudit
from veinaudit.datasets.dataset import load_dataset
from veinaudit.datasets.images import read_image
from veinaudit.preprocess.outline import trace_outline
from veinaudit.synthetic.phantom import grow_finger, photograph

METHODS = ["lbp", "mc", "pc", "sift", "wld", "rlt", "fused"]
SHOWN = ["method", "genuine", "impostor", "failed_images", "eer", "fnmr_at_fmr_0.001"]


def show(title, result):
    print(
        f"\n{title}\n" + result.performance[SHOWN].to_string(index=False, float_format="{:.3%}".format),
        flush=True,
    )


def images_of(folder):
    samples = load_dataset(folder / "manifest.csv").samples
    return [(row.subject, read_image(Path(row.path).read_bytes())) for row in samples.itertuples()]


def hard_images(data, half):
    """Yield (part, subject, image): badly placed synthetic fingers, and real ones posed afresh."""
    rng = np.random.default_rng({"tuning": 1, "untouched": 2}[half])
    for subject in range(120):
        finger = grow_finger(rng, rng.uniform(0.6, 1.1))
        for _ in range(5):
            yield "synthetic", subject, photograph(finger, rng, unrest=1.3) / 255
    for subject, crop in images_of(data / "volunteers-64"):
        if (int(subject) <= 32) == (half == "tuning"):
            yield "real", subject, repose(crop.T.copy(), rng)


def hard(data, half, work):
    rows = []
    for number, (part, subject, image) in enumerate(hard_images(data, half)):
        rows.append(
            {"part": part, "path": str(work / f"{number}.png"), "subject": f"{part}{subject}", "finger": 1}
        )
        cv2.imwrite(rows[-1]["path"], np.rint(255 * image).astype(np.uint8))
    for part, manifest in pd.DataFrame(rows).groupby("part"):
        manifest = manifest.drop(columns="part")
        show(f"hard, {half}, {part}", veinaudit.run(manifest, work / part, methods=METHODS, quiet=True))
        # The preset's settings are for images 672 pixels wide, so it gets them at that size.
        preset = veinaudit.run(
            manifest, work / part, methods=["mc"], preset="idiap", frame=(373, 672), quiet=True
        )
        show("the same, Idiap preset", preset)


def outlines(data):
    rng, held = np.random.default_rng(7), []
    images = [
        image for name in ("two-scanners", "mmcbnu-sample") for _, image in images_of(data / name)[1::4]
    ]
    for image in images:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        edges = trace_outline(image).edges
        for background, size, rig in itertools.product(BACKGROUNDS, (1, 0.7, 0.45), (False, True)):
            picture, truth = restage(image, edges, rng, background, size, rig)
            found = band(trace_outline(picture).edges, picture.shape)
            held.append((background, rig, (found & truth).sum() / (found | truth).sum() >= 0.9))
    table = pd.DataFrame(held, columns=["background", "rig", "held"])
    print(f"\noutlines that held, of {len(held)}\n{table.pivot_table('held', 'background', 'rig').round(3)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["real", "hard", "outlines"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
    parser.add_argument("--half", choices=["tuning", "untouched"], default="untouched")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for name in ("volunteers-64", "two-scanners", "mmcbnu-sample", "vera-sample") * (
            "real" in arguments.parts
        ):
            options = {"methods": METHODS, "same_person_impostors": True, "quiet": True}
            show(name, veinaudit.run(arguments.data / name / "manifest.csv", Path(work) / name, **options))
        if "hard" in arguments.parts:
            hard(arguments.data, arguments.half, Path(work))
    if "outlines" in arguments.parts:
        outlines(arguments.data)
