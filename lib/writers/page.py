"""A page of results, to sort and filter. It works offline."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..display.colours import class_colours
from ..display.highlights import template
from ..types import Explanation, Failure


def results_page(results: Sequence[Explanation | Failure], run_name: str) -> Iterator[str]:
    explanations = [each for each in results if isinstance(each, Explanation)]
    counts = Counter(each.prediction for each in explanations if each.prediction is not None)
    return template("results.html").generate(
        run_name=run_name,
        explanations=explanations,
        failures=[each for each in results if isinstance(each, Failure)],
        counts=counts.most_common(),
        colours=class_colours(sorted(counts)),
    )
