"""The tables and figures of finished runs that may be committed: they quote no document."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..display.prose import over_seeds
from ..errors import InputError
from ..folders import write_text
from ..published import beside, beside_lecture
from ..run import Run
from ..settings import BUILT_IN

FIGURES = ("headline", "faithfulness-against-agreement")
_MEASURES = [
    "accuracy",
    "jaccard",
    "completeness",
    "incompleteness",
    "lao",
    "flip_rate",
    "n_rationales_mean",
]


def write_results(folders: Sequence[Path], out: Path) -> None:
    runs = list(map(Run, folders))
    for run in runs:
        if run.setting("corpus") not in BUILT_IN:
            raise InputError(
                f"{run.folder} was made from your own documents, which stay out of git."
            )
    parts = [
        "# Results",
        "`make results` writes this folder from a full run. Values are means over seeds, with 95% "
        "intervals or ranges. Rows and columns marked quoted, and the crosses in a figure, come "
        "from the publications. Each study's CSV file has every seed.",
    ]
    for run in runs:
        parts += _section(run, out)
    write_text(out / "README.md", "\n\n".join(parts) + "\n")


def _section(run: Run, out: Path) -> list[str]:
    name, corpus = run.setting("name"), run.setting("corpus")
    metrics = pd.read_csv(run.folder / "metrics.csv")
    write_text(out / f"{name}.csv", (run.folder / "metrics.csv").read_text(encoding="utf-8"))
    parts = [f"## {name}"]
    for figure in FIGURES:
        if (source := run.folder / "figures" / f"{figure}.png").exists():
            shutil.copyfile(source, out / f"{name}-{figure}.png")
            parts.append(f"![{figure.replace('-', ' ')}]({name}-{figure}.png)")
    order = [*run.names(), "FullText", "Random", "AllSentences", "Majority"]
    rows = pd.concat(metrics[metrics.system == system] for system in order)
    lecture = rows[rows.system.str.match("Lei|Bastings|FRESH|FullText")]
    tables = {
        "The test split": beside(
            rows, _MEASURES, (13, 14, 11, 15, 2) if corpus == "movies" else ()
        ),
        "The lecture's systems": beside_lecture(lecture, corpus),
    }
    if "eraser" in set(rows.split):
        tables["ERASER's test split"] = over_seeds(
            rows, ["accuracy", "token_f1", "iou_f1", "token_auprc"], "eraser"
        )
    for path in run.files("claims.json"):
        tables["The thesis's claims"] = pd.read_json(path, orient="table").set_index("claim")
    for title, table in tables.items():
        parts += [f"### {title}", table.to_markdown(disable_numparse=True)]
    return parts
