"""Small runs on images, and their scores."""

import numpy as np

import veinaudit

FOUR = ["lbp", "mc", "pc", "sift"]


def run(*arguments, **options):
    return veinaudit.run(*arguments, **{"methods": ["mc"], "quiet": True} | options)


def scores(out, method="mc"):
    return np.load(out / f"private/scores/{method}.npy")


def same(a, b):
    return np.array_equal(a, b, equal_nan=True)
