"""Corpora in which one sentence of each document gives its class away."""

import random
from dataclasses import replace

from lib.data.splits import assign_splits
from lib.data.units import new_document

FILLERS = [
    f"{who} {did} today."
    for who in ("Clerks", "Drivers", "Cooks", "Guests")
    for did in ("called", "waited", "left", "wrote")
]
CLUES = {"bad": "Utterly dreadful mess.", "good": "Truly splendid work."}


def planted(count, clues=CLUES, length=5):
    """Train, tune and test documents, with the clue marked."""
    chance, documents = random.Random(0), []
    for number in range(count):
        label, place = list(clues)[number % len(clues)], chance.randrange(length)
        sentences = chance.choices(FILLERS, k=length)
        sentences[place] = clues[label]
        document = new_document(" ".join(sentences), id=str(number))
        documents.append(replace(document, label=label, spans=(document.units[place],)))
    dealt = assign_splits(documents)
    return [[d for d in dealt if d.split == split] for split in ("train", "tune", "test")]
