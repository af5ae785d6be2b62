"""The one error that is shown without a traceback, in a terminal or a notebook."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something the user can put right. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows."""
        return [str(self)]


class CorpusUnavailable(InputError):
    """A public corpus is neither on disk nor downloadable."""


def hint(wrong: str, right: Iterable[str]) -> str:
    """The end of a sentence about a misspelt name."""
    names = list(right)
    close = get_close_matches(wrong, names, n=1)
    return f". Did you mean {close[0]!r}?" if close else f". Choose from: {', '.join(names)}."
