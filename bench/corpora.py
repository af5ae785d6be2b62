"""Corpora of many sizes and shapes, cut from public ones or generated, with labels alone."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from lib.data import ag_news, movies, sst
from lib.data.splits import assign_splits
from lib.data.units import new_document
from lib.types import Document

Pools = tuple[list[Document], list[Document]]  # to learn from, and to be scored on
SCORED = 1500  # documents, at most


@dataclass(frozen=True)
class Cut:
    source: str
    size: int
    skewed: bool = False  # the first class is 20 times as common as each other one
    wrong: float = 0.0  # the share of wrong labels, among those to learn from

    def documents(self, scored_on: str) -> tuple[list[Document], list[Document], list[Document]]:
        """Train and tune, as a report would deal them, and documents to score on.

        `scored_on` is "tune" or "test". The two have different cuts, and share no scored document.
        """
        chance = random.Random(f"{self} {scored_on}")
        learn, scored = (self._thinned(pool, chance) for pool in SOURCES[self.source](scored_on))
        learn, classes = learn[: self.size], sorted({str(d.label) for d in learn})
        for i in chance.sample(range(len(learn)), round(self.wrong * len(learn))):
            others = [label for label in classes if label != learn[i].label]
            learn[i] = replace(learn[i], label=chance.choice(others))
        dealt = assign_splits([replace(d, split=None, spans=None) for d in learn])
        train, tune = ([d for d in dealt if d.split == split] for split in ("train", "tune"))
        return train, tune, [replace(d, split="scored") for d in scored[:SCORED]]

    def _thinned(self, pool: list[Document], chance: random.Random) -> list[Document]:
        first = min(str(d.label) for d in pool)
        kept = [d for d in pool if not self.skewed or d.label == first or chance.random() < 1 / 20]
        return chance.sample(kept, len(kept))


@cache
def _ag_news(scored_on: str) -> Pools:
    documents = [
        replace(new_document(f"{title}\n\n{text}", id=str(number)), label=label)
        for number, (label, title, text) in enumerate(ag_news.rows())
    ]
    return documents[3000:], documents[:1500] if scored_on == "tune" else documents[1500:3000]


@cache
def _sst(scored_on: str) -> Pools:
    whole = [replace(d, units=((0, len(d.text)),)) for d in sst.load()]
    return [d for d in whole if d.split == "train"], [d for d in whole if d.split == scored_on]


@cache
def _movies(scored_on: str) -> Pools:
    reviews = movies.load()
    splits = ["tune", "study"] if scored_on == "tune" else ["test"]
    return [d for d in reviews if d.split == "train"], [d for d in reviews if d.split in splits]


def _words(count: int, chance: random.Random) -> list[str]:
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return ["".join(chance.choices(syllables, k=3)) for _ in range(count)]


def _generated(write: Callable[[int], list[str]], classes: int) -> Pools:
    documents = [
        replace(new_document(" ".join(write(n % classes)), id=str(n)), label=f"{n % classes:03}")
        for n in range(7000 + SCORED)
    ]
    return documents[:7000], documents[7000:]


@cache
def _planted(classes: int, length: int, scored_on: str, silent: bool = False) -> Pools:
    """A few sentences name one of their class's words, at times another's, with varied endings.

    If `silent`, the first class has no words: it is what is left over.
    """
    chance = random.Random(f"{classes} {length} {scored_on}")
    names = [_words(3, chance) for _ in range(classes)]
    frames = ["We asked about the {}.", "The {} came back.", "Is the {} ready?", "I saw a {}."]
    people = "clerk driver neighbour manager teacher nurse tenant guest cook porter".split()
    deeds = "called wrote waited left agreed paid returned listened signed laughed".split()
    days = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()

    def write(label: int) -> list[str]:
        sentences = [
            f"The {chance.choice(people)} {chance.choice(deeds)} on {chance.choice(days)}."
            for _ in range(length)
        ]
        for place in chance.sample(range(length), 1 if length < 10 else 3):
            about = label if chance.random() < 0.9 else chance.randrange(classes)
            if about or not silent:
                word = chance.choice(names[about]) + chance.choice(["", "s", "ling"])
                sentences[place] = chance.choice(frames).format(word)
        return sentences

    return _generated(write, classes)


@cache
def _diffuse(classes: int, length: int, scored_on: str) -> Pools:
    """No sentence settles it: every word leans a little to the document's class."""
    chance = random.Random(f"{classes} {length} {scored_on}")
    topics = [_words(20, chance) for _ in range(classes)]

    def word(label: int) -> str:
        return chance.choice(topics[label] if chance.random() < 0.2 else chance.choice(topics))

    def write(label: int) -> list[str]:
        return [" ".join(word(label) for _ in range(5)).capitalize() + "." for _ in range(length)]

    return _generated(write, classes)


SOURCES: dict[str, Callable[[str], Pools]] = {
    "AG News": _ag_news,
    "SST": _sst,
    "film reviews": _movies,
    "planted, 2 classes, 50 sentences": partial(_planted, 2, 50),
    "planted, 20 classes, 1 sentence": partial(_planted, 20, 1),
    "planted, 20 classes, 50 sentences": partial(_planted, 20, 50),
    "planted, 200 classes, 3 sentences": partial(_planted, 200, 3),
    "planted, 1 of 4 classes silent, 5 sentences": partial(_planted, 4, 5, silent=True),
    "diffuse, 6 classes, 8 sentences": partial(_diffuse, 6, 8),
}


def cuts() -> Iterator[Cut]:
    """Each source from small to large; every other cut has wrong labels."""
    sizes = [(200, 340, 340, 1000, 4600), (200, 1000, 6900), (200, 1200), (200, 2000), (400, 2000)]
    sizes += [(1000,), (4000, 7000), (300, 2000), (300, 2000)]
    even = [
        (source, size)
        for source, of_source in zip(SOURCES, sizes, strict=True)
        for size in of_source
    ]
    yield from (Cut(*pair, wrong=0.04 * (number % 2)) for number, pair in enumerate(even))
    skewed = {"AG News": 1200, "SST": 3000, "film reviews": 600}
    skewed |= {"planted, 2 classes, 50 sentences": 1000}
    skewed |= {"planted, 1 of 4 classes silent, 5 sentences": 1000}
    yield from (Cut(*pair, True, wrong) for pair in skewed.items() for wrong in (0.0, 0.04))
