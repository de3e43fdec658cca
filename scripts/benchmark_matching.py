"""The matchers beside OpenCV loops on the same input, on one core; then two cores beside one."""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

import extractors
from veinaudit.matching import miura_scores
from veinaudit.preprocess.layout import Expectation, lay
from veinaudit.preprocess.normalise import normalise
from veinaudit.recognition import tiles
from veinaudit.recognition.matrices import write_matrix
from veinaudit.recognition.methods import METHODS
from veinaudit.runs.workers import start_workers
from veinaudit.synthetic.phantom import grow_finger, photograph

rng = np.random.default_rng(11)


def race(title, ours, our_pairs, peer, peer_pairs):
    """Alternate the two, and take each one's best of five."""
    times = np.zeros((5, 2))
    for turn, side in np.ndindex(times.shape):
        start = time.perf_counter()
        (ours, peer)[side]()
        times[turn, side] = time.perf_counter() - start
    us, them = times.min(axis=0) / (our_pairs, peer_pairs) * 1e6
    print(f"{title:<58}{us:9.2f} µs {them:10.2f} µs {them / us:8.2f}x", flush=True)


def miura(columns, rows, right, down):
    maps = rng.random((256, rows, columns)) < 0.06
    references, grey = maps[: 64 if columns > 500 else 256], maps.view(np.uint8)
    crop = grey[0, down:-down, right:-right].copy()
    veins = cv2.countNonZero(crop)

    def loop():
        scores = []
        for probe in grey:
            overlaps = np.rint(cv2.matchTemplate(probe, crop, cv2.TM_CCORR))  # its FFT blurs ties
            r, c = divmod(overlaps.argmax(), overlaps.shape[1])
            scores.append(
                overlaps[r, c] / (veins + cv2.countNonZero(probe[r:, c:][: len(crop), : crop.shape[1]]))
            )
        return scores

    assert np.allclose(loop(), miura_scores(maps[:1], maps, (down, right))[0])
    title = f"Miura {columns}x{rows} ±{right} ±{down}: matchTemplate"
    race(title, lambda: miura_scores(references, maps, (down, right)), 256 * len(references), loop, 256)


def sift(fingers, templates):
    descriptors = [extractors.sift(finger.image, finger.mask)[1] for finger in fingers]
    for title, norm, kind in (
        ("L2 on float32", cv2.NORM_L2, np.float32),
        ("L1 on uint8", cv2.NORM_L1, np.uint8),
    ):
        matcher, sets = cv2.BFMatcher(norm), [each.astype(kind) for each in descriptors]

        def loop(matcher=matcher, sets=sets):
            return [
                sum(m.distance < 0.8 * n.distance for m, n in matcher.knnMatch(sets[0], b, 2)) for b in sets
            ]

        race(
            f"SIFT: BFMatcher, {title}, ratio test",
            lambda: METHODS["sift"].match(templates[:64], templates),
            64 * 256,
            loop,
            256,
        )


def lbp(fingers, templates):
    counts = [np.float32(extractors.lbp(finger.image, finger.mask)) for finger in fingers[:32]]
    blocks = counts[0][::2, ::2].ravel()
    # The peer's shifted copies are made outside its time.
    moved = [
        [np.roll(h, (r, c), (0, 1))[::2, ::2].ravel() for r in range(-10, 11) for c in range(-4, 5)]
        for h in counts
    ]
    for title, shifts in (("the same 189 shifts", slice(None)), ("no shifts", slice(1))):

        def loop(shifts=shifts):
            return [
                max(cv2.compareHist(blocks, h, cv2.HISTCMP_INTERSECT) for h in each[shifts]) for each in moved
            ]

        race(
            f"LBP: compareHist, {title}",
            lambda: METHODS["lbp"].match(templates[:64], templates),
            64 * 256,
            loop,
            32,
        )


def cores(name, templates, work):
    np.save(work / "templates.npy", np.tile(templates.T, 3).T.copy())
    size = 3 * len(templates)

    def fill(jobs):
        path = write_matrix(work / "m.npy", [""] * size, lambda rows: np.full((len(rows), size), np.nan))
        with start_workers(jobs, quiet=True) as workers:
            tiles.fill_matrix(
                path, lambda: work / "templates.npy", METHODS[name], lambda r, c: r[:, None] < c, workers
            )

    race(
        f"{name} into the matrix, two cores: one core",
        lambda: fill(2),
        size**2 / 2,
        lambda: fill(1),
        size**2 / 2,
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(f"{'a pair':<58}{'ours':>12}{'peer':>14}")
    for case in ((736, 192, 80, 30), (368, 96, 40, 15), (128, 60, 16, 10)):
        miura(*case)
    images = [np.float32(photograph(grow_finger(rng), rng) / 255) for _ in range(256)]
    fingers = [normalise(lay(image, Expectation()), Expectation()) for image in images]
    made = {
        name: np.array([METHODS[name].extract(f.image, f.mask) for f in fingers])
        for name in ("sift", "lbp", "mc")
    }
    sift(fingers, made["sift"])
    lbp(fingers, made["lbp"])
    with tempfile.TemporaryDirectory() as work:
        for name, templates in made.items():
            cores(name, templates, Path(work))
