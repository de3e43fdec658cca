"""What all settings share: they are frozen, refuse unknown names, and can be written as TOML."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from veinaudit.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _split_names(names: object) -> object:
    return names.split(",") if isinstance(names, str) else names


Columns = Annotated[tuple[str, ...], BeforeValidator(_split_names)]  # a list, or one text with commas


def validated(model: type[Model], values: dict[str, Any]) -> Model:
    """`values` as an instance of `model`, or an InputError that lists every fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = ["Bad settings:"]
        for fault in error.errors():
            name = ".".join(map(str, fault["loc"]))
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = "there is no such setting"
            lines.append(f"  {name}: {cause}")
        raise InputError("\n".join(lines)) from None


def plain(settings: BaseModel) -> dict[str, Any]:
    """The settings as JSON and TOML can hold them."""
    return settings.model_dump(mode="json", exclude_none=True)
