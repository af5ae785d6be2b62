"""One colour for each system, from Okabe and Ito's and Paul Tol's colour-blind-safe sets."""

from collections.abc import Iterable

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


def colour(system: str) -> str:
    return FAMILIES.get(system.partition("-")[0], OTHER)


def palette(systems: Iterable[str]) -> dict[str, str]:
    return {system: colour(system) for system in systems}
