"""Error rates on the real sets and on the hard benchmark, and how often the outline holds.

The hard benchmark and the drawn scanners have two halves each. Tune on `--half tuning`; report the other.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import more_scanners
import numpy as np
import pandas as pd
import scanners
from disturbances import band, repose
from scipy.ndimage import binary_dilation

import veinaudit
from veinaudit.config.images import ImageSettings
from veinaudit.datasets.dataset import load_dataset
from veinaudit.datasets.images import read_image
from veinaudit.preprocess.outline import END
from veinaudit.recognition import methods
from veinaudit.recognition.captures import Capture
from veinaudit.recognition.survey import ImageFile, survey
from veinaudit.synthetic.phantom import grow_finger, photograph

METHODS = [*methods.METHODS, "fused"]
REAL = ["volunteers-64", "two-scanners", "mmcbnu-sample", "vera-sample"]
REAL += [f"hard-scanners/{name}" for name in ("cramped", "glare", "unlit")]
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
        result = veinaudit.run(manifest, work / part, methods=METHODS, quiet=True)
        show(f"hard, {half}, {part}", result)
        curve = result.tables["error_vs_discard"].query("attribute == 'overall' and discard in (0, 0.1)")
        print("False non-matches, by the share of images set aside:")
        print(curve.pivot(index="discard", columns="method", values="false_non_matches").to_string())
        print("Turned, and listed:", result.tables["quality"][["turned", "doubtful"]].iloc[0].tolist())
        # The preset's settings are for images 672 pixels wide, so it gets them at that size.
        preset = veinaudit.run(
            manifest, work / part, methods=["mc"], preset="idiap", frame=(373, 672), as_given=True, quiet=True
        )
        show("the same, Idiap preset", preset)


def outlines(data, work, each, drawn):
    """Real fingers on five scanners that were drawn without sight of the finder's own scenes."""
    rng = np.random.default_rng(7)
    crops = images_of(data / "volunteers-64")
    found = []
    for name, draw in drawn.items():
        rows, truths = [], {}
        for number in rng.choice(len(crops), each, replace=False):
            subject, crop = crops[number]
            image, truth = draw(crop.T.copy(), rng)
            path = str(work / f"{name}-{number}.png")
            cv2.imwrite(path, image)
            truths[path] = truth
            rows.append({"path": path, "subject": subject, "finger": 1})
        result = veinaudit.run(pd.DataFrame(rows), work / name, methods=["mc"], quiet=True)
        samples = pd.read_csv(work / name / "private/samples.csv")
        preparation = survey([ImageFile.at(path) for path in truths], ImageSettings())
        for sample in samples.itertuples():
            overlap = outline_overlap(
                Capture(Path(sample.path).read_bytes(), preparation), truths[sample.path]
            )
            found.append((name, overlap, pd.notna(sample.problem), result.performance["eer"][0]))
    table = pd.DataFrame(found, columns=["scanner", "overlap", "listed", "mc_eer"])
    table["held"] = table["overlap"] >= 0.9
    print(table.groupby("scanner").mean().round(4).to_string())
    missed = table[~table["held"]]
    print(f"{table['held'].mean():.1%} of {len(table)} held")
    print(f"{missed['listed'].sum()} of the other {len(missed)} are in the review list")


def outline_overlap(capture, truth):
    """Intersection over union, between the truth and the band from one end that was found to the other."""
    try:
        laid, outline = capture.laid(), capture.finger().outline
    except veinaudit.AcquisitionError:
        return 0
    truth = truth.T if laid.transposed else truth
    # The outline keeps a margin from each end on purpose, which is no error of the finder's.
    between_ends = binary_dilation(outline.present, iterations=END)
    columns = np.arange(truth.shape[1]) * len(between_ends) // truth.shape[1]
    inside = band(outline.edges, truth.shape) & between_ends[columns]
    return (inside & truth).sum() / (inside | truth).sum()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["real", "hard", "outlines"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
    parser.add_argument("--half", choices=["tuning", "untouched"], default="untouched")
    parser.add_argument("--each", type=int, default=200, help="images on each drawn scanner")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        for name in REAL if "real" in arguments.parts else ():
            options = {"methods": METHODS, "same_person_impostors": True, "quiet": True}
            show(name, veinaudit.run(arguments.data / name / "manifest.csv", Path(work) / name, **options))
        if "hard" in arguments.parts:
            hard(arguments.data, arguments.half, Path(work))
        if "outlines" in arguments.parts:
            drawn = scanners if arguments.half == "tuning" else more_scanners
            outlines(arguments.data, Path(work), arguments.each, drawn.SCANNERS)
