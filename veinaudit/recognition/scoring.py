"""From templates to a score matrix for each method and each fusion."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veinaudit.errors import InputError
from veinaudit.outcomes import Failure
from veinaudit.recognition.fusion import Fusion, fuse, pick_cohort
from veinaudit.recognition.matrices import has_size, matrix_bytes, open_matrix
from veinaudit.recognition.method import Method
from veinaudit.recognition.selection import Selection
from veinaudit.recognition.templates import Templates
from veinaudit.recognition.tiles import Wanted, fill_matrix, missing_tiles
from veinaudit.runs.digests import digest
from veinaudit.runs.folder import Draft, RunFolder
from veinaudit.runs.workers import Workers

MAX_SAMPLES = 200_000  # 160 GB of scores for each method
TEMPLATE_BYTES = 64_000  # for one image and method, with its copy for the matchers


@dataclass(frozen=True)
class Scores:
    matrix: Path
    failures: list[Failure | None]  # by sample


def check_room(folder: RunFolder, samples: int, names: Sequence[str]) -> None:
    """Refuse a run that cannot fit, before any of it is done."""
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{samples:,} samples are more than the limit of {MAX_SAMPLES:,}. Split the data set."
        )
    needed = 0
    for name in names:
        if not has_size(folder.matrix(name), samples) and not has_size(
            folder.unfinished_matrix(name), samples
        ):
            needed += matrix_bytes(samples) + TEMPLATE_BYTES * samples
    free = shutil.disk_usage(folder.path).free
    if needed > free:
        raise InputError(
            f"The run needs about {needed / 1e9:,.2f} GB, but {folder} has {free / 1e9:,.2f} GB free."
        )


def score_all(
    selection: Selection,
    templates: dict[str, Templates],
    contents: Sequence[str],
    wanted: Wanted,
    draft: Draft,
    workers: Workers,
) -> dict[str, Scores]:
    """The scores of each method and fusion, by name. `wanted` marks the cells that the protocol needs."""
    cohorts = {}
    for fusion in selection.fusions:
        usable = np.logical_or.reduce([templates[member].usable for member in fusion.members])
        cohorts[fusion] = pick_cohort(contents, usable)
    scores = {}
    for method in selection.methods:
        served = [cohort for fusion, cohort in cohorts.items() if method.name in fusion.members]
        scores[method.name] = score_method(
            method, templates[method.name], _with(wanted, served), draft, workers
        )
    for fusion, cohort in cohorts.items():
        scores[fusion.name] = _score_fusion(fusion, cohort, templates, scores, draft.folder)
    return scores


def _with(wanted: Wanted, cohorts: list[np.ndarray]) -> Wanted:
    """A fusion also needs every sample's scores against its cohort."""

    def cells(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        needed = wanted(rows, columns)
        for cohort in cohorts:
            needed = needed | cohort[columns]
        return needed

    return cells


def score_method(
    method: Method, templates: Templates, wanted: Wanted, draft: Draft, workers: Workers
) -> Scores:
    """Score the wanted pairs of usable samples, apart from those that the folder has already."""
    folder = draft.folder
    usable = templates.usable
    stacked = draft.file("templates.npy")

    def cells(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return wanted(rows, columns) & usable[rows, None] & usable[columns]

    def is_complete(path: Path) -> bool:
        return not missing_tiles(path, cells, method.symmetric)

    keys = [digest(key, method.symmetric) for key in templates.keys]  # a symmetric method mirrors its scores
    finished = folder.matrix(method.name)
    matrix = open_matrix(keys, finished, folder.unfinished_matrix(method.name), is_complete)
    if matrix != finished:
        fill_matrix(matrix, lambda: templates.stack(stacked), method, cells, workers)
    stacked.unlink(missing_ok=True)
    return Scores(matrix, templates.failures)


def _score_fusion(
    fusion: Fusion,
    cohort: np.ndarray,
    templates: dict[str, Templates],
    scores: dict[str, Scores],
    folder: RunFolder,
) -> Scores:
    members = [templates[name] for name in fusion.members]
    keys = [digest(*parts) for parts in zip(*(member.keys for member in members), strict=True)]
    matrices = [scores[name].matrix for name in fusion.members]
    matrix = fuse(matrices, cohort, keys, folder.unfinished_matrix(fusion.name))
    # A sample fails only if every member fails on it, and takes the first one's reason.
    by_sample = zip(*(member.failures for member in members), strict=True)
    return Scores(matrix, [failures[0] if all(failures) else None for failures in by_sample])
