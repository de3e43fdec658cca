"""The choices that an audit leaves to its user."""

import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator


def parse_point(point: str) -> tuple[str, float]:
    """An operating point's kind and target: "fmr=0.001" gives ("fmr", 0.001)."""
    kind, _, target = point.partition("=")
    return kind, float(target or 0)


def _checked_point(text: str) -> str:
    point = "".join(text.lower().split())
    if point == "eer":
        return point
    try:
        kind, target = parse_point(point)
    except ValueError:
        kind, target = "", math.nan
    usable = math.isfinite(target) if kind == "threshold" else kind in ("fmr", "fnmr") and 0 <= target < 1
    if not usable or not point.partition("=")[2]:
        raise ValueError(
            f"{text!r} is not an operating point: write eer, fmr=0.001, fnmr=0.001 or threshold=0.25, "
            "with rates as fractions below 1"
        )
    return f"{kind}={target!r}".removesuffix(".0")


Point = Annotated[str, AfterValidator(_checked_point)]
Cuts = Annotated[tuple[float, ...], AfterValidator(lambda cuts: tuple(sorted(set(cuts))))]
Columns = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: names.split(",") if isinstance(names, str) else names)
]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class PaperReadings(Frozen):
    """How to read the places where Valdivia et al. are silent or say two things."""

    strict_point: Point = "fmr=0.001"  # FGR1000, Table 2
    zfir_point: Point = "fnmr=0.001"  # "~ZFIR", Table 3
    gap_relative_to: Literal["smaller", "larger"] = "smaller"
    predictive_parity_near_zfir: Literal["fails", "holds"] = "fails"
    age_cut: float = 45
    european: tuple[str, ...] = ("European", "Europe")


class AuditSettings(Frozen):
    operating_points: tuple[Point, ...] = ("eer", "fmr=0.01", "fmr=0.001", "fnmr=0.001")
    threshold: float | None = None  # a fixed threshold, audited beside the operating points
    findings_point: Point | None = None  # default: the fixed threshold, else fmr=0.001, else the first point
    attributes: Columns | None = None  # default: every column that puts people into groups
    intersections: tuple[Columns, ...] | None = None  # default: age x gender, where both are audited
    age_cuts: Cuts = Field(default=(45.0,), min_length=1)
    cuts: dict[str, Cuts] = {}  # the same, for other numeric columns
    region_groups: dict[str, tuple[str, ...]] = {}  # group -> its regions; "*" takes every other stated one
    same_person_impostors: bool = False
    impostor_group: Literal["both", "probe"] = "both"
    band: tuple[float, float] = (0.8, 1.25)  # ratios that count as equivalent
    tolerance: float = Field(default=0.01, gt=0, lt=1)  # differences that count as equal: the paper's epsilon
    referral_band: tuple[Point, Point] = ("fmr=0.01", "fmr=0.001")
    max_ratio: float | None = Field(default=None, gt=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    paper: PaperReadings = PaperReadings()

    @field_validator("band")
    @classmethod
    def _band_holds_one(cls, band: tuple[float, float]) -> tuple[float, float]:
        if not 0 < band[0] < 1 < band[1]:
            raise ValueError("the band must run from a ratio below 1 to a ratio above 1, as 0.8 to 1.25 does")
        return band

    @property
    def _fixed(self) -> tuple[str, ...]:
        return () if self.threshold is None else (_checked_point(f"threshold={self.threshold}"),)

    @property
    def main_point(self) -> str:
        """The operating point of the findings and the gate."""
        listed = self.operating_points
        fixed = [*self._fixed, *(point for point in listed if point.startswith("threshold"))]
        usual = listed[0] if listed and "fmr=0.001" not in listed else "fmr=0.001"
        return self.findings_point or (fixed[0] if fixed else usual)

    @property
    def points(self) -> tuple[str, ...]:
        """Every operating point that is audited."""
        return tuple(dict.fromkeys([*self.operating_points, *self._fixed, self.main_point]))

    def for_paper(self) -> Self:
        """The paper's groups, impostors and operating points."""
        paper = self.paper
        points = ("eer", "fmr=0.01", "fmr=0.001", "fmr=0", paper.strict_point, paper.zfir_point)
        changes = {
            "operating_points": points,
            "threshold": None,
            "findings_point": paper.strict_point,
            "attributes": None,
            "intersections": None,
            "age_cuts": (paper.age_cut,),
            "cuts": {},
            "region_groups": {"European": paper.european, "non-European": ("*",)},
            "same_person_impostors": True,
        }
        return self.model_copy(update=changes)
