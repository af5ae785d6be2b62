"""Vectors on disk, keyed by text and by what produced them. Texts themselves are not stored."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from hashlib import sha256

import numpy as np

from ..folders import cache_folder, make_private
from ..types import Floats

Batches = Iterable[tuple[Sequence[str], Floats]]

_in_memory: ContextVar[dict[tuple[str, str], Floats] | None] = ContextVar("vectors", default=None)


@contextmanager
def in_memory() -> Iterator[None]:
    """Within this block vectors are kept in memory only, and forgotten at its end."""
    token = _in_memory.set({})
    try:
        yield
    finally:
        _in_memory.reset(token)


def cached(producer: str, texts: Sequence[str], compute: Callable[[list[str]], Batches]) -> Floats:
    """One vector for each text. `compute` gets the distinct texts that have none yet."""
    memory = _in_memory.get()
    if memory is None:
        found = _from_disk(producer, list(dict.fromkeys(texts)), compute)
        return np.stack([found[text] for text in texts])
    if missing := [text for text in dict.fromkeys(texts) if (producer, text) not in memory]:
        for batch, vectors in compute(missing):
            memory.update({(producer, t): v for t, v in zip(batch, vectors, strict=True)})
    return np.stack([memory[producer, text] for text in texts])


def _from_disk(
    producer: str, texts: list[str], compute: Callable[[list[str]], Batches]
) -> dict[str, Floats]:
    folder = cache_folder() / "vectors"
    make_private(folder)
    found: dict[str, Floats] = {}
    with closing(sqlite3.connect(folder / f"{_key(producer).hex()}.sqlite", timeout=600)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        db.execute("BEGIN")
        for text in texts:
            row = db.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)]).fetchone()
            if row:
                found[text] = np.frombuffer(row[0], dtype=np.float32)
        db.commit()
        if missing := [text for text in texts if text not in found]:
            for batch, vectors in compute(missing):
                rows = [(_key(t), v.tobytes()) for t, v in zip(batch, vectors, strict=True)]
                with db:  # one transaction for each batch: a kill loses at most that batch
                    db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                found.update(zip(batch, vectors, strict=True))
    return found


def _key(text: str) -> bytes:
    return sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]
