"""What a recognition method is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Method:
    """An extractor and its matcher. Both may run in several threads or processes at once.

    Parameters
    ----------
    name : str
        Up to 40 lower-case letters, digits, `-` and `_`.
    extract : callable
        `extract(image, mask)` takes a normalised finger, 64 x 160 in [0, 1]. It returns an array of the
        same shape for every image, or raises `AcquisitionError`.
    match : callable
        `match(references, probes)` takes two stacks of those arrays. It returns a (references, probes)
        array of scores, higher for more alike.
    symmetric : bool
        Whether a pair scores the same both ways round. If not, its earlier sample is the reference.
    version : str, optional
        Work is reused between runs while this stays the same, so change it with the functions. Without
        it, nothing is reused.
    preset : str, optional
        A published pipeline that prepares the finger in place of ours.
    releases_gil : bool
        Whether `match` lets other threads run. If so, it runs in threads instead of processes.
    """

    name: str
    extract: Callable[[np.ndarray, np.ndarray], np.ndarray]
    match: Callable[[np.ndarray, np.ndarray], np.ndarray]
    symmetric: bool = False
    version: str | None = None
    preset: str | None = None
    releases_gil: bool = False
