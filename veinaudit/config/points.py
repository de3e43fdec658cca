"""Operating points: the rules by which a threshold is chosen."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator


class Fixed(StrEnum):
    """What an operating point holds fixed."""

    EER = "eer"
    FMR = "fmr"
    FNMR = "fnmr"
    THRESHOLD = "threshold"


@dataclass(frozen=True)
class OperatingPoint:
    """Users and tables write it as `eer`, `fmr=0.001`, `fnmr=0.001` or `threshold=0.25`."""

    fixed: Fixed
    target: float = 0.0

    def __str__(self) -> str:
        if self.fixed is Fixed.EER:
            return "eer"
        return f"{self.fixed}={self.target!r}".removesuffix(".0")

    @property
    def suffix(self) -> str:
        """As it stands in a column's name, such as `fnmr_at_fmr_0.001`."""
        return str(self).replace("=", "_")


EER = OperatingPoint(Fixed.EER)
FMR_100 = OperatingPoint(Fixed.FMR, 0.01)
FMR_1000 = OperatingPoint(Fixed.FMR, 0.001)
FNMR_1000 = OperatingPoint(Fixed.FNMR, 0.001)
ZERO_FMR = OperatingPoint(Fixed.FMR, 0.0)


def parse_point(text: object) -> OperatingPoint:
    """Read an operating point in any case and spacing, or raise ValueError."""
    written = "".join(str(text).lower().split())
    if written == "eer":
        return EER
    name, _, number = written.partition("=")
    try:
        target = float(number)
    except ValueError:
        target = math.nan
    is_threshold = name == Fixed.THRESHOLD and math.isfinite(target)
    is_rate = name in (Fixed.FMR, Fixed.FNMR) and 0 <= target < 1
    if not (is_threshold or is_rate):
        raise ValueError(
            f"{text!r} is not an operating point: write eer, fmr=0.001, fnmr=0.001 or threshold=0.25, "
            "with rates as fractions below 1"
        )
    return OperatingPoint(Fixed(name), target)


Point = Annotated[
    OperatingPoint, PlainValidator(parse_point), PlainSerializer(OperatingPoint.__str__)
]  # as a setting
