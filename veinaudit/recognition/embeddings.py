"""Embeddings as templates, and the cosine as their matcher."""

import numpy as np

from veinaudit.outcomes import Failure
from veinaudit.recognition.method import Method
from veinaudit.recognition.templates import Templates
from veinaudit.runs.digests import digest

SCALE = 2.0**25  # whole numbers this small multiply and add exactly, so no tiling can change a score
UNUSABLE = Failure("no usable embedding")


def embedding_templates(vectors: np.ndarray) -> Templates:
    """Each row of floats, scaled to one length."""
    lengths = np.linalg.norm(vectors, axis=1)
    usable = np.isfinite(lengths) & (lengths > 0)
    return Templates(
        keys=[digest(vector.tobytes(), SCALE) for vector in vectors],
        failures=[None if each else UNUSABLE for each in usable],
        load=lambda sample: np.rint(vectors[sample] / lengths[sample] * SCALE),
    )


def cosine_method(name: str) -> Method:
    return Method(name, _extracted_elsewhere, _cosine, symmetric=True, releases_gil=True)


def _extracted_elsewhere(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    raise TypeError("Embeddings are made by the user's own network, not from an image here.")


def _cosine(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    return references @ probes.T / SCALE**2
