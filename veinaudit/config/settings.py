"""All settings side by side, as users give them in keywords and TOML."""

import tomllib
from collections.abc import Set
from pathlib import Path
from typing import Any, Self

from veinaudit.config.audit import AuditSettings
from veinaudit.config.base import Columns, Frozen, Model, validated
from veinaudit.config.images import ImageSettings
from veinaudit.errors import InputError


class MatchingSettings(Frozen):
    """Which samples are compared, and by what."""

    methods: Columns = ("lbp", "mc", "pc", "sift")
    protocol: str = "full"
    subset: str | None = None


class Settings(ImageSettings, MatchingSettings, AuditSettings):
    """Every setting, by the name that it has as a keyword and in TOML.

    docs/running.md and docs/reading-an-audit.md list them.
    """

    # Only the commands see them together: image code gets `images`, and the audit gets `audit`.

    @property
    def images(self) -> ImageSettings:
        return self._part(ImageSettings)

    @property
    def audit(self) -> AuditSettings:
        return self._part(AuditSettings)

    def _part(self, model: type[Model]) -> Model:
        values = {name: getattr(self, name) for name in model.model_fields}
        return model.model_construct(**values)

    def updated(self, **changes: Any) -> Self:
        """A copy with values that the data settled. They are not checked again."""
        return self.model_copy(update=changes)


SCORING_SETTINGS = frozenset({*ImageSettings.model_fields, *MatchingSettings.model_fields})


def resolve(
    config: Path | str | None, changes: dict[str, Any], base: dict[str, Any] | None = None
) -> Settings:
    """`changes` that are not None win over the TOML file `config`, which wins over `base`."""
    values = dict(base or {})
    if config:
        try:
            values |= tomllib.loads(Path(config).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the settings in {config}: {error}") from None
    values |= {name: value for name, value in changes.items() if value is not None}
    return validated(Settings, values)


def differences(first: Settings, second: Settings, names: Set[str]) -> list[str]:
    """Those of the named settings in which the two differ."""
    return [name for name in sorted(names) if getattr(first, name) != getattr(second, name)]


def refuse_unused(settings: Settings, unused: Set[str]) -> None:
    """A setting that would be ignored is an error, or its user would report a protocol that never ran."""
    if given := differences(settings, Settings(), unused):
        raise InputError(f"{', '.join(given)} applies to a run on images, and would have no effect here.")
