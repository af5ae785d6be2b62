"""Documents with their rationales marked, as HTML. A document's text always stays text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from jinja2 import Environment, FunctionLoader, Template

from ..folders import resource
from ..types import Document, Explanation
from .colours import colour


@dataclass(frozen=True)
class Piece:
    text: str
    role: str | None = None  # "for" or "against"
    score: float | None = None  # None between units
    human: bool = False


def pieces(explanation: Explanation) -> list[Piece]:
    """The whole text, cut wherever a unit, a phrase or a person's mark starts or ends."""
    shown, document = explanation.finest, explanation.finest.document
    roles = dict.fromkeys(shown.against or (), "against") | dict.fromkeys(shown.selected, "for")
    marks = document.spans or ()
    if not explanation.phrases:  # widened to whole units
        marks = document.only(document.marked).units
    cuts = {0, len(document.text), *(edge for span in (*document.units, *marks) for edge in span)}
    starts = {start: unit for unit, (start, _) in enumerate(document.units)}
    result, unit, marked_until = [], None, 0
    mark_ends = dict(sorted(marks))
    for start, end in pairwise(sorted(cuts)):
        unit = starts.get(start, unit)
        marked_until = max(marked_until, mark_ends.get(start, 0))
        piece = Piece(document.text[start:end], human=start < marked_until)
        if unit is not None and start < document.units[unit][1]:
            piece = replace(piece, role=roles.get(unit), score=float(shown.scores[unit]))
        elif not piece.human:
            piece = replace(piece, text=abridged(piece.text, document))
        result.append(piece)
    return result


def abridged(between: str, document: Document) -> str:
    """Text between units. What a shortlist left out can be most of an article."""
    is_long = document.lost is not None and len(between) > 600
    return f"{between[:200]} […] {between[-200:]}" if is_long else between


def excerpt(explanation: Explanation, characters: int = 300) -> list[Piece]:
    """The start of the strongest evidence or, without any, of the text."""
    shown, result = explanation.finest, []
    for unit in sorted(shown.selected, key=lambda unit: -shown.scores[unit]):
        if characters > 0:
            text = shown.document.text[slice(*shown.document.units[unit])]
            result += [Piece(text[: characters + 100], "for"), Piece(" … ")]
            characters -= len(text)
    return result or [Piece(f"{shown.document.text[:characters]} … ")]


@cache
def _environment() -> Environment:
    def source(name: str) -> str:
        path = name if "/" in name else f"display/templates/{name}"
        return resource(path).read_text(encoding="utf-8")

    environment = Environment(
        loader=FunctionLoader(source), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals |= {"colour": colour, "pieces": pieces, "excerpt": excerpt}
    return environment


def template(name: str) -> Template:
    """One of `display/templates`, or another by its path in the package."""
    return _environment().get_template(name)


class ShownExplanation(Explanation):
    """An explanation that displays itself in a notebook."""

    def _repr_html_(self) -> str:
        return template("explanation.html").render(explanation=self)


def comparison_html(document: Document, explanations: Sequence[Explanation]) -> str:
    """A row for each unit and a column for each system, beside the human rationale."""
    return template("comparison.html").render(
        document=document, human=document.rationale, explanations=explanations
    )
