"""Finger-vein recognition, and a demographic audit of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veinaudit import matching as matching
    from veinaudit.auditing import audit as audit
    from veinaudit.auditing import export as export
    from veinaudit.comparison import compare as compare
    from veinaudit.config import Settings as Settings
    from veinaudit.datasets.manifest import build_manifest as build_manifest
    from veinaudit.datasets.scores import ScoreFormat as ScoreFormat
    from veinaudit.embeddings import run_embeddings as run_embeddings
    from veinaudit.errors import AcquisitionError as AcquisitionError
    from veinaudit.errors import InputError as InputError
    from veinaudit.methods import Method as Method
    from veinaudit.pipeline import run as run
    from veinaudit.recipes import demo as demo
    from veinaudit.recipes import paper as paper
    from veinaudit.recipes import run_each as run_each
    from veinaudit.results import Result as Result
    from veinaudit.results import load as load
    from veinaudit.synthetic import synth as synth

_MODULES = {
    "auditing": ("audit", "export"),
    "comparison": ("compare",),
    "config": ("Settings",),
    "datasets.manifest": ("build_manifest",),
    "datasets.scores": ("ScoreFormat",),
    "embeddings": ("run_embeddings",),
    "errors": ("AcquisitionError", "InputError"),
    "methods": ("Method",),
    "pipeline": ("run",),
    "recipes": ("demo", "paper", "run_each"),
    "results": ("Result", "load"),
    "synthetic": ("synth",),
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
