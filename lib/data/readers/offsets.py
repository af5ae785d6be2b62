"""Turn a tool's offsets into characters of the text as read.

Python and newer Label Studio count characters. doccano and older Label Studio count UTF-16 units,
of which an emoji has two. doccano can also count graphemes, and CRLF is then one.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from ...errors import InputError
from ...types import Span
from ..words import UNSPACED
from .cells import Marked
from .record import clean

COUNTS = ("characters", "utf-16", "graphemes")
_INSIDE_WORD = regex.compile(rf"[\w--[{UNSPACED}]]{{2}}|.\p{{M}}", regex.VERSION1)


def choose_count(marked: Iterable[tuple[str, Marked]], name: str, usual: str | None) -> str:
    """The count under which a file's spans, each given with its text, hold whole words."""
    disputed: dict[str, list[Span | None]] = {count: [] for count in COUNTS}
    fits = dict.fromkeys(COUNTS, 0)
    for text, span in marked:
        if span.quote is None:
            places = [_place(text, span, count) for count in COUNTS]
            if len(set(places)) > 1:
                for count, place in zip(COUNTS, places, strict=True):
                    disputed[count].append(place)
                    fits[count] += _is_whole(clean(text), place)
    plausible = [count for count in COUNTS if fits[count] >= 0.8 * max(fits.values())]
    if usual and usual in plausible:
        return usual
    if all(disputed[count] == disputed[plausible[0]] for count in plausible):
        return plausible[0]
    raise InputError(
        f"{name}: the offsets of the spans could count {' or '.join(plausible)}, which gives "
        "different passages. Say which with --offsets. Python counts characters; doccano counts "
        'utf-16, or graphemes if "count grapheme clusters" is on.'
    )


def locate(text: str, span: Marked, count: str) -> Span:
    """Where a span lies in the cleaned text. A span that quotes its text must match it."""
    cleaned = clean(text)
    if span.quote is None:
        if place := _place(text, span, count):
            return place
        raise ValueError(
            f"the span {span.start}-{span.end} is outside its text, "
            f"which has {len(text)} characters"
        )
    quote = _bare(span.quote)
    # Saving a file can change its line ends after the spans were counted.
    for counted in dict.fromkeys([text, cleaned, cleaned.replace("\n", "\r\n")]):
        for each in (count, *COUNTS):
            if (place := _place(counted, span, each)) and _bare(cleaned[slice(*place)]) == quote:
                return place
    raise ValueError(
        f"the span {span.start}-{span.end} quotes {span.quote[:60]!r}, "
        f"but the text there is {text[span.start : span.end][:60]!r}"
    )


def _place(text: str, span: Marked, count: str) -> Span | None:
    positions = _positions(text, count)
    if not 0 <= span.start <= span.end < len(positions):
        return None
    return positions[span.start], positions[span.end]


@lru_cache(maxsize=9)
def _positions(text: str, count: str) -> Sequence[int]:
    """For each offset, the position in the cleaned text."""
    if text.isascii() and "\r" not in text:
        return range(len(text) + 1)
    positions, position = [], 0
    for piece in regex.findall(r"\X" if count == "graphemes" else r"(?s)\r\n|.", text):
        wide = count == "utf-16" and ord(piece[0]) > 0xFFFF
        positions += [position] * (1 if count == "graphemes" else len(piece) + wide)
        position += 1 if piece == "\r\n" else len(piece)
    return [*positions, position]


def _is_whole(text: str, place: Span | None) -> bool:
    """Whether a span cuts no word, and neither starts with a space nor with a full stop."""
    if place is None or not (passage := text[slice(*place)]):
        return False
    cuts_word = any(edge and _INSIDE_WORD.match(text, edge - 1) for edge in place)
    return not (cuts_word or passage != passage.strip() or passage[0] in ".,!?。，")


def _bare(text: str) -> str:
    """Label Studio writes a line break in a quote as a backslash and an n."""
    return clean(text).replace("\\n", "\n").strip()
