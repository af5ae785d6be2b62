"""EvidenceNet's own explanation of a new review, against LIME and SHAP on the same model."""

from collections.abc import Iterator

import numpy as np

from lib.data.units import new_document
from lib.embedding.cache import in_memory
from lib.lessons.evidence_net import EvidenceNet
from lib.lessons.faithfulness import lime_scores, shap_scores
from lib.progress import progress
from lib.run.finished import Run
from lib.text_classifier import TextClassifier
from lib.types import Document, Floats

from .timing import Row, timed

TOOLS = {"LIME": lime_scores, "SHAP": shap_scores}


def tools(run: Run) -> Iterator[Row]:
    """A black-box run takes many minutes, so here its time is estimated from what it asks."""
    model = run.model("EvidenceNet")
    for document in _short_and_usual(run):
        work, ours = _explaining(model, document)
        for name, tool in TOOLS.items():
            asked: list[str] = []

            def noting(texts: list[str], asked: list[str] = asked) -> Floats:
                asked += texts
                return np.array([[0.5 + len(t) / 1e6, 0.5 - len(t) / 1e6] for t in texts])

            tool(TextClassifier(noting, model.classes), document)
            estimate = ours * sum(map(len, asked)) / len(document.text)
            note = f"estimated from its {len(asked):,} texts"
            yield Row(work, f"{name}, black box", ours, estimate, note)
            with in_memory():
                shared, _ = timed(tool, model, document)
            note = "each sentence is encoded once"
            yield Row(work, f"{name}, with our cache", ours, shared, note)


def black_box(run: Run) -> Iterator[Row]:
    """The black-box runs in full, on the short review. The model reads every text anew."""
    model, document = run.model("EvidenceNet"), _short_and_usual(run)[0]
    work, ours = _explaining(model, document)

    def classify(texts: list[str]) -> Floats:
        rows = []
        with progress("Classifying", len(texts), "texts") as bar:
            for text in texts:
                with in_memory():
                    rows.append(model.predict([new_document(text if text.strip() else ".")])[0])
                bar.update()
        return np.array(rows)

    for name, tool in TOOLS.items():
        theirs, _ = timed(tool, TextClassifier(classify, model.classes, 10_000), document)
        yield Row(work, f"{name}, black box", ours, theirs, "run in full")


def _short_and_usual(run: Run) -> tuple[Document, Document]:
    ordered = sorted(run.documents("study"), key=len)
    return ordered[len(ordered) // 20], ordered[len(ordered) // 2]


def _explaining(model: EvidenceNet, document: Document) -> tuple[str, float]:
    def afresh() -> None:
        with in_memory():
            model.explain([document])

    return f"EvidenceNet, {len(document)} sentences", timed(afresh, repeats=3)[0]
