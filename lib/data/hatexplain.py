"""HateXplain (Mathew et al. 2021): posts with marked words. Many are offensive."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ..types import Document
from .download import Download, check_content, files_in
from .units import words

ARCHIVE = Download(
    "hatexplain.tar.gz",
    [
        "https://github.com/hate-alert/HateXplain/archive/"
        "01d742279dac941981f53806154481c0e15ee686.tar.gz"
    ],
)
# Of the validation and test posts.
CONTENT = "c54c79d96fb441706ac620060b1bba90c3fd1eac8ef2016238331f5841c4babf"
SPLITS = {"train": "train", "val": "tune", "test": "test"}
Post = dict[str, Any]


def load() -> list[Document]:
    """Each post is one unit. Its label is the majority's, and its marks are anybody's."""
    by_split = ARCHIVE.get(_read)
    return [_document(post, SPLITS[name]) for name in SPLITS for post in by_split[name]]


def _document(post: Post, split: str) -> Document:
    text = " ".join(post["post_tokens"])
    [(label, _)] = Counter(each["label"] for each in post["annotators"]).most_common(1)
    tokens = words(text)
    marks = [row for row in post["rationales"] if len(row) == len(tokens) and label != "normal"]
    marked = np.any([[0] * len(tokens), *marks], axis=0)
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    spans = tuple((tokens[first][0], tokens[end - 1][1]) for first, end in edges)
    return Document(post["post_id"], text, ((0, len(text)),), label, split, spans or None)


def _read(path: Path) -> dict[str, list[Post]]:
    files = files_in(path, within="Data/")
    posts, ids = json.loads(files["dataset.json"]), json.loads(files["post_id_divisions.json"])
    scored = sorted([*ids["val"], *ids["test"]])
    check_content(["".join(posts[id]["post_tokens"]) for id in scored], CONTENT)
    return {name: [posts[id] for id in ids[name]] for name in SPLITS}
