"""Language codes."""

from functools import cache


@cache
def check_language(code: str) -> str:
    """The code itself, if Unicode's list of languages has it; otherwise a ValueError."""
    if code == "en":
        return code
    from babel import Locale

    names = Locale("en").languages
    if not (code.isalpha() and code in names):
        raise ValueError(f"{code!r} is not a language code such as en, nl, ja or zh")
    return code
