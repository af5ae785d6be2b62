"""A small generated corpus: film reviews with planted rationales and a rating for each aspect.

Methods differ on it because reviews mix praise and blame, opinions are sometimes negated or
indirect, plot summaries use loaded words, and the planted annotator misses some opinions.
"""

import random
import tomllib
from dataclasses import dataclass, replace
from typing import Any

from ..folders import resource
from ..types import Document, Span
from .units import new_document

SIZES = {"train": 240, "tune": 60, "test": 100, "study": 60}
ASPECTS = ("acting", "story", "music")


@dataclass(frozen=True)
class Review:
    document: Document
    ratings: dict[str, float]  # in [0, 1]
    opinions: dict[str, tuple[Span, ...]]  # where each aspect is judged


def load() -> list[Document]:
    return [review.document for review in reviews()]


def reviews(seed: int = 0) -> list[Review]:
    phrases = tomllib.loads(resource("data/sample.toml").read_text(encoding="utf-8"))
    chance = random.Random(seed)
    splits = [split for split, size in SIZES.items() for _ in range(size)]
    return [_review(number, split, phrases, chance) for number, split in enumerate(splits)]


def _review(number: int, split: str, phrases: dict[str, Any], chance: random.Random) -> Review:
    label = ("negative", "positive")[number % 2]
    while True:  # independent ratings, whose mean is clearly on the label's side
        ratings = {aspect: chance.choice([0.0, 0.25, 0.75, 1.0]) for aspect in ASPECTS}
        if (sum(ratings.values()) - 1.5) * (1 if label == "positive" else -1) >= 0.25:
            break
    judged: list[tuple[str | None, str, str]] = [
        (None, "", _fill("{neutral}", phrases, chance)) for _ in range(chance.randint(4, 11))
    ]
    for aspect, rating in ratings.items():
        side = "positive" if rating > 0.5 else "negative"
        strength = "strong" if rating in (0, 1) else "mild"
        for _ in range(chance.randint(1, 2) + (strength == "strong")):
            own = phrases | phrases["aspects"][aspect] | {"verdict": phrases[side][strength]}
            pattern = chance.choice(own[f"{side}_hints"] + 3 * ["{subject} {verdict}"])
            judged.append((aspect, side, _fill(pattern, own, chance)))
    chance.shuffle(judged)
    text = ""
    marked: list[Span] = []
    opinions: dict[str, tuple[Span, ...]] = dict.fromkeys(ASPECTS, ())
    for about, side, phrase in judged:
        lead = chance.choice(phrases["leads"])
        sentence = f"{lead}{phrase}"
        if about:
            span = len(text) + len(lead), len(text) + len(sentence)
            opinions[about] += (span,)
            if side == label and (not marked or chance.random() < 0.85):
                marked.append(span)
        text += f"{sentence[0].upper()}{sentence[1:]}. "
    document = new_document(text.strip(), id=f"generated-{number:03d}")
    spans = None if split == "study" else tuple(marked)
    return Review(replace(document, label=label, split=split, spans=spans), ratings, opinions)


def _fill(pattern: str, phrases: dict[str, Any], chance: random.Random) -> str:
    """Replace each {slot} by one of its phrases, which may have slots of their own."""
    before, opening, rest = pattern.partition("{")
    if not opening:
        return pattern
    slot, _, after = rest.partition("}")
    return before + _fill(chance.choice(phrases[slot]) + after, phrases, chance)
