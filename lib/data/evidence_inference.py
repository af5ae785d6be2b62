"""Evidence Inference (Lehman et al. 2019): the prompts that its second version added."""

import csv
import io
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from ..types import Document
from .download import Download, check_content, files_in
from .units import sentences

ARCHIVE = Download(
    "evidence_inference.tar.gz",
    [
        "https://github.com/jayded/evidence-inference/archive/"
        "b9831b6c59b52ac2d277f757d413ececf0949a8d.tar.gz"
    ],
)
# Of the prompts' ids and classes.
CONTENT = "94ff8de3c7f7804651254802350906865485472bce5136b82643a6ed59e11f68"
SPLITS = {"train": "train", "validation": "tune", "test": "test"}
LABELS = {"-1": "decrease", "0": "no difference", "1": "increase"}


def load() -> list[Document]:
    """A document for each prompt. Its label is the commonest valid one."""
    return ARCHIVE.get(_read)


def _read(path: Path) -> list[Document]:
    files = files_in(path, within="annotations/")
    prompts = {row["PromptID"]: row for row in _rows(files["prompts_merged.csv"])}
    splits = {id: SPLITS[s] for s in SPLITS for id in files[f"{s}_article_ids.txt"].split()}
    answers = defaultdict(list)
    for row in _rows(files["v2_annotations.csv"]):
        if row["Valid Label"] == "True" and row["PMCID"] in splits:
            answers[row["PromptID"]].append(row)
    documents, units_of = [], cache(sentences)
    for id, rows in answers.items():
        prompt, text = prompts[id], files[f"PMC{rows[0]['PMCID']}.txt"]
        [(code, _)] = Counter(row["Label Code"] for row in rows).most_common(1)
        spans = {
            (int(row["Evidence Start"]), min(int(row["Evidence End"]) + 1, len(text)))
            for row in rows
            if row["Valid Reasoning"] == "True" and row["Label Code"] == code
        }
        marked = tuple(sorted((a, b) for a, b in spans if 0 <= a < b)) or None
        query = "{Outcome} || {Intervention} || {Comparator}".format(**prompt)
        split = splits[prompt["PMCID"]]
        documents.append(Document(id, text, units_of(text), LABELS[code], split, marked, query))
    check_content(sorted(f"{d.id}{d.label}" for d in documents), CONTENT)
    return documents


def _rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text, newline="")))
