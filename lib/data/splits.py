"""Give every document a split: stratified, repeatable, and with duplicate texts kept together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import cycle
from unicodedata import normalize

from ..types import Document

SPLITS = ("train", "tune", "test", "study")
SPLIT_NAMES = {split: split for split in SPLITS} | {
    "training": "train",
    "testing": "test",
    **dict.fromkeys(["dev", "development", "val", "valid", "validation", "tuning"], "tune"),
}
_DEAL = ("train", "test", "tune", "train", "train", "study", "train", "test", "train", "train")


def fingerprint(text: str) -> bytes:
    """Equal for texts that differ only in case or spacing. It also serves as their seeded order."""
    return sha256(
        " ".join(normalize("NFC", text).casefold().split()).encode(errors="replace")
    ).digest()


def assign_splits(documents: Sequence[Document]) -> list[Document]:
    """Deal each class out like cards: 60% train, 10% tune, 20% test and 10% study.

    Splits that the documents already have are kept, and a missing tune or test split is dealt
    from train. Copies of one text all go to the earliest split that any of them has.
    """
    keys = [fingerprint(document.text) for document in documents]
    copies = defaultdict(list)
    for key, document in zip(keys, documents, strict=True):
        copies[key].append(document)
    given = {document.split for document in documents} - {None}
    missing = {"tune", "test"} - given if given else {"tune", "test", "study"}
    splits, decks = {}, defaultdict(list)
    for key, own in copies.items():
        splits[key] = min((document.split or "train" for document in own), key=SPLITS.index)
        if splits[key] == "train":
            unannotated = all(document.spans is None for document in own)
            decks[min(str(document.label) for document in own)].append((unannotated, key))
    for deck in decks.values():  # annotated documents come first, so every split gets its share
        for (_, key), split in zip(sorted(deck), cycle(_DEAL)):
            splits[key] = split if split in missing else "train"
    return [replace(d, split=splits[key]) for key, d in zip(keys, documents, strict=True)]
