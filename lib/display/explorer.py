"""A page for browsing documents with every system's highlights. It works offline."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..types import Explanation
from .colours import colour
from .highlights import abridged, pieces, template


def explorer_html(explained: Mapping[str, Sequence[Explanation]], notice: str | None) -> str:
    documents = list(map(_entry, zip(*explained.values(), strict=True)))
    systems = [{"name": name, "colour": colour(name)} for name in explained]
    return template("explorer.html").render(
        data={"systems": systems, "documents": documents},
        notice=notice,
        annotated=any(document["human"] for document in documents),
    )


def _entry(explanations: Sequence[Explanation]) -> dict[str, Any]:
    document = explanations[0].document
    ends = [0, *(end for _, end in document.units)]
    return {
        "id": document.id,
        "label": document.label,
        "query": document.query,
        "units": document.unit_texts,
        "gaps": [
            abridged(document.text[a:b], document)
            for a, (b, _) in zip(ends, document.units, strict=False)
        ],
        "human": None if document.rationale is None else sorted(document.rationale),
        "systems": [
            {
                "prediction": each.prediction,
                "probability": None if each.prediction is None else round(each.probability, 3),
                "scores": [float(f"{score:.4g}") for score in each.scores],
                "selected": each.selected,
                "against": each.against or (),
                "pieces": each.phrases and list(map(asdict, pieces(each))),
            }
            for each in explanations
        ],
    }
