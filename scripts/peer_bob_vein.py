"""Run bob.bio.vein's baseline on a stack of images. For the peers' interpreter, not ours.

Usage: peer_bob_vein.py {mc,rlt} IMAGES.npy RESULT.npz
"""

import sys
import time
import warnings

import numpy as np
from bob.bio.vein.config import maximum_curvature, repeated_line_tracking


def timed(function, inputs):
    """The results, and the median processor seconds that one took."""
    results, seconds = [], []
    for arguments in inputs:
        start = time.process_time()
        results.append(function(*arguments))
        seconds.append(time.process_time() - start)
    return results, np.median(seconds)


def main(method, images, out):
    warnings.simplefilter("ignore")
    config = {"mc": maximum_curvature, "rlt": repeated_line_tracking}[method]
    fingers, prepare = timed(config.preprocessor.instance, [(image,) for image in np.load(images)])
    maps, extract = timed(config.extractor.instance, [(finger,) for finger in fingers])
    scores, match = timed(config.biometric_algorithm.score, [(a, b) for a in maps for b in maps])
    np.savez(out, scores=np.reshape(scores, (len(maps), -1)), prepare=prepare, extract=extract, match=match)


if __name__ == "__main__":
    main(*sys.argv[1:])
