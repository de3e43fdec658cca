"""Embeddings from any network, scored by cosine and audited like every other method."""

from pathlib import Path
from typing import Any

import numpy as np

from veinaudit.commands.audit import with_table
from veinaudit.commands.experiment import Experiment
from veinaudit.commands.run import check
from veinaudit.comparisons.protocols import resolve_protocol
from veinaudit.config.settings import IMAGE_SETTINGS, refuse_image_settings, resolve
from veinaudit.datasets.dataset import Dataset, Source, load_samples
from veinaudit.datasets.labels import natural
from veinaudit.errors import InputError
from veinaudit.recognition.methods import Method
from veinaudit.recognition.scoring import check_name, check_room, score_all
from veinaudit.recognition.templates import Templates
from veinaudit.runs import store
from veinaudit.runs.results import Result, load
from veinaudit.runs.workers import hire

SCALE = 2.0**25  # whole numbers this small multiply and add exactly, so no tiling can change a score


def run_embeddings(
    embeddings: np.ndarray,
    manifest: Source,
    out: Path | str,
    *,
    name: str = "cosine",
    subjects: Source | None = None,
    config: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Like `run`, for a (samples, dimensions) array whose rows follow the manifest's.

    The manifest needs no paths. A row that is all zero or not finite is a failure to acquire.
    """
    out, vectors = Path(out), np.asarray(embeddings)
    check_name(name)
    settings = resolve(config, options | {"methods": [name]})
    refuse_image_settings(settings, IMAGE_SETTINGS - {"methods", "protocol"})
    given = load_samples(manifest, settings.named_attributes)
    samples, people, notes = given.samples, given.people, given.notes
    if vectors.ndim != 2 or len(vectors) != len(samples) or vectors.dtype.kind not in "fiu":
        raise InputError(
            f"Give a row of numbers for each of the {len(samples):,} samples, not shape {vectors.shape}."
        )
    if subjects is not None:
        people, more = with_table(people, subjects, list(people.index), settings)
        notes = notes + more
    # Content settles what the labels leave open, so that the order of rows cannot change a protocol's pairs.
    keys = [
        ([*map(natural, row)], vector.tobytes())
        for row, vector in zip(samples.to_numpy(), vectors, strict=True)
    ]
    order = sorted(samples.index, key=keys.__getitem__)
    samples, vectors = samples.iloc[order].reset_index(drop=True), vectors[order].astype(float)
    numbers = (samples.groupby(["subject", "finger", "session"]).cumcount() + 1).astype("str")
    samples = samples.mask(samples == "").fillna({"session": "1", "sample": numbers})
    samples.insert(0, "path", [f"embeddings[{row}]" for row in order])
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    failures = np.where(np.isfinite(lengths) & (lengths > 0), "", "no usable embedding")[:, 0]
    data = Dataset(
        "embeddings", None, samples.assign(**{f"failure_{name}": failures}), people, notes, given.synthetic
    )
    settings = check(data, settings)

    contents = [store.digest(vector.tobytes(), SCALE) for vector in vectors]
    made = Templates(
        np.array(contents, "S32"), failures, lambda row: np.rint(vectors[row] / lengths[row] * SCALE)
    )
    method = Method(name, lambda image, mask: image, _cosine, symmetric=True, version="")
    with store.claim(out), hire(jobs, quiet, scheduler) as workers:
        check_room(out, len(samples), {name})
        splits = resolve_protocol(settings.protocol, data).splits
        matrices, _ = score_all([method], {name: made}, splits, contents, False, out, workers)
        experiment = Experiment(data, settings, matrices, "embeddings, scored by cosine")
        record = {
            "input_digest": store.digest(contents, samples.drop(columns="path").to_csv(), people.to_csv())
        }
        experiment.stage(out, record, workers, paper=False)
        store.publish(out, experiment.matrices)
        return load(out)


def _cosine(references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    return references @ probes.T / SCALE**2
