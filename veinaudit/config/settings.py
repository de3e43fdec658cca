"""The settings of a run, and their TOML file."""

import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, PositiveInt, ValidationError

from veinaudit.config.audit import AuditSettings, Columns
from veinaudit.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


class Settings(AuditSettings):
    """All that decides a result, apart from the data. None means: find it from the images."""

    methods: Columns = ("lbp", "mc", "pc", "sift")
    preset: str | None = None
    protocol: str = "full"
    subset: str | None = None
    orientation: Literal["horizontal", "vertical"] | None = None
    cropped: bool | None = None
    frame: tuple[PositiveInt, PositiveInt] | None = None  # rows and columns that a preset scales images to

    @property
    def named_attributes(self) -> list[str]:
        """Columns that the user asked for, and that are kept even if they could single people out."""
        return [
            *(self.attributes or ()),
            *self.cuts,
            *(name for names in self.intersections or () for name in names),
        ]


IMAGE_SETTINGS = set(Settings.model_fields) - set(AuditSettings.model_fields)


def refuse_image_settings(settings: Settings, unused: set[str]) -> None:
    """A setting that would be ignored is an error, or its user would report a protocol that never ran."""
    if given := sorted(name for name in unused if getattr(settings, name) != getattr(Settings(), name)):
        raise InputError(f"{', '.join(given)} applies to a run on images, and would have no effect here.")


def resolve(
    config: Path | str | None, changes: dict[str, Any], base: dict[str, Any] | None = None
) -> Settings:
    """`changes` that are not None win over the file `config`, which wins over `base`."""
    try:
        stored = tomllib.loads(Path(config).read_text(encoding="utf-8-sig")) if config else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {config}: {error}") from None
    return validated(Settings, (base or {}) | stored | {k: v for k, v in changes.items() if v is not None})


def validated(model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = [
            f"  {'.'.join(map(str, fault['loc']))}: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        ]
        raise InputError("\n".join(["Bad settings:", *faults]).replace("Value error, ", "")) from None


def plain(settings: BaseModel) -> dict[str, Any]:
    """The settings as JSON and TOML can hold them."""
    return settings.model_dump(mode="json", exclude_none=True)
