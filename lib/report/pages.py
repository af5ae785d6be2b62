"""Turn executed notebooks into a site that needs no network."""

import io
import re
import shutil
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from ..errors import InputError
from ..folders import PACKAGE
from .freshness import EXECUTED, Ledger
from .notebooks import Notebook

TEMPLATES = PACKAGE / "report" / "templates"


def build_pages(
    source: Path, site: Path, notebooks: list[Notebook], ledger: Ledger, facts: dict[str, Any]
) -> None:
    shutil.copytree(TEMPLATES / "static", source / "static")
    left_out = {n.title: r for n in notebooks if (r := ledger.records[n.name]["left_out"])}
    shown = sorted((n for n in notebooks if n.title not in left_out), key=lambda n: n.name)
    templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
    for notebook in shown:
        page = _page(ledger.steps / notebook.name / EXECUTED)
        if notebook is shown[0]:
            contents = templates.get_template("contents.md").render(
                pages=[n.name for n in shown[1:]], left_out=left_out
            )
            page.cells.append(nbformat.v4.new_markdown_cell(contents))
        name = "index" if notebook is shown[0] else notebook.name
        nbformat.write(page, source / f"{name}.ipynb")
    for name in "glossary.md", "provenance.md":
        (source / name).write_text(templates.get_template(name).render(facts), encoding="utf-8")
    warnings = io.StringIO()
    with docutils_namespace():
        Sphinx(
            source, None, site, source / ".trees", "html", _configuration(ledger), None, warnings
        ).build()
    if "ERROR" in warnings.getvalue():
        raise InputError(f"The pages could not be built:\n{warnings.getvalue()}")
    for leftover in ".buildinfo", "objects.inv":
        (site / leftover).unlink(missing_ok=True)


def _page(path: Path) -> nbformat.NotebookNode:
    """Computed sentences read as prose, while plotting code and solutions are folded away."""
    page = nbformat.read(path, as_version=4)
    page.metadata.pop("widgets", None)
    for cell in page.cells:
        tags = cell.metadata.setdefault("tags", [])
        if "prose" in tags:
            tags.append("remove-input")
        elif "injected-parameters" in tags:
            cell.source = cell.source.replace("# Parameters", "# This study changes these:")
        elif "solution" in tags:
            tags.append("hide-cell")
            cell.metadata["mystnb"] = {
                "code_prompt_show": "Show the solution",
                "code_prompt_hide": "Hide the solution",
            }
        elif cell.cell_type == "code" and re.search(
            r"run\.figure\(|^import |^from ", cell.source, re.M
        ):
            tags.append("hide-input")
    return page


def _configuration(ledger: Ledger) -> dict[str, Any]:
    study = ledger.study
    notice = "Sample study: the reviews and their rationales are generated."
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
        "html_copy_source": False,
        "html_show_copyright": False,
        "html_context": {"default_mode": "light"},
        "html_theme_options": {
            "announcement": notice if study.corpus == "sample" else "",
            "use_download_button": False,
            "home_page_in_toc": True,
            "navbar_persistent": [],
            "footer_content_items": [],
        },
    }
