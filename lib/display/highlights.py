"""Documents with their rationales marked, as HTML. A document's text always stays text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from html import escape

from jinja2 import Environment, Template

from ..folders import resource
from ..types import Document, Explanation, Failure
from .colours import colour


@cache
def template(name: str) -> Template:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals["colour"] = colour
    return environment.from_string(resource(name).read_text(encoding="utf-8"))


class ShownExplanation(Explanation):
    """An explanation that displays itself in a notebook."""

    def _repr_html_(self) -> str:
        return explanation_html(self)


def explanation_html(explanation: Explanation) -> str:
    """The running text, with the rationale, the anti-rationale and the human rationale marked."""
    document, pieces, position = explanation.document, [], 0
    selected, against = set(explanation.selected), set(explanation.against or ())
    human = document.rationale or frozenset()
    for unit, (start, end) in enumerate(document.units):
        pieces.append(
            {
                "before": document.text[position:start],
                "text": document.text[start:end],
                "role": "for" if unit in selected else "against" if unit in against else None,
                "human": unit in human,
                "score": explanation.scores[unit],
            }
        )
        position = end
    return template("display/templates/explanation.html").render(
        explanation=explanation, pieces=pieces, rest=document.text[position:]
    )


def comparison_html(document: Document, explanations: Sequence[Explanation]) -> str:
    """A row for each unit and a column for each system, beside the human rationale."""
    return template("display/templates/comparison.html").render(
        document=document, human=document.rationale, explanations=explanations
    )


def explanations_page(results: Iterable[Explanation | Failure]) -> Iterator[str]:
    """A page of its own, piece by piece."""
    parts = (
        f"<p><b>{escape(each.id)}</b> could not be read: {escape(each.error)}</p>"
        if isinstance(each, Failure)
        else explanation_html(each)
        for each in results
    )
    return template("display/templates/page.html").generate(parts=parts)
