"""Pang and Lee's 2,000 film reviews, with the rationales that Zaidan et al. collected."""

import re
import zipfile
from pathlib import Path

from ..types import Document
from .download import Download, check_content
from .tagged import untag
from .units import punkt_sentences

ARCHIVE = Download(
    "review_polarity_rationales.zip",
    [
        "https://www.cs.jhu.edu/~ozaidan/rationales/review_polarity_rationales.zip",
        "https://github.com/yezhang-xiaofan/Rationale-CNN/archive/"
        "703804d264f4ab2a9e657eac8b7eb563493a13cf.zip",
    ],
)
CONTENT = "63fd8bad64590eb3581c4bae8d2d89aad1289f3ecf7d71a38bca606f5f95ddbb"
LABELS = {"neg": "negative", "pos": "positive"}
SPLIT_ENDS = {"train": 600, "tune": 700, "test": 900, "study": 1000}  # by file number


def tagged_reviews() -> dict[str, str]:
    """Each review's text with its inline tags, by file name."""
    return ARCHIVE.get(_read)


def load() -> list[Document]:
    documents = []
    for name, tagged in tagged_reviews().items():
        text, marks = untag(tagged, name)
        text = text.rstrip()
        split = next(split for split, end in SPLIT_ENDS.items() if int(name[-7:-4]) < end)
        marked = None if split == "study" else tuple((start, end) for start, end, _ in marks)
        documents.append(
            Document(name, text, punkt_sentences(text), LABELS[name[:3]], split, marked)
        )
    return documents


def _read(path: Path) -> dict[str, str]:
    with zipfile.ZipFile(path) as archive:
        members = {
            match[1]: member
            for member in archive.namelist()
            if (match := re.search(r"withRats_(?:neg|pos)/((?:neg|pos)R?_\d{3}\.txt)$", member))
        }
        reviews = {name: archive.read(members[name]).decode() for name in sorted(members)}
    check_content(list(reviews.values()), CONTENT)
    return reviews
