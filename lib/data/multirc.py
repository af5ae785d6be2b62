"""MultiRC (Khashabi et al. 2018), in ERASER's layout: is this a right answer to the question?"""

import json
from pathlib import Path

from ..types import Document
from .download import Download, check_content, files_in
from .readers.eraser import eraser_record

ARCHIVE = Download("multirc.tar.gz", ["https://www.eraserbenchmark.com/zipped/multirc.tar.gz"])
# Of the validation and test rows' ids and classes.
CONTENT = "3e91e21a0ba556ab7c53af9f795606a51f165dee17b721f2fa8b99b50b7e8fb8"
SPLITS = {"train": "train", "val": "tune", "test": "test"}


def load() -> list[Document]:
    return ARCHIVE.get(_read)


def _read(path: Path) -> list[Document]:
    files, documents = files_in(path), []
    for name, split in SPLITS.items():
        for line in files[f"{name}.jsonl"].splitlines():
            row = eraser_record(json.loads(line), path.name, name, files.__getitem__)
            spans = tuple(sorted({(start, end) for start, end, _ in row.marks})) or None
            units = row.units or ()
            documents.append(
                Document(str(row.id), row.text, units, row.label, split, spans, row.query)
            )
    check_content(sorted(f"{d.id}{d.label}" for d in documents if d.split != "train"), CONTENT)
    return documents
