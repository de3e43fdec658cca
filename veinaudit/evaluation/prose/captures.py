"""What was put right in the images, and whether those listed for review matter."""

from collections.abc import Iterator

import pandas as pd

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import OVERALL
from veinaudit.evaluation.inference.quality import excess
from veinaudit.evaluation.prose.wording import percent, select

LONG_LIST = 0.1  # of the images
AS_OFTEN = 2  # a group's images must be listed this many times as often as the others' to stand out,
BEYOND_CHANCE = 2  # and exceed its share by this many deviations


def capture_findings(tables: dict[str, pd.DataFrame], turned: int) -> Iterator[str]:
    if turned:
        images, were = ("image", "was") if turned == 1 else ("images", "were")
        yield (
            f"{turned:,} {images} {were} stored turned, mirrored or inverted, and {were} put right before "
            "scoring. --as-given switches that off."
        )
    if _list_matters(tables):
        sentences = [_listed(tables) + ".", *_clearest_change(tables["doubtful_images"])]
        yield " ".join([*sentences, *_spread(tables["quality"])])


def capture_cautions(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    if "quality" in tables and _everybody(tables["quality"]).doubtful and not _list_matters(tables):
        yield f"{_listed(tables)}, with no marked effect on the overall error rates."


def _everybody(quality: pd.DataFrame) -> pd.Series:
    return select(quality, attribute=OVERALL).iloc[0]


def _list_matters(tables: dict[str, pd.DataFrame]) -> bool:
    if "quality" not in tables:
        return False
    everybody = _everybody(tables["quality"])
    return everybody.doubtful / everybody.images >= LONG_LIST or tables["doubtful_images"].marked.any()


def _listed(tables: dict[str, pd.DataFrame]) -> str:
    everybody = _everybody(tables["quality"])
    return (
        f"{everybody.doubtful:,} of the {everybody.images:,} evaluated images "
        f"{'is' if everybody.doubtful == 1 else 'are'} listed for review in private/review.csv"
    )


def _clearest_change(rates: pd.DataFrame) -> Iterator[str]:
    changed = rates.assign(extent=rates.change.abs()).query("extent > 0")
    if changed.empty:
        return
    row = changed.sort_values(["marked", "extent"], ascending=False).iloc[0]
    whose = f" of {row.method}" if rates.method.nunique() > 1 else ""
    yield (
        f"No image was discarded, but without the listed ones the {row.metric.upper()}{whose} would "
        f"{'fall' if row.change < 0 else 'rise'} from {percent(row.value)} to {percent(row.value_without)}. "
        "Some are listed for matching badly, so that is no rate to report."
    )


def _spread(quality: pd.DataFrame) -> Iterator[str]:
    """Whether the list falls mostly on one group."""
    everybody = _everybody(quality)
    listed, images = everybody.doubtful, everybody.images
    groups = quality[quality.duplicated("attribute", keep=False)]  # of attributes with several
    if groups.empty:
        return
    groups = groups.astype(dict.fromkeys(["images", "doubtful", "doubtful_subjects"], float))
    groups["excess"] = excess(groups.doubtful, listed, groups.images / images)
    most = groups.doubtful > listed / 2
    among_others = (listed - groups.doubtful) / (images - groups.images)
    oftener = groups.doubtful / groups.images >= AS_OFTEN * among_others
    laden = groups[most & oftener]
    shown = laden[(laden.doubtful_subjects >= MIN_PEOPLE) & (laden.excess > BEYOND_CHANCE)]
    mostly_withheld = (groups.groupby("attribute").doubtful.sum() < listed / 2).any()
    if len(shown):
        row = shown.loc[shown.excess.idxmax()]
        yield (
            f"The list falls mostly on the group '{row.group}' by {row.attribute}, which has "
            f"{percent(row.doubtful / listed)} of the list and {percent(row.images / images)} of all images."
        )
    elif len(laden) or mostly_withheld or everybody.doubtful_subjects < MIN_PEOPLE:
        yield "Too few people are concerned to say whether the list falls mostly on one group."
    else:
        yield "The list is spread over the groups: none holds most of it out of proportion to its size."
