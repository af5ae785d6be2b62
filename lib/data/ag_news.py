"""AG News (Zhang, Zhao and LeCun 2015): the 7,600 articles of its test file, on four topics."""

import csv
from dataclasses import replace
from pathlib import Path

from ..types import Document
from .download import Download, check_content
from .splits import assign_splits
from .units import new_document

FILE = Download(
    "ag_news/test.csv",
    [
        "https://raw.githubusercontent.com/mhjabreel/CharCnn_Keras/"
        "555590db4219b1243abb1918effd6a7425a2d75f/data/ag_news_csv/test.csv"
    ],
)
CONTENT = "d376e00cff3ee4a49b1827ffbaa729b81807d2915e0a030b2fbc733a959e82bd"
TOPICS = {"1": "World", "2": "Sports", "3": "Business", "4": "Sci/Tech"}


def rows() -> list[list[str]]:
    """The class, the title and the description of each article."""
    return FILE.get(_read)


def load() -> list[Document]:
    documents = []
    for number, (topic, title, description) in enumerate(rows(), start=1):
        text = f"{title}\n\n{description}".replace("\\", " ")  # it stands for a line break
        documents.append(replace(new_document(text, id=str(number)), label=TOPICS[topic]))
    return assign_splits(documents)


def _read(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        found = list(csv.reader(file))
    check_content([cell for row in found for cell in row], CONTENT)
    return found
