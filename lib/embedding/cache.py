"""Vectors and weights on disk, under digests of what decides them. No text is stored.

Every entry has a checksum, and a damaged one is computed again.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path
from zlib import crc32

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ..folders import cache_folder, make_private
from ..types import Floats

Batches = Iterable[tuple[Sequence[str], Iterable[Floats]]]
Weights = dict[str, np.ndarray]
_Memory = defaultdict[str, dict[str, Floats]]  # by producer and text

_seen: _Memory = defaultdict(dict)  # so that a training loop does not ask the disk at every step
_private: ContextVar[_Memory | None] = ContextVar("vectors", default=None)


@contextmanager
def in_memory() -> Iterator[None]:
    """Within this block nothing is written to disk, and vectors are forgotten at its end."""
    token = _private.set(defaultdict(dict))
    try:
        yield
    finally:
        _private.reset(token)


def cached(
    producer: str, texts: Sequence[str], compute: Callable[[list[str]], Batches]
) -> list[Floats]:
    """A flat array for each text. `compute` gets the distinct texts that have none yet."""
    private = _private.get()
    known = (_seen if private is None else private)[producer]

    def missing() -> list[str]:
        return [text for text in dict.fromkeys(texts) if text not in known]

    if wanted := missing():
        if private is not None:
            for batch, arrays in compute(wanted):
                known.update(zip(batch, map(np.ravel, arrays), strict=True))
            return [known[text] for text in texts]
        path = cache_folder() / "vectors" / f"{_key(producer).hex()}.sqlite"
        make_private(path.parent)
        try:
            _fill(known, path, wanted, compute)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_FULL")):
                raise
            for damaged in path.parent.glob(f"{path.name}*"):
                damaged.unlink()
            _fill(known, path, missing(), compute)
    return [known[text] for text in texts]


def _fill(
    known: dict[str, Floats], path: Path, texts: list[str], compute: Callable[[list[str]], Batches]
) -> None:
    with closing(sqlite3.connect(path, timeout=600)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, crc)")
        db.execute("BEGIN")
        for text in texts:
            query = "SELECT CAST(vector AS BLOB), crc FROM vectors WHERE key = ?"
            vector, checksum = db.execute(query, [_key(text)]).fetchone() or (None, None)
            if vector is not None and crc32(vector) == checksum:
                known[text] = np.frombuffer(vector, dtype=np.float32)
        db.commit()
        if missing := [text for text in texts if text not in known]:
            for batch, arrays in compute(missing):
                known.update(zip(batch, map(np.ravel, arrays), strict=True))
                rows = [(_key(t), known[t].tobytes(), crc32(known[t].tobytes())) for t in batch]
                with db:  # one transaction for each batch: a kill loses at most that batch
                    db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def cached_weights(recipe: str, compute: Callable[[], Weights]) -> Weights:
    """What `compute` gives. `recipe` must hold all that decides it."""
    path = cache_folder() / "weights" / f"{_key(recipe).hex()}.safetensors"
    with suppress(SafetensorError, OSError), safe_open(path, framework="numpy") as file:
        weights = {name: file.get_tensor(name) for name in file.offset_keys()}
        if file.metadata() == {"crc": checksum(weights)}:
            return weights
    weights = compute()
    if _private.get() is None:
        make_private(path.parent)
        aside = path.with_suffix(f".{os.getpid()}")
        save_file(weights, aside, metadata={"crc": checksum(weights)})
        aside.replace(path)
    return weights


def checksum(weights: Weights) -> str:
    sums = [(name, crc32(np.ascontiguousarray(weights[name]).data)) for name in sorted(weights)]
    return _key(repr(sums)).hex()


def _key(text: str) -> bytes:
    return sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]
