"""Gather what the notebooks wrote into the files at the top of a run's folder."""

import csv
import json
import os
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

from ..folders import PACKAGE, write_text
from .freshness import Ledger, digest_of, file_digests, package_versions
from .notebooks import Notebook

_STAMP = ".published"
_COLUMNS = ["system", "split", "subset", "metric", "seed", "value"]


def publish(folder: Path, notebooks: list[Notebook], ledger: Ledger) -> None:
    """Does nothing if neither the notebooks' output, nor this code, nor its own files changed."""
    code = {k: v for k, v in file_digests(PACKAGE / "report").items() if ".pyc" not in k}
    sources = digest_of([ledger.records, ledger.study.model_dump(), code])
    stamp = folder / _STAMP
    earlier = json.loads(stamp.read_text(encoding="utf-8")) if stamp.exists() else {"files": {}}
    intact = all(file_digests(folder / name) == own for name, own in earlier["files"].items())
    if intact and earlier.get("sources") == sources:
        return
    from .pages import build_pages  # Sphinx is slow to import

    print("Building the pages", file=sys.stderr, flush=True)
    aside = ledger.steps / ".pages.partial"
    site, facts = aside / "site", provenance(ledger)
    build_pages(aside / "source", site, notebooks, ledger, facts)
    _gather(ledger.steps, site)
    write_text(site / "provenance.json", json.dumps(facts, indent=1))
    made = {path.name: file_digests(path) for path in site.iterdir()}
    for name in {*earlier["files"], *made}:
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        (folder / name).unlink(missing_ok=True)
    for name in made:
        (site / name).rename(folder / name)
    shutil.rmtree(aside)
    write_text(stamp, json.dumps({"sources": sources, "files": made}))


def provenance(ledger: Ledger) -> dict[str, Any]:
    """What produced the run."""
    facts: dict[str, Any] = {}
    for path in sorted(ledger.steps.glob("[0-9]*/provenance.jsonl")):
        for line in path.read_text(encoding="utf-8").splitlines():
            facts |= json.loads(line)
    return {
        "settings": ledger.study.model_dump(),
        "inputs": facts,
        "packages": {"python": platform.python_version(), **package_versions()},
        "hardware": {"system": platform.platform(), "cores": os.cpu_count()},
        "seconds": {name: record["seconds"] for name, record in ledger.records.items()},
    }


def _gather(steps: Path, site: Path) -> None:
    rows = {}
    for path in sorted(steps.glob("[0-9]*/metrics.json")):
        for row in json.loads(path.read_text(encoding="utf-8"))["data"]:
            rows[tuple(row[column] for column in _COLUMNS[:-1])] = row["value"]
    with (site / "metrics.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([_COLUMNS, *([*key, f"{value:.6g}"] for key, value in rows.items())])
    with (site / "explanations.jsonl").open("wb") as file:
        for path in sorted(steps.glob("[0-9]*/explanations.jsonl")):
            with path.open("rb") as part:
                shutil.copyfileobj(part, file)
    for step in sorted(steps.glob("[0-9]*")):
        for source, target in ("figures", site / "figures"), ("site", site):
            if (step / source).is_dir():
                shutil.copytree(step / source, target, dirs_exist_ok=True)
