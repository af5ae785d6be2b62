"""Generated reviews in place of the film reviews and of ERASER's annotations of them."""

from dataclasses import replace
from itertools import accumulate, pairwise

from lib.data import eraser, sample


def load():
    return sample.load()[::3]


def load_test(documents):
    items = []
    for document in documents:
        ends = list(accumulate((len(text.split()) for text in document.unit_texts), initial=0))
        units = list(pairwise(ends))
        renamed = replace(document, split="eraser")
        items.append(eraser.Benchmarked(renamed, document.id, document.text.split(), units[:2]))
    return items
