"""Finger-vein recognition, and a demographic audit of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veinaudit import matching as matching
    from veinaudit.commands.audit import audit as audit
    from veinaudit.commands.audit import export as export
    from veinaudit.commands.compare import compare as compare
    from veinaudit.commands.embeddings import run_embeddings as run_embeddings
    from veinaudit.commands.recipes import demo as demo
    from veinaudit.commands.recipes import paper as paper
    from veinaudit.commands.recipes import run_each as run_each
    from veinaudit.commands.run import run as run
    from veinaudit.comparisons.score_files import ScoreFormat as ScoreFormat
    from veinaudit.config.settings import Settings as Settings
    from veinaudit.datasets.manifest import build_manifest as build_manifest
    from veinaudit.errors import AcquisitionError as AcquisitionError
    from veinaudit.errors import InputError as InputError
    from veinaudit.recognition.methods import Method as Method
    from veinaudit.runs.results import Result as Result
    from veinaudit.runs.results import load as load
    from veinaudit.synthetic.cohort import synth as synth

_MODULES = {
    "commands.audit": ("audit", "export"),
    "commands.compare": ("compare",),
    "config.settings": ("Settings",),
    "datasets.manifest": ("build_manifest",),
    "comparisons.score_files": ("ScoreFormat",),
    "commands.embeddings": ("run_embeddings",),
    "errors": ("AcquisitionError", "InputError"),
    "recognition.methods": ("Method",),
    "commands.run": ("run",),
    "commands.recipes": ("demo", "paper", "run_each"),
    "runs.results": ("Result", "load"),
    "synthetic.cohort": ("synth",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    # Loaded on first use: pandas, numba and OpenCV take a second to import, and --help needs none of them.
    if name == "matching":
        return import_module("veinaudit.matching")
    if name not in _HOMES:
        raise AttributeError(f"module 'veinaudit' has no attribute {name!r}")
    return getattr(import_module(f"veinaudit.{_HOMES[name]}"), name)
