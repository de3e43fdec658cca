"""From a data set's images to a score matrix for each method."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from veinaudit.comparisons.pairs import Split
from veinaudit.config.settings import Settings
from veinaudit.errors import InputError
from veinaudit.recognition import fusion, tiles
from veinaudit.recognition.methods import METHODS, Method, built_in
from veinaudit.recognition.presets import PRESETS
from veinaudit.recognition.templates import Templates
from veinaudit.runs.store import CACHE, STAGING, digest
from veinaudit.runs.workers import Workers

MAX_SAMPLES = 200_000
TEMPLATE_BYTES = 64_000  # for one image and method, with its copy for the matchers


def choose_methods(settings: Settings, own: Sequence[Method]) -> list[Method]:
    """The methods that must be matched. `fused` stands for its members."""
    if settings.preset not in (None, *PRESETS):
        raise InputError(f"There is no preset {settings.preset!r}. Choose from {', '.join(PRESETS)}.")
    if settings.preset and "fused" in settings.methods:
        raise InputError("fused combines the default pipeline's methods, so it cannot run with a preset.")
    custom = {method.name: method for method in own}
    for name in custom:
        if name in (*METHODS, "fused") or len(custom) < len(own):
            raise InputError("Give each of your methods a name of its own, unlike the built-in ones.")
        check_name(name)
    if unknown := [name for name in settings.methods if name not in (*METHODS, "fused", *custom)]:
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}, fused.")
    if not settings.methods:
        raise InputError("Name at least one method.")
    names = [name for asked in settings.methods for name in (fusion.MEMBERS if asked == "fused" else [asked])]
    return [custom.get(name) or built_in(name, settings.preset) for name in dict.fromkeys(names)]


def check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):  # it becomes a file name
        raise InputError(f"A method's name is up to 40 lower-case letters, digits, - and _, unlike {name!r}.")


def check_room(out: Path, samples: int, names: set[str]) -> None:
    """Refuse a run that cannot fit, before any of it is done."""
    if samples > MAX_SAMPLES:
        raise InputError(
            f"{samples:,} samples are more than the limit of {MAX_SAMPLES:,}. Split the data set."
        )
    matrix = 4 * samples**2
    absent = [
        name
        for name in names
        if not any(
            p.exists() and 0 <= p.stat().st_size - matrix <= 32 * samples + 512 for p in _places(out, name)
        )
    ]
    needed, free = len(absent) * (matrix + TEMPLATE_BYTES * samples), shutil.disk_usage(out).free
    if needed > free:
        raise InputError(
            f"The run needs about {needed / 1e9:,.2f} GB, but {out} has {free / 1e9:,.2f} GB free."
        )


def _places(out: Path, name: str) -> tuple[Path, Path]:
    return out / "private" / "scores" / f"{name}.npy", out / CACHE / "scores" / f"{name}.npy"


def score_all(
    methods: Sequence[Method],
    templates: dict[str, Templates],
    splits: Sequence[Split],
    contents: Sequence[str],
    fused: bool,
    out: Path,
    workers: Workers,
) -> tuple[dict[str, Path], dict[str, np.ndarray]]:
    """Each method's matrix, and the reason why each sample failed in it."""
    failures = {method.name: templates[method.name].failures for method in methods}
    cohort = np.zeros(len(contents), bool)
    if fused:
        working = np.logical_or.reduce([failures[name] == "" for name in fusion.MEMBERS])
        cohort = fusion.pick_cohort(contents, working)
        failures["fused"] = np.where(working, "", failures[fusion.MEMBERS[0]])
    everyone = all((split.references & split.probes).all() for split in splits)

    def wanted(usable: np.ndarray, cohort: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        cells = (rows[:, None] == columns) & everyone | cohort[columns]
        for split in splits:
            cells |= split.mask(rows, columns)
        return cells & usable[rows, None] & usable[columns]

    matrices, stacked = {}, out / STAGING / "templates.npy"
    for method in methods:
        own = templates[method.name]
        cells = partial(wanted, own.failures == "", cohort & (method.name in fusion.MEMBERS))
        matrices[method.name] = tiles.open_matrix(own.keys, *_places(out, method.name))
        tiles.fill_matrix(matrices[method.name], partial(own.stack, stacked), method, cells, workers)
        stacked.unlink(missing_ok=True)
    if fused:
        keys = np.array(
            [digest(*each) for each in zip(*(templates[m].keys for m in fusion.MEMBERS), strict=True)], "S32"
        )
        matrices["fused"] = fusion.fuse(
            [matrices[m] for m in fusion.MEMBERS], cohort, keys, _places(out, "fused")[1]
        )
    return matrices, failures
