"""The choices that an audit leaves to its user. docs/reading-an-audit.md explains each."""

from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from veinaudit.config.base import Columns, Frozen
from veinaudit.config.points import EER, FMR_100, FMR_1000, FNMR_1000, Fixed, OperatingPoint, Point
from veinaudit.errors import InputError

PAPER_AGE_CUT = 45.0  # Valdivia et al. call people over this age old
FOUR_FIFTHS = (0.8, 1.25)  # the ratios that the four-fifths rule allows

Cuts = Annotated[tuple[float, ...], AfterValidator(lambda cuts: tuple(sorted(set(cuts))))]


class PaperReadings(Frozen):
    """How to read the places where Valdivia et al. are silent or say two things."""

    strict_point: Point = FMR_1000  # FGR1000, Table 2
    zfir_point: Point = FNMR_1000  # "~ZFIR", Table 3
    gap_relative_to: Literal["smaller", "larger"] = "smaller"
    predictive_parity_near_zfir: Literal["fails", "holds"] = "fails"
    age_cut: float = PAPER_AGE_CUT
    european: tuple[str, ...] = ("European", "Europe")


class AuditSettings(Frozen):
    operating_points: tuple[Point, ...] = (EER, FMR_100, FMR_1000, FNMR_1000)
    threshold: float | None = None  # a fixed threshold, audited beside the operating points
    findings_point: Point | None = None  # default: see `main_point`
    attributes: Columns | None = None  # default: every column that puts people into groups
    intersections: tuple[Columns, ...] | None = None  # default: age x gender, where both are audited
    age_cuts: Cuts = Field(default=(PAPER_AGE_CUT,), min_length=1)
    cuts: dict[str, Cuts] = Field(default_factory=dict)  # the same, for other numeric columns
    # Each group's regions; "*" takes every other stated one.
    region_groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    same_person_impostors: bool = False
    impostor_group: Literal["both", "probe"] = "both"
    band: tuple[float, float] = FOUR_FIFTHS  # ratios that count as equivalent
    tolerance: float = Field(default=0.01, gt=0, lt=1)  # differences that count as equal: the paper's epsilon
    referral_band: tuple[Point, Point] = (FMR_100, FMR_1000)
    baseline: str | None = None  # the method that the others are compared with; default: the first
    adjust_for: Columns = ()  # columns of the people, samples or pairs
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
    def main_point(self) -> OperatingPoint:
        """The operating point of the findings and the gate."""
        if self.findings_point:
            return self.findings_point
        if self.threshold is not None:
            return OperatingPoint(Fixed.THRESHOLD, self.threshold)
        for point in self.operating_points:
            if point.fixed is Fixed.THRESHOLD:
                return point
        if self.operating_points and FMR_1000 not in self.operating_points:
            return self.operating_points[0]
        return FMR_1000

    @property
    def points(self) -> tuple[OperatingPoint, ...]:
        """Every operating point that is audited."""
        points = list(self.operating_points)
        if self.threshold is not None:
            points.append(OperatingPoint(Fixed.THRESHOLD, self.threshold))
        points.append(self.main_point)
        return tuple(dict.fromkeys(points))

    @property
    def main_place(self) -> int:
        """The main point's place among the `points`."""
        return self.points.index(self.main_point)

    @property
    def common_fmr(self) -> OperatingPoint:
        """The FMR that each group would have with a threshold of its own."""
        return self.main_point if self.main_point.fixed is Fixed.FMR else FMR_1000

    def check_baseline(self, methods: Collection[str]) -> None:
        if self.baseline is not None and self.baseline not in methods:
            raise InputError(
                f"The baseline {self.baseline!r} is not among the methods: {', '.join(methods)}."
            )

    @property
    def named_attributes(self) -> list[str]:
        """Columns that the user asked for, and that are kept even if they could single people out."""
        names = [*(self.attributes or ()), *self.cuts, *self.adjust_for]
        for crossed in self.intersections or ():
            names += crossed
        return names
