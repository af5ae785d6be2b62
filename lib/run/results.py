"""The tables and figures of finished runs that may be committed: they quote no document."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..display.prose import footnote
from ..errors import InputError
from ..folders import write_text
from ..published import LECTURE, beside, beside_lecture, beside_others
from .finished import Run
from .readable import write_lessons
from .study import BUILT_IN

_OPENING = "# Results\n\n`make results` writes this folder from a full run."
FIGURES = ("headline", "faithfulness-against-agreement")
_BENCHMARKS = {"eraser": "ERASER's test split", "hatexplain": "HateXplain's own measures"}
_MEASURES = [
    "accuracy",
    "jaccard",
    "completeness",
    "incompleteness",
    "word_f1",
    "share_of_words",
    "lao",
    "flip_rate",
    "judged_evidence",
    "n_rationales_mean",
]


def write_results(folders: Sequence[Path], out: Path) -> None:
    runs = list(map(Run, folders))
    for run in runs:
        if run.setting("corpus") not in BUILT_IN:
            raise InputError(
                f"{run.folder} was made from your own documents, which stay out of git."
            )
    _refuse_foreign(out)
    parts = [
        f"{_OPENING} Values are means over seeds, with 95% intervals or ranges. Rows and columns "
        "marked quoted, and the crosses in a figure, come from the publications. Each study's CSV "
        "file has every seed."
    ]
    write_text(out / "README.md", parts[0])  # from here on the folder is known as ours
    # Older runs were made by other lessons, and no word of an offensive post may be written.
    if runs[0].manifest["rationales_run"] > 1 and runs[0].setting("corpus") != "hatexplain":
        write_lessons(runs[0], out / "lessons")
        name = runs[0].setting("name")
        parts.append(f"[Read the lessons](lessons/README.md) as they ran on `{name}`.")
    for run in runs:
        parts += _section(run, out)
    write_text(out / "README.md", "\n\n".join(parts) + "\n")


def _refuse_foreign(out: Path) -> None:
    readme = out / "README.md"
    ours = readme.is_file() and readme.read_bytes().startswith(_OPENING.encode())
    if not ours and (out.is_file() or any(out.glob("[!.]*"))):
        raise InputError(
            f"{out} holds files that are not results, and was left as it is. "
            "Choose a new or empty folder."
        )


def _section(run: Run, out: Path) -> list[str]:
    name, corpus = run.setting("name"), run.setting("corpus")
    metrics = pd.read_csv(run.folder / "metrics.csv")
    write_text(out / f"{name}.csv", (run.folder / "metrics.csv").read_text(encoding="utf-8"))
    about = run.manifest["study"].get("about", "")
    parts = [
        f"## {name}",
        f"{about} Here {len(run.documents('train')):,} documents are trained on.".strip(),
    ]
    for figure in FIGURES:
        if (source := run.folder / "figures" / f"{figure}.png").exists():
            shutil.copyfile(source, out / f"{name}-{figure}.png")
            parts.append(f"![{figure.replace('-', ' ')}]({name}-{figure}.png)")
    order = [
        *run.names(),
        "FullText",
        "TF-IDF-words",
        "TF-IDF-characters",
        "WordTagger",
        "Random",
        "AllSentences",
        "Majority",
    ]
    rows = pd.concat(metrics[metrics.system == system] for system in order)
    lecture = rows[rows.system.str.match("Lei|Bastings|FRESH|FullText|EvidenceNet$")]
    tables = {
        "The test split": beside(
            rows, _MEASURES, (13, 14, 11, 15, 2) if corpus == "movies" else ()
        ),
    }
    if corpus in LECTURE:
        tables["The lecture's systems"] = beside_lecture(lecture, corpus)
    for benchmark, title in _BENCHMARKS.items():
        if benchmark in set(rows.split):
            tables[title] = beside_others(rows, benchmark)
    for path in run.files("encoders.json"):
        tables["Like for like"] = pd.read_json(path, orient="table").set_index("system")
    for path in run.files("shortlist.json"):
        kept = pd.read_json(path, orient="table").set_index("split")
        tables["What the shortlist keeps"] = kept.map("{:.3f}".format)
    for path in run.files("claims.json"):
        tables["The thesis's claims"] = pd.read_json(path, orient="table").set_index("claim")
    for title, table in tables.items():
        parts += [f"### {title}", table.to_markdown(disable_numparse=True), footnote(table)]
    return list(filter(None, parts))
