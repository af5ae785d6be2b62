"""Reviews with a rating for each aspect: the sample's in sentences, or Lei's files in words."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..types import Document, Floats
from . import sample
from .units import words

BEER_ASPECTS = ("appearance", "smell", "palate")


@dataclass(frozen=True)
class Rated:
    """Documents whose spans are the text about one aspect, with that aspect's ratings."""

    documents: list[Document]
    ratings: Floats

    @classmethod
    def of(cls, pairs: list[tuple[Document, float]]) -> "Rated":
        documents = [replace(d, label="positive" if r > 0.5 else "negative") for d, r in pairs]
        return cls(documents, np.array([rating for _, rating in pairs]))


Aspects = dict[str, tuple[Rated, Rated]]  # for each aspect: what to train on, what to test on


def sample_aspects() -> Aspects:
    reviews = sample.reviews()

    def rated(aspect: str, split: str) -> Rated:
        return Rated.of(
            [
                (
                    replace(r.document, spans=r.opinions[aspect]),
                    r.ratings[aspect],
                )
                for r in reviews
                if r.document.split == split
            ]
        )

    return {aspect: (rated(aspect, "train"), rated(aspect, "test")) for aspect in sample.ASPECTS}


def beer_aspects(folder: Path, most: int) -> Aspects:
    """The first `most` reviews of each `reviews.aspectN.train.txt[.gz]`, and `annotations.json`."""
    aspects = {}
    for index, aspect in enumerate(BEER_ASPECTS):
        found = sorted(folder.glob(f"reviews.aspect{index}.train.txt*"))
        if found:
            train = list(islice(_parsed(found[0], index), most))
            test = list(_parsed(folder / "annotations.json", index))
            aspects[aspect] = Rated.of(train), Rated.of(test)
    if not aspects:
        raise InputError(f"{folder} holds no file named like reviews.aspect0.train.txt.gz.")
    return aspects


def _parsed(path: Path, aspect: int) -> Iterator[tuple[Document, float]]:
    number = 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            for number, line in enumerate(file, start=1):
                if line.strip():
                    parse = _annotated if path.suffix == ".json" else _plain
                    document, rating = parse(line, aspect, f"{path.name}:{number}")
                    if not 0 <= rating <= 1:
                        raise ValueError(f"the rating {rating} is outside [0, 1]")
                    if len(document):
                        yield document, rating
    except (OSError, ValueError, LookupError) as error:
        raise InputError(f"{path}, line {number}, is not in Lei's format: {error}") from error


def _plain(line: str, aspect: int, id: str) -> tuple[Document, float]:
    ratings, text = line.split("\t", 1)
    return Document(id, text.strip(), words(text.strip())), float(ratings.split()[aspect])


def _annotated(line: str, aspect: int, id: str) -> tuple[Document, float]:
    review = json.loads(line)
    text = " ".join(review["x"])
    units = words(text)
    spans = tuple((units[a][0], units[b - 1][1]) for a, b in review[str(aspect)] if a < b)
    return Document(id, text, units, spans=spans), float(review["y"][aspect])
