"""Gather what the notebooks wrote into the files at the top of a run's folder."""

import csv
import json
import os
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

from ..digests import digest_of, file_digests
from ..errors import InputError
from ..folders import NOTEBOOKS, write_text
from .freshness import Ledger, package_versions
from .notebooks import Notebook

_STAMP = ".published"  # lists the files that were written here, so that no other is touched
_COLUMNS = ["system", "split", "subset", "metric", "seed", "value"]


def publish(folder: Path, notebooks: list[Notebook], ledger: Ledger) -> None:
    """Does nothing if neither the notebooks, nor this code, nor its own files changed."""
    code = {k: v for k, v in file_digests(Path(__file__).parent).items() if ".pyc" not in k}
    prose = [[cell.source for cell in notebook.cells] for notebook in notebooks]
    prose += [list(file_digests(path).values()) for path in sorted(NOTEBOOKS.glob("*.md"))]
    sources = digest_of([ledger.records, ledger.study.model_dump(), code, prose])
    stamp = folder / _STAMP
    earlier = json.loads(stamp.read_text(encoding="utf-8")) if stamp.exists() else {"files": {}}
    written = {
        Path(top, name): d for top, files in earlier["files"].items() for name, d in files.items()
    }
    if earlier.get("sources") == sources and all(
        file_digests(folder / name) == {".": digest} for name, digest in written.items()
    ):
        return
    steps, aside = folder / "steps", folder / ".pages.partial"
    shutil.rmtree(aside, ignore_errors=True)
    site, facts = aside / "site", provenance(steps, ledger)
    site.mkdir(parents=True)
    if not ledger.study.model_only:
        from .pages import build_pages  # Sphinx is slow to import

        print("Building the pages", file=sys.stderr, flush=True)
        build_pages(steps, site, notebooks, ledger, facts)
    _gather(steps, site)
    write_text(site / "provenance.json", json.dumps(facts, indent=1))
    made = file_digests(site)
    for name in made:
        if Path(name) not in written and (folder / name).exists():
            raise InputError(
                f"The report would overwrite your file {folder / name}. Move it first."
            )
    both = {path.as_posix(): digest for path, digest in written.items()} | made
    write_text(stamp, json.dumps({"files": {".": both}}))
    for path in written:
        (folder / path).unlink(missing_ok=True)
    for name in made:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).replace(folder / name)
    shutil.rmtree(aside)
    write_text(stamp, json.dumps({"sources": sources, "files": {".": made}}))


def provenance(steps: Path, ledger: Ledger) -> dict[str, Any]:
    """What produced the run."""
    facts: dict[str, Any] = {}
    for path in sorted(steps.glob("[0-9]*/provenance.jsonl")):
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
    for path in sorted(steps.glob("[0-9]*/metrics/*.json")):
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
