"""Rationales that people typed or pasted into a cell, found again in their text."""

import ast
from contextlib import suppress
from unicodedata import normalize

import regex

from ...types import Span
from ..markup import without_breaks
from ..words import UNSPACED
from .cells import structure
from .workbooks import as_text

_SEPARATORS = "\n|;；"  # tried in turn, as a phrase may hold a later one itself
_QUOTES = "\"'“”„‘’«»「」"
_ALIKE = str.maketrans("“”„‘’–—", '"""\'\'--')  # spreadsheets change these as you type
_LETTER = rf"[\w--[{UNSPACED}]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"  # not within a word


def find_phrases(cell: str, text: str) -> tuple[list[Span], list[str]]:
    """Every place where one of the cell's phrases stands, and the phrases that stand nowhere."""
    spans: list[Span] = []
    missing: list[str] = []
    searched = without_breaks(text).translate(_ALIKE)

    def find(phrase: str, separators: str) -> None:
        bare = phrase.strip().strip(_QUOTES).strip()
        if not bare.strip(_SEPARATORS):
            return
        if found := _places(bare, searched):
            spans.extend(found)
        elif separators:
            for part in phrase.split(separators[0]):
                find(part, separators[1:])
        else:
            missing.append(bare)

    listed = _listed(cell.strip())
    for phrase in [cell] if listed is None else listed:
        find(phrase, _SEPARATORS if listed is None else "")
    return sorted(set(spans)), missing


def _listed(cell: str) -> list[str] | None:
    """The items of a list, as JSON or pandas writes one."""
    items = structure(cell)
    if items is None and cell.startswith("['"):
        with suppress(ValueError, SyntaxError):
            items = ast.literal_eval(cell)
    if not isinstance(items, list):
        return None
    return [as_text(item.get("text", item) if isinstance(item, dict) else item) for item in items]


def _places(phrase: str, text: str) -> list[Span]:
    """Case, spacing and how accents are composed do not count."""
    forms = {normalize(form, without_breaks(phrase).translate(_ALIKE)) for form in ("NFC", "NFD")}
    choices = "|".join(r"\s+".join(map(regex.escape, form.split())) for form in sorted(forms))
    pattern = regex.compile(f"{_EDGE}(?:{choices}){_EDGE}", regex.VERSION1 | regex.IGNORECASE)
    return [match.span() for match in pattern.finditer(text) if match[0]]
