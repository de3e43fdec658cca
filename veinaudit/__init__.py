"""Finger-vein recognition, and a demographic audit of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from veinaudit import matching as matching
    from veinaudit.commands.audit import audit as audit
    from veinaudit.commands.compare import compare as compare
    from veinaudit.commands.demo import demo as demo
    from veinaudit.commands.embeddings import run_embeddings as run_embeddings
    from veinaudit.commands.export import export as export
    from veinaudit.commands.load import load as load
    from veinaudit.commands.paper import paper as paper
    from veinaudit.commands.plan import plan as plan
    from veinaudit.commands.run import run as run
    from veinaudit.commands.run_each import run_each as run_each
    from veinaudit.commands.synth import synth as synth
    from veinaudit.comparisons.scores import ScoreFormat as ScoreFormat
    from veinaudit.config.settings import Settings as Settings
    from veinaudit.datasets.manifest import build_manifest as build_manifest
    from veinaudit.errors import AcquisitionError as AcquisitionError
    from veinaudit.errors import InputError as InputError
    from veinaudit.recognition.method import Method as Method
    from veinaudit.runs.result import Result as Result

_HOMES = {
    "run": "commands.run",
    "run_each": "commands.run_each",
    "run_embeddings": "commands.embeddings",
    "audit": "commands.audit",
    "paper": "commands.paper",
    "plan": "commands.plan",
    "load": "commands.load",
    "export": "commands.export",
    "compare": "commands.compare",
    "demo": "commands.demo",
    "synth": "commands.synth",
    "build_manifest": "datasets.manifest",
    "Result": "runs.result",
    "Method": "recognition.method",
    "ScoreFormat": "comparisons.scores",
    "Settings": "config.settings",
    "InputError": "errors",
    "AcquisitionError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Loaded on first use: pandas, numba and OpenCV take a second to import, and --help needs none of them.
    if name == "matching":
        return import_module("veinaudit.matching")
    if name not in _HOMES:
        raise AttributeError(f"module 'veinaudit' has no attribute {name!r}")
    return getattr(import_module(f"veinaudit.{_HOMES[name]}"), name)
