"""Which labels are the same class."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from unicodedata import normalize

from ..errors import InputError

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+|,00?)?")


def tidy(label: str) -> str:
    """A label with single spaces, or a whole number without its decimals."""
    label = " ".join(normalize("NFC", label).split())
    number = _WHOLE_NUMBER.fullmatch(label.replace("−", "-"))
    return number[1] if number else label


def class_key(label: str) -> str:
    return tidy(normalize("NFKC", label)).casefold()


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each class's commonest spelling, by its key."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in Counter(labels).items():
        counts[class_key(label)][tidy(label)] += count
    return {key: max(sorted(found), key=found.__getitem__) for key, found in counts.items()}


def named_class(name: str, classes: Collection[str]) -> str | None:
    """The class key that a tag or span is named after. POS and NEG are short for their words."""
    key = class_key(name)
    for spelling in key, key.replace("_", " "):
        if spelling in classes:
            return spelling
    stem = {"pos": ("positi",), "neg": ("negati", "négati")}.get(key)
    return min((each for each in classes if stem and each.startswith(stem)), default=None)


def only_label(labels: Iterable[str], where: str, remedy: str = "") -> str | None:
    """A document's one label, if it has any."""
    found = sorted(spellings(label for label in labels if label.strip()).values())
    if len(found) > 1:
        raise InputError(
            f"Some documents have several labels: {where} has {' and '.join(map(repr, found))}. "
            f"A document can have only one.{remedy}"
        )
    return found[0] if found else None
