"""The network that finds a finger. `scripts/train_finder.py` made it, from drawn scenes alone."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from veinaudit.preprocess.thumbnails import VERDICTS, channels

if TYPE_CHECKING:
    import onnxruntime

WEIGHTS = Path(__file__).with_name("finder.onnx")


@dataclass(frozen=True)
class Sighting:
    """What the network makes of one thumbnail. The verdicts are log-odds."""

    mask: np.ndarray  # the chance that each pixel shows a finger that lies along the rows
    finger: float  # that there is a finger at all
    standing: float  # that it runs from top to bottom
    crop: float  # that it fills the frame
    inverted: float  # that the image is a negative


@cache
def _session() -> "onnxruntime.InferenceSession":
    import onnxruntime  # importing it leaves a file in the temporary folder, which an audit must not

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the images are the one level of parallelism
    return onnxruntime.InferenceSession(WEIGHTS.read_bytes(), options, providers=["CPUExecutionProvider"])


def look(thumbnail: np.ndarray, shape: tuple[int, ...]) -> Sighting:
    """Run the network on the thumbnail of an image with so many rows and columns."""
    rows, columns = shape
    inputs = {
        "thumbnails": channels(thumbnail)[None],
        "log_aspects": np.log([columns / rows], dtype=np.float32),
    }
    [mask], [verdicts] = _session().run(None, inputs)
    return Sighting(expit(mask), **dict(zip(VERDICTS, verdicts.tolist(), strict=True)))
