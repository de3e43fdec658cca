"""From the names that a user gives to the methods that must be matched, and the fusions of their scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from veinaudit.errors import InputError
from veinaudit.recognition.fusion import FUSIONS, Fusion
from veinaudit.recognition.method import Method
from veinaudit.recognition.methods import METHODS
from veinaudit.recognition.presets import PRESETS
from veinaudit.runs.digests import digest, fingerprint

BUILT_IN = (*METHODS, *FUSIONS)


@dataclass(frozen=True)
class Selection:
    methods: list[Method]  # with the members of every fusion
    fusions: list[Fusion]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.methods] + [each.name for each in self.fusions]

    @property
    def pipeline(self) -> str:
        """What reports call it."""
        presets = {method.preset for method in self.methods if method.preset}
        ours = [method.name for method in self.methods if not method.preset]
        if not presets:
            return "default"
        published = ", ".join(sorted(presets))
        return f"{published} (default for {', '.join(ours)})" if ours else published


def select_methods(names: Sequence[str], own: Sequence[Method], preset: str | None) -> Selection:
    """`names` are those of built-in methods and fusions, and of the user's `own` methods."""
    if preset is not None and preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    custom = {method.name: method for method in own}
    if len(custom) < len(own) or set(custom) & set(BUILT_IN):
        raise InputError("Give each of your methods a name of its own, unlike the built-in ones.")
    for name in custom:
        check_name(name)
    if not names:
        raise InputError("Name at least one method.")
    matched: list[str] = []
    fusions = []
    for name in dict.fromkeys(names):
        if name in FUSIONS:
            fusions.append(FUSIONS[name])
            matched += FUSIONS[name].members
        elif name in METHODS or name in custom:
            matched.append(name)
        else:
            raise InputError(f"There is no method {name!r}. Choose from {', '.join(BUILT_IN)}.")
    if preset and fusions:
        raise InputError(
            f"{fusions[0].name} combines the default pipeline's methods, so it cannot run with a preset."
        )
    methods = [custom.get(name) or built_in(name, preset) for name in dict.fromkeys(matched)]
    return Selection(methods, fusions)


def built_in(name: str, preset: str | None = None) -> Method:
    """The preset's version of a method, or ours if the preset has none. Its source decides its version."""
    if preset and name in PRESETS[preset]:
        baseline = PRESETS[preset][name]
        version = fingerprint(baseline)
        return Method(
            name, baseline.template, baseline.match, version=version, preset=preset, releases_gil=True
        )
    method = METHODS[name]
    return replace(method, version=digest(fingerprint(method.extract), fingerprint(method.match)))


def check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):  # it becomes a file name
        raise InputError(f"A method's name is up to 40 lower-case letters, digits, - and _, unlike {name!r}.")
