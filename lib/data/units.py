"""Cut a text into units, as character spans of the text itself."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import sentencex

from ..errors import InputError
from ..types import Document, Span
from .languages import check_language
from .markup import without_breaks

MOST_CHARACTERS = 5_000_000  # in one document

# A line break ends a sentence before a bullet, at an empty line, and after a short line with no
# closing punctuation that a capital follows (a heading). Elsewhere it is taken for a wrapped line.
_BULLET = r"[^\S\n]*(?:[-*•–◦▪#]+|\(?\d{1,2}[.)]|[a-z]\))\s"
_EMPTY_LINE = re.compile(r"\n\s*\n")
_BLOCK_END = re.compile(rf"{_EMPTY_LINE.pattern}|\n(?={_BULLET})")
_LINE = re.compile(r"[^\n]*\n?")
_INITIALS = re.compile(r"\b(?:\w\.){2,}\s*$")  # as in "o.a." and "m.b.t."
_HEADING_LENGTH = 45
# sentencex takes these words for abbreviations. Before a capital, they end a sentence.
_ORDINARY = re.compile(
    r"\b(?:[Mm]ay|[Nn]o|[Aa]rt|OK|[Oo]k|ID|me|ill|fed|miss|con|arc|ark|ore|fig|mar|vol|etc|min|sec)"
    r"(?=\. +[\"“'‘¿¡]?(?:[A-ZÀ-Þ][a-zß-ÿ'’]|[AI] ))"
)
# Thai has no full stop: a space between words ends a sentence, except beside the signs ๆ and ฯ.
_THAI = "[\u0e01-\u0e2e\u0e30-\u0e3a\u0e40-\u0e45\u0e47-\u0e4e]"
_THAI_END = re.compile(rf"(?<={_THAI}{{4}})\s+(?={_THAI}{{4}})")
_STEP, _LOOKAHEAD = 2000, 1000  # in characters
_CLAUSE_END = re.compile(r"[,;:](?=\s)|\s--?(?=\s)|\s(?=(?:but|although|though|while|because)\s)")


def punkt_sentences(text: str) -> tuple[Span, ...]:
    """The thesis's sentences: NLTK's Punkt, without those that are only dots.

    On Zaidan's lower-case, tokenised reviews the untrained model equals the pretrained one.
    """
    spans = _trimmed(text, _punkt().span_tokenize(text))
    return tuple((start, end) for start, end in spans if text[start:end].strip(". "))


def sentences(text: str, language: str = "en") -> tuple[Span, ...]:
    """Sentences of ordinary prose, with its abbreviations, headings and lists."""
    if text.islower() and " . " in text:  # tokenised text has no capitals to go by
        cuts = [0, *(gap.end() for gap in _EMPTY_LINE.finditer(text)), len(text)]
        return tuple(
            (start + a, start + b)
            for start, end in _between(text, cuts)
            for a, b in punkt_sentences(text[start:end])
        ) or words(text)
    # Both changes keep the length, so offsets hold.
    flat = _ORDINARY.sub(lambda word: "x" * len(word[0]), re.sub(r"\s", " ", text))
    cuts = []
    for start, end in _blocks(text):
        bullet = re.match(_BULLET, flat[start:end])
        cuts.append(start)
        for cut in _sentence_ends(flat, bullet.end() + start if bullet else start, end, language):
            if not (
                _INITIALS.search(flat, max(start, cut - 8), cut) and flat[cut : cut + 2].islower()
            ):
                cuts.append(cut)
    return _between(text, [*cuts, len(text)])


def words(text: str) -> tuple[Span, ...]:
    return tuple(match.span() for match in re.finditer(r"\S+", text))


def lines(text: str) -> tuple[Span, ...]:
    return tuple(_trimmed(text, (line.span() for line in _LINE.finditer(text))))


def clauses(text: str, sentence_spans: Iterable[Span], shortest: int = 4) -> tuple[Span, ...]:
    """Sentences cut at commas, dashes and some conjunctions, into `shortest` words or more."""
    result: list[Span] = []
    for start, end in sentence_spans:
        cuts = [start]
        for match in _CLAUSE_END.finditer(text, start, end):
            sides = text[cuts[-1] : match.end()], text[match.end() : end]
            if all(len(re.findall(r"\w+", side)) >= shortest for side in sides):
                cuts.append(match.end())
        result += _between(text, [*cuts, end])
    return tuple(result)


def new_document(
    text: str, language: str = "en", unit: str = "sentence", id: str = "1", query: str | None = None
) -> Document:
    """A text, cut into sentences or words."""
    if not (visible := without_breaks(text)).strip():
        raise InputError(f"Document {id} has no text.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"Document {id} has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}."
        )
    try:
        check_language(language)
    except ValueError as error:
        raise InputError(f"{error}.") from error
    units = words(visible) if unit == "word" else sentences(visible, language)
    return Document(id, text, units, query=query)


def as_sentences(document: Document, language: str) -> Document:
    """A document of words, with sentences for units. Deleted words become spaces."""
    characters = [character if character.isspace() else " " for character in document.text]
    for start, end in document.units:
        characters[start:end] = document.text[start:end]
    text = "".join(characters)
    breaks = without_breaks(document.text)
    visible = "".join("\n" if b == "\n" else kept for kept, b in zip(text, breaks, strict=True))
    return replace(document, text=text, units=sentences(visible, language))


def _sentence_ends(text: str, start: int, end: int, language: str) -> Iterator[int]:
    """sentencex is quadratic on text without spaces, so it gets a stretch at a time."""
    while start < end:
        stop = min(start + _STEP + _LOOKAHEAD, end)
        position, ends = start, []
        for sentence in sentencex.segment(language, text[start:stop])[:-1]:
            position = text.index(sentence.strip(), position) + len(sentence.strip())
            ends.append(position)
        if stop == end:
            yield from ends
            return
        settled = [position for position in ends if start < position <= start + _STEP]
        yield from settled
        start = settled[-1] if settled else start + _STEP


def _blocks(text: str) -> Iterator[Span]:
    cuts = {0, len(text)}
    cuts |= {match.end() for pattern in (_BLOCK_END, _THAI_END) for match in pattern.finditer(text)}
    for line in _LINE.finditer(text):
        content, following = line.group().strip(), text[line.end() : line.end() + 80].lstrip()
        heading = len(content) <= _HEADING_LENGTH and not content.endswith((",", ".", "-"))
        if following[:1].isupper() and (heading or re.match(_BULLET, line.group())):
            cuts.add(line.end())
    ordered = sorted(cuts)
    return zip(ordered, ordered[1:], strict=False)


def _between(text: str, cuts: list[int]) -> tuple[Span, ...]:
    return tuple(_trimmed(text, zip(cuts, cuts[1:], strict=False)))


def _trimmed(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    for start, end in spans:
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktSentenceTokenizer  # slow to import

    return PunktSentenceTokenizer()
