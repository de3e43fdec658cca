"""Are turned files put right, bad captures listed, and sound ones left alone? All through `veinaudit.run`."""

import argparse
import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import skimage.data

import veinaudit
import veinaudit.commands.study
from veinaudit.datasets.dataset import load_dataset
from veinaudit.datasets.images import read_image

CLEAN = ("volunteers-64", "two-scanners", "mmcbnu-sample", "vera-sample")
MOCKS = ("hard-scanners/cramped", "hard-scanners/glare", "hard-scanners/unlit")
TURNS = {
    "90°": np.rot90,
    "180°": lambda image: image[::-1, ::-1],
    "mirrored": np.fliplr,
    "inverted": lambda image: 1 - image,
}
PHOTOGRAPHS = (
    "astronaut",
    "camera",
    "coins",
    "text",
    "chelsea",
    "coffee",
    "rocket",
    "clock",
    "page",
    "brick",
)


def run(manifest, out, **options):
    result = veinaudit.run(manifest, out, **{"same_person_impostors": True, "quiet": True} | options)
    samples = pd.read_csv(out / "private/samples.csv", keep_default_na=False).set_index("path")
    return result, samples.loc[manifest["path"]].reset_index()


def manifest_of(folder):
    return load_dataset(folder / "manifest.csv").samples


def changed(manifest, rows, change, folder):
    """The manifest, with these rows' images replaced by changed copies."""
    manifest = manifest.copy()
    folder = Path(tempfile.mkdtemp(dir=folder))
    for row in rows:
        image = change(read_image(Path(manifest.loc[row, "path"]).read_bytes()))
        manifest.loc[row, "path"] = str(folder / f"{row}.png")
        cv2.imwrite(manifest.loc[row, "path"], np.rint(255 * np.clip(image, 0, 1)).astype(np.uint8))
    return manifest


def clean(data, work):
    rng = np.random.default_rng(0)
    for name in (*CLEAN, *MOCKS):
        manifest = manifest_of(data / name)
        _, samples = run(manifest, work / name, methods=["mc"])
        _, shuffled = run(
            manifest.assign(path=rng.permutation(manifest["path"])), work / name, methods=["mc"]
        )
        listed = samples["problem"][samples["problem"] != ""]
        print(
            f"{name}: {(samples['turned'] != '').sum()} turned, "
            f"{(shuffled['turned'] != '').sum()} with shuffled labels; "
            f"{len(listed) / len(samples):.1%} in review {listed.value_counts().to_dict()}",
            flush=True,
        )


def turned(data, work):
    rng = np.random.default_rng(1)
    for name in CLEAN[:3]:
        manifest = manifest_of(data / name)
        finger = manifest.groupby(["subject", "finger"])
        # Where there is one session, each finger's later samples stand for a second.
        later = finger.cumcount() >= finger["path"].transform("size") / 2
        choices = {"a fifth": rng.permutation(len(manifest)) < len(manifest) / 5, "a session": later}
        if manifest["subject"].nunique() > 6:
            manifest["group"] = np.where(finger.ngroup() % 2, "a", "b")
            choices["one group's session"] = later & (manifest["group"] == "a")
        before, _ = run(manifest, work / name)
        for (which, chosen), (turn, change) in itertools.product(choices.items(), TURNS.items()):
            result, samples = run(changed(manifest, manifest.index[chosen], change, work), work / name)
            worst = (result.performance["eer"] - before.performance["eer"]).abs().max()
            marked = (samples["turned"] != "").to_numpy()
            print(
                f"{name}, {which}, {turn}: EERs move by up to {100 * worst:.3f} points; "
                f"{(marked & chosen).sum()} of {chosen.sum()} marked, and {(marked & ~chosen).sum()} others; "
                f"alarms {result.differentials['alarm'].sum()}, clean {before.differentials['alarm'].sum()}",
                flush=True,
            )


def faults(rng):
    """Each planted fault, by the problem that the review should name."""

    def defocus(image):
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.03, 0.06) * min(image.shape))
        return blurred + rng.normal(0, 0.003, image.shape)

    def glare(image):
        rows, columns = np.meshgrid(*(np.linspace(-1, 1, n) for n in image.shape), indexing="ij")
        spot = np.exp(-((np.hypot(rows, columns - rng.uniform(-0.3, 0.3)) / rng.uniform(0.6, 0.9)) ** 2))
        return (
            image + 1.5 * spot
            if rng.random() < 0.5
            else image * rng.uniform(1.1, 1.5) / np.quantile(image, 0.7)
        )

    def photograph(image):
        picture = skimage.util.img_as_float32(getattr(skimage.data, rng.choice(PHOTOGRAPHS))())
        grey = picture.mean(axis=2) if picture.ndim == 3 else picture
        return cv2.resize(
            grey[:: rng.choice([-1, 1])].copy(), image.shape[::-1], interpolation=cv2.INTER_AREA
        )

    return {"blurred": defocus, "overexposed": glare, "no finger": photograph}


def planted(data, work, seed):
    """A twentieth of the images at a time get one kind of fault, until about 20 have had it."""
    rng = np.random.default_rng(seed)
    found = []
    for name in (*CLEAN[:3], *MOCKS):
        manifest = manifest_of(data / name)
        each = max(2, len(manifest) // 40 * 2)
        for problem, change in [*faults(rng).items(), ("probably belongs to another label", None)]:
            for _ in range(min(3, -(-20 // each))):
                rows = rng.choice(manifest.index, each, replace=False)
                if change:
                    faulty = changed(manifest, rows, change, work)
                else:
                    faulty = manifest.copy()
                    faulty.loc[rows, "path"] = manifest["path"][rows[::-1]].to_numpy()
                    labels = manifest[["subject", "finger"]].to_numpy()
                    rows = rows[(labels[rows] != labels[rows[::-1]]).any(axis=1)]
                _, samples = run(faulty, work / name, methods=["mc"])
                found += [(name, problem, reason or "not listed") for reason in samples["problem"][rows]]
    table = pd.DataFrame(found, columns=["data", "planted", "listed as"])
    table["right"] = table["planted"] == table["listed as"]
    print(table.pivot_table("right", "data", "planted", margins=True).round(2).to_string())
    print(table["planted"].value_counts().to_dict())
    print(table[~table["right"]].value_counts(["planted", "data", "listed as"]).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["clean", "turned", "planted"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
    parser.add_argument("--seed", type=int, default=0, help="of the planted faults")
    arguments = parser.parse_args()
    veinaudit.commands.study.write_report = lambda *arguments: None  # drawing takes most of a small run
    with tempfile.TemporaryDirectory() as folder:
        if "clean" in arguments.parts:
            clean(arguments.data, Path(folder))
        if "turned" in arguments.parts:
            turned(arguments.data, Path(folder))
        if "planted" in arguments.parts:
            planted(arguments.data, Path(folder), arguments.seed)
