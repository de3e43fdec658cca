"""The Idiap preset beside bob.bio.vein, on one core: agreement on real images, and speed.

bob needs hours for a data set, so its totals are extrapolated from a sample. Times are processor
seconds on both sides, which other work on the machine disturbs less than it does the clock.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import veinaudit
from veinaudit.datasets.dataset import load_dataset
from veinaudit.datasets.images import read_image
from veinaudit.matching import miura_scores
from veinaudit.preprocess.pipelines import idiap
from veinaudit.recognition.presets import PRESETS
from veinaudit.synthetic.phantom import grow_finger, photograph

IDIAP = PRESETS["idiap"]
MC = IDIAP["mc"]
UTFVP_SHAPE = (380, 672)
PARTS = ("agreement", "speed", "whole-run")


def bob(peers, method, images):
    """bob's scores for all ordered pairs of uint8 images, and its seconds for one step of each kind."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "images.npy"), Path(folder, "result.npz")]
        np.save(files[0], images)
        subprocess.run([peers, Path(__file__).with_name("peer_bob_vein.py"), method, *files], check=True)
        with np.load(files[1]) as result:
            return dict(result)


def seconds(function, *arguments, repeats=5):
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return np.median(times[1:])  # the first call may compile


def vein_maps(images):
    return np.array([MC.veins(*idiap(image / np.float32(255))) for image in images])


def synthetic(fingers, samples):
    rng = np.random.default_rng(0)
    for _ in range(fingers):
        finger = grow_finger(rng)
        yield from (photograph(finger, rng, UTFVP_SHAPE) for _ in range(samples))


def show(work, theirs, ours, target):
    print(f"{work}: bob {theirs:,.3f} s, ours {ours:,.4f} s, {theirs / ours:,.0f}x (target {target}x)")


def agreement(peers, data, each):
    """Correlation of scores. An image against itself always scores 0.5, so those pairs are left out."""
    for name in ("vera-sample", "mmcbnu-sample", "two-scanners"):
        samples = load_dataset(data / name).samples.groupby(["subject", "finger"]).head(each)
        images = [
            np.rint(read_image(Path(path).read_bytes()) * 255).astype(np.uint8) for path in samples["path"]
        ]
        maps = vein_maps(images)
        ours, theirs = miura_scores(maps, maps, MC.max_shift), bob(peers, "mc", images)["scores"]
        finger = samples.groupby(["subject", "finger"]).ngroup().to_numpy()
        pairs, genuine = ~np.eye(len(maps), dtype=bool), finger[:, None] == finger
        overall, alike, unlike = (
            np.corrcoef(ours[kind], theirs[kind])[0, 1] for kind in (pairs, pairs & genuine, ~genuine)
        )
        print(
            f"{name}, {len(maps)} images: correlation {overall:.4f} (target 0.98); "
            f"genuine alone {alike:.4f}, impostor alone {unlike:.4f}; "
            f"largest difference {np.abs(ours - theirs).max():.4f}"
        )


def speed(peers, theirs, images):
    finger = idiap(images[0] / np.float32(255))
    show("Maximum curvature, sigma 5", theirs["extract"], seconds(MC.veins, *finger), 150)
    tracking = seconds(IDIAP["rlt"].veins, *finger)
    show("Line tracking", bob(peers, "rlt", images[:1])["extract"], tracking, 200)

    maps = vein_maps(images)
    template = seconds(vein_maps, images[:8], repeats=2) / 8
    # Probes are matched 256 at a time, so 1,300 of them cost as much as six full blocks.
    row = (
        6
        * seconds(miura_scores, maps, np.resize(maps, (256, *maps.shape[1:])), MC.max_shift, repeats=1)
        / len(maps)
    )
    print(f"A pair with {maps.mean():.1%} veins: bob {theirs['match'] * 1e3:.1f} ms, ours {row / 1.3:.3f} ms")
    total = 1300 * (theirs["prepare"] + theirs["extract"] + 1299 * theirs["match"])
    show(f"UTFVP 1vsall, from 3 and {len(maps)} images", total, 1300 * (template + row), 30)


def whole_run(theirs):
    """Our default pipeline, timed in full. bob is charged for each unordered pair once, and no evaluation."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table = pd.DataFrame(
            [(f"{i}.png", i // 24, i // 4 % 6, 1) for i in range(1440)],
            columns=["path", "subject", "finger", "synthetic"],
        )
        for name, image in zip(table["path"], synthetic(360, 4), strict=True):
            cv2.imwrite(str(folder / name), image)
        for name, rows in (("warm-up", table[:96]), ("all", table)):
            rows.to_csv(folder / f"{name}.csv", index=False)
            start = time.process_time()
            veinaudit.run(folder / f"{name}.csv", folder / name, methods=["mc"], jobs=1, quiet=True)
        ours = time.process_time() - start
    total = 1440 * (theirs["prepare"] + theirs["extract"] + 1439 / 2 * theirs["match"])
    show("1,440 images to error rates, bob from 3 images", total, ours, 200)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python interpreter that has bob.bio.vein")
    parser.add_argument("--data", type=Path, help="the folder of real data, for the agreement")
    parser.add_argument("--each", type=int, default=2, help="real images a finger (20 takes them all)")
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    parts = options.only or PARTS
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if "agreement" in parts and options.data:
        agreement(options.peers, options.data, options.each)
    if "speed" in parts or "whole-run" in parts:
        images = list(synthetic(16, 2))
        theirs = bob(options.peers, "mc", images[:3])
        if "speed" in parts:
            speed(options.peers, theirs, images)
        if "whole-run" in parts:
            whole_run(theirs)


if __name__ == "__main__":
    main()
