"""A page for browsing documents with every system's highlights. It works offline."""

from collections.abc import Mapping, Sequence

from ..types import Explanation
from .colours import colour
from .highlights import template


def explorer_html(explained: Mapping[str, Sequence[Explanation]], generated: bool) -> str:
    documents = [
        {
            "id": own[0].document.id,
            "label": own[0].document.label,
            "units": own[0].document.unit_texts,
            "human": None
            if own[0].document.spans is None
            else sorted(own[0].document.rationale or ()),
            "systems": [
                {
                    "prediction": each.prediction,
                    "probability": round(each.probability, 3),
                    "scores": [float(f"{score:.4g}") for score in each.scores],
                    "selected": each.selected,
                    "against": each.against or (),
                }
                for each in own
            ],
        }
        for own in zip(*explained.values(), strict=True)
    ]
    systems = [{"name": name, "colour": colour(name)} for name in explained]
    return template("display/templates/explorer.html").render(
        data={"systems": systems, "documents": documents}, generated=generated
    )
