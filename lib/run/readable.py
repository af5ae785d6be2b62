"""The executed lessons as Markdown, for a code host. No output that quotes a document is kept."""

import html
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..folders import NOTEBOOKS, write_text
from .finished import Run
from .layout import EXECUTED, RECORD
from .notebooks import Notebook, find_notebooks
from .pages import as_executed, is_folded, unfolded

_RUN_OF_WORDS = 7  # so many words in a row from the corpus make an output a quotation
_LEFT_OUT = "*The report shows text from the corpus here, or a link to it.*"
_WRITTEN = ".written"  # lists this folder's files, so that no other is deleted


def write_lessons(run: Run, out: Path) -> None:
    corpus = {hash(words) for document in run.documents() for words in _word_runs(document.text)}
    notebooks = [
        n for n in find_notebooks({}) if (run.folder / "steps" / n.name / EXECUTED).exists()
    ]
    pages = {f"{n.name}.md": _markdown(n, run, corpus) for n in notebooks}
    contents = [f"- [{n.title}]({n.name}.md)" for n in sorted(notebooks, key=lambda n: n.name)]
    pages["README.md"] = "\n".join(
        [
            f"# The lessons, as they ran on `{run.setting('name')}`\n",
            "`make results` writes these pages. Outputs that quote a document are left out.\n",
            *contents,
            "- [Notation and glossary](glossary.md)\n- [References](references.md)\n",
        ]
    )
    for name in "glossary.md", "references.md":
        pages[name] = (NOTEBOOKS / name).read_text(encoding="utf-8")
    figures = {name for page in pages.values() for name in re.findall(r"\((figures/.+?)\)", page)}
    listed = out / _WRITTEN
    for name in listed.read_text(encoding="utf-8").splitlines() if listed.exists() else []:
        (out / name).unlink(missing_ok=True)
    write_text(listed, "".join(f"{name}\n" for name in sorted([*pages, *figures])))
    for name, page in pages.items():
        write_text(out / name, page)
    (out / "figures").mkdir(exist_ok=True)
    for name in figures:
        shutil.copyfile(run.folder / name, out / name)


def _markdown(notebook: Notebook, run: Run, corpus: set[int]) -> str:
    step = run.folder / "steps" / notebook.name
    if notebook.code_digest not in (step / RECORD).read_text(encoding="utf-8"):
        raise InputError(f"{notebook.path.name} has changed since {run.folder} was built.")
    parts = []
    for cell in as_executed(notebook, step).cells:
        if cell.cell_type == "markdown":
            parts.append(re.sub(r"\.ipynb\)", ".md)", cell.source))
            continue
        tags, code = cell.metadata.get("tags", []), f"```python\n{cell.source}\n```"
        outputs = [text for output in cell.outputs if (text := _output(output, corpus))]
        if "solution" in tags:
            parts.append(_folded("Show the solution", code, *map(unfolded, outputs)))
        elif "prose" in tags or "try" in tags:
            parts += outputs
        else:
            parts += [_folded("Show the code", code) if is_folded(cell) else code, *outputs]
    return "\n\n".join(parts) + "\n"


def _output(output: Any, corpus: set[int]) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if output.get("name") == "stderr":
        return ""
    text = data.get("text/html") or data.get("text/markdown") or f"```\n{data['text/plain']}\n```"
    figure = r'<img data-figure="(.+?)" alt="(.*?)".*?>'
    text = re.sub(figure, r"![\2](figures/\1.png)\n\n", text)
    visible = html.unescape(re.sub(r"<[^>]*>", " ", text))
    if " data-corpus" in text or any(hash(words) in corpus for words in _word_runs(visible)):
        return _LEFT_OUT
    if "text/html" in data:  # a code host drops styles, and takes indented HTML for code
        return re.sub(r' (style|class)="[^"]*"|\n +', "", text)
    return text


def _word_runs(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return zip(*(words[start:] for start in range(_RUN_OF_WORDS)), strict=False)


def _folded(summary: str, *parts: str) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])
