"""A colour for each system or class, from the colour-blind-safe sets of Okabe and Ito and Tol."""

from collections.abc import Iterable
from itertools import chain, count

FAMILIES = {  # variants share their family's colour
    "EvidenceNet": "#D55E00",
    "FE": "#E69F00",
    "LinearSVC": "#E69F00",
    "LOO": "#56B4E9",
    "SimpleNet": "#56B4E9",
    "BNAll": "#0072B2",
    "BNRats": "#009E73",
    "RS": "#CC79A7",
    "Lei": "#332288",
    "Bastings": "#999933",
    "FRESH": "#882255",
    "AR": "#000000",
}
OTHER = "#888888"
_FOR_CLASSES = "#0072B2 #E69F00 #009E73 #CC79A7 #D55E00 #56B4E9 #332288 #999933 #882255".split()


def colour(system: str) -> str:
    return FAMILIES.get(system.partition("-")[0], OTHER)


def palette(systems: Iterable[str]) -> dict[str, str]:
    return {system: colour(system) for system in systems}


def class_colours(classes: Iterable[str]) -> dict[str, str]:
    """Once the set runs out, hues that are a golden angle apart."""
    more = (f"hsl({137.5 * number % 360:.0f} 60% 45%)" for number in count())
    return dict(zip(classes, chain(_FOR_CLASSES, more), strict=False))
