"""Words, for the systems that count them or point at them."""

from functools import cache

import regex

# Scripts that put no spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = r"[\p{L}\p{N}_]"
_WORD = regex.compile(
    rf"(?P<unspaced>(?:[{_LETTER}&&[{UNSPACED}]]\p{{M}}*)+)"
    rf"|[{_LETTER}--[{UNSPACED}]][[{_LETTER}\p{{M}}]--[{UNSPACED}\p{{Variation_Selector}}]]+"
    r"|\p{Hangul}",
    regex.VERSION1,
)
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_SPACED = rf"[\w--[{UNSPACED}]]+"
_PIECE = regex.compile(rf"{_SPACED}(?:['’-]{_SPACED})*|(?=\S)\X", regex.VERSION1)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where a phrase may start and end: at a word, a sign or, without spaces, any character."""
    return [match.span() for match in _PIECE.finditer(text)]


def tokens(text: str) -> list[str]:
    """Lower-cased words of two characters or more, with their vowel signs and accents.

    Where a script has no spaces, each character and each pair of neighbours stands for a word.
    """
    found = []
    for match in _WORD.finditer(text.lower()):
        if match["unspaced"]:
            characters = _CHARACTER.findall(match[0])
            found += characters + [a + b for a, b in zip(characters, characters[1:], strict=False)]
        else:
            found.append(match[0])
    return found


@cache
def stop_words(language: str) -> frozenset[str]:
    """The thesis's list for English. Other languages have none: public lists hold opinion words."""
    if language != "en":
        return frozenset()
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

    return frozenset(word for word in ENGLISH_STOP_WORDS if word.isalpha())
