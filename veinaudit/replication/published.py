"""What Valdivia et al. report, and the words that they use. These are all the values that their prose gives.

"There is an elephant in the room", AI and Ethics, doi 10.1007/s43681-022-00249-2.
"""

from typing import NamedTuple

from veinaudit.config.points import FMR_100, FMR_1000


class Published(NamedTuple):
    value: float
    rounding: float = 0  # how far the true value may lie from the printed one


METHODS = ("lbp", "mc", "pc", "sift")

# Figure 2
PEOPLE = Published(60)
IMAGES = Published(1440)
SHARE_OF_MEN = Published(0.6, rounding=0.005)
SHARE_OF_EUROPEANS = Published(0.9, rounding=0.005)
MEAN_AGE = Published(37.9, rounding=0.05)
THIRD_QUARTILE_OF_AGE = Published(46.5, rounding=0.05)

# Table 1
LBP_FNMR = {FMR_1000: Published(0.89, rounding=0.005), FMR_100: Published(0.78, rounding=0.005)}

# Table 2: by how much women's FMR exceeds men's, as a relative gap.
WOMENS_FMR_GAP = {"mc": Published(4.2118), "pc": Published(1.988)}

# The quantities in Tables 2 and 3: the paper's term for each, and the criterion that it belongs to.
TERMS = {"fmr": "FGR (FMR)", "fnmr": "FIR (FNMR)", "acceptance": "acceptance", "ppv": "PPV"}
CRITERIA = {
    "fmr": "equalised_odds",
    "fnmr": "equalised_odds",
    "acceptance": "statistical_parity",
    "ppv": "predictive_parity",
}
