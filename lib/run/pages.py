"""Turn executed notebooks into a site that needs no network."""

import io
import json
import re
import shutil
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from ..display.prose import ANSWER_OPENS
from ..errors import InputError
from ..folders import NOTEBOOKS, PACKAGE
from .freshness import Ledger
from .layout import EXECUTED
from .notebooks import Notebook
from .study import NOTICES

TEMPLATES = PACKAGE / "run" / "templates"
_CONTENTS = "\n\n```{contents} On this page\n:local:\n:depth: 1\n:backlinks: none\n```"
_FIGURE = r'^(<img data-figure="([^"]+)"[^>]*>)(.*)</p>$'
_WITH_FILES = (
    r'<div class="scrolls">\1</div>\3 '
    r'<a href="figures/\2.png">PNG</a> · <a href="figures/\2.pdf">PDF</a></p>'
)


def build_pages(
    steps: Path, site: Path, notebooks: list[Notebook], ledger: Ledger, facts: dict[str, Any]
) -> None:
    source = site.with_name("source")
    shutil.copytree(TEMPLATES / "static", source / "static")
    left_out = {n.title: r for n in notebooks if (r := ledger.records[n.name]["left_out"])}
    shown = sorted((n for n in notebooks if n.title not in left_out), key=lambda n: n.name)
    templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
    if has_explorer := any(steps.glob("*/site/explorer.html")):  # a place for it in the sidebar
        (source / "explorer.md").write_text("# Explorer\n\nBrowse documents and their rationales.")
    has_model_page = any(steps.glob("*/site/index.html"))  # it then opens the report
    if has_model_page:
        (source / "index.md").write_text("# Your model\n\nHow it does on your corpus.")
    first = "overview" if has_model_page else "index"
    for notebook in shown:
        page = _page(as_executed(notebook, steps / notebook.name), [n.name for n in shown])
        if notebook is shown[0]:
            contents = templates.get_template("contents.md").render(
                pages=[n.name for n in shown[1:]],
                left_out=left_out,
                explorer=has_explorer,
                model_page=has_model_page,
            )
            page.cells.append(nbformat.v4.new_markdown_cell(contents))
        name = first if notebook is shown[0] else notebook.name
        nbformat.write(page, source / f"{name}.ipynb")
    for path in NOTEBOOKS / "glossary.md", NOTEBOOKS / "references.md":
        shutil.copy(path, source)
    provenance = templates.get_template("provenance.md").render(facts)
    (source / "provenance.md").write_text(provenance, encoding="utf-8")
    warnings = io.StringIO()
    with docutils_namespace():
        settings = _configuration(ledger) | {"root_doc": first}
        Sphinx(source, None, site, source / ".trees", "html", settings, None, warnings).build()
    if "ERROR" in warnings.getvalue():
        raise InputError(f"The pages could not be built:\n{warnings.getvalue()}")
    for leftover in ".buildinfo", "objects.inv":
        (site / leftover).unlink(missing_ok=True)


def as_executed(notebook: Notebook, step: Path) -> nbformat.NotebookNode:
    """The executed code cells among the prose as it is now, less what is not about this corpus."""
    readings = [path.read_bytes() for path in step.parent.glob("*/reading.jsonl")]
    traits = {f"if-{trait}" for reading in readings for trait in json.loads(reading)["traits"]}
    lessons = [path.parent.name.partition("_")[2] for path in step.parent.glob(f"*/{EXECUTED}")]
    traits |= {f"if-{lesson}" for lesson in lessons}
    executed = nbformat.read(step / EXECUTED, as_version=4)
    executed.metadata.pop("widgets", None)
    code, executed.cells = [cell for cell in executed.cells if cell.cell_type == "code"], []
    for cell in notebook.cells:
        if cell.kind == "markdown":
            executed.cells.append(nbformat.v4.new_markdown_cell(cell.source))
            executed.cells[-1].metadata.tags = cell.tags
        elif cell.kind == "code":
            executed.cells.append(code.pop(0))
            while code and "injected-parameters" in code[0].metadata.get("tags", []):
                code[0].source = code[0].source.replace("# Parameters", "# This study changes:")
                executed.cells.append(code.pop(0))
    executed.cells = [
        cell
        for cell in executed.cells
        if {tag for tag in cell.metadata.get("tags", []) if tag.startswith("if-")} <= traits
    ]
    return executed


def is_folded(cell: nbformat.NotebookNode) -> bool:
    """Plotting code and imports are not what a reader came for."""
    return bool(re.search(r"\.figure\(|^import |^from ", cell.source, re.MULTILINE))


def _page(page: nbformat.NotebookNode, shown: list[str]) -> nbformat.NotebookNode:
    """Computed sentences read as prose, while plotting code and solutions are folded away."""
    prose = [cell for cell in page.cells if cell.cell_type == "markdown"]
    if sum(len(re.findall(r"(?m)^## ", cell.source)) for cell in prose) >= 5:
        prose[0].source += _CONTENTS
    for cell in prose:  # a link to a notebook that was left out becomes plain text
        link = r"\[([^\]]*)\]\((\w+)\.ipynb\)"
        cell.source = re.sub(link, lambda m: m[0] if m[2] in shown else m[1], cell.source)
    for cell in page.cells:
        for data in (o.data for o in cell.get("outputs", []) if "text/html" in o.get("data", {})):
            data["text/html"] = re.sub(_FIGURE, _WITH_FILES, data["text/html"], flags=re.DOTALL)
        tags = cell.metadata.setdefault("tags", [])
        cell.metadata.pop("jupyter", None)
        if "prose" in tags:
            tags.append("remove-input")
        elif "try" in tags:
            tags.append("remove-cell")
        elif "solution" in tags:
            tags.append("hide-cell")
            cell.metadata["mystnb"] = {
                "code_prompt_show": "Show the solution",
                "code_prompt_hide": "Hide the solution",
            }
            for data in (o.data for o in cell.outputs if "text/html" in o.get("data", {})):
                data["text/html"] = unfolded(data["text/html"])
        elif cell.cell_type == "code" and is_folded(cell):
            tags.append("hide-input")
    return page


def unfolded(answer: str) -> str:
    """Where the whole solution is folded away, its answer need not be."""
    return answer.removeprefix(ANSWER_OPENS).removesuffix("</details>")


def _configuration(ledger: Ledger) -> dict[str, Any]:
    study = ledger.study
    return {
        "project": "Machine-annotated rationales",
        "html_title": "Machine-annotated rationales: " + re.sub(r"[^\w .-]", "", study.name),
        "extensions": ["myst_nb", f"{__package__}.mathml"],
        "exclude_patterns": [".trees"],
        "myst_enable_extensions": ["dollarmath", "deflist"],
        "myst_heading_anchors": 3,
        "nb_execution_mode": "off",
        "nb_output_stderr": "remove",
        "nb_code_prompt_show": "Show the code",
        "nb_code_prompt_hide": "Hide the code",
        "html_math_renderer": "mathml",
        "html_theme": "sphinx_book_theme",
        "html_static_path": ["static"],
        "html_css_files": ["report.css"],
        "html_js_files": ["report.js"],
        "html_copy_source": False,
        "html_show_search_summary": False,  # a page on disk cannot fetch another
        "html_show_copyright": False,
        "html_context": {"default_mode": "light"},
        "html_theme_options": {
            "announcement": NOTICES.get(study.corpus, ""),
            "use_download_button": False,
            "home_page_in_toc": True,
            "navbar_persistent": [],
            "footer_content_items": [],
        },
    }
