"""A Sphinx extension that renders maths to MathML while building, so no script is loaded for it."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx

from ..errors import InputError


def to_mathml(latex: str, display: str) -> str:
    markup = convert(latex, display=display)
    if "aligned" in latex or re.search(
        r"\\[A-Za-z]", markup
    ):  # the converter garbles these silently
        raise InputError(f"This formula uses LaTeX that cannot be rendered: {latex}")
    return markup


def _inline(writer: Any, node: nodes.math) -> None:
    writer.body.append(to_mathml(node.astext(), "inline"))
    raise nodes.SkipNode


def _block(writer: Any, node: nodes.math_block) -> None:
    """Formulas that stand side by side may wrap, on a narrow screen."""
    parts = [to_mathml(part, "block") for part in node.astext().split(r"\qquad")]
    writer.body.append(f'<div class="formula">{"".join(parts)}</div>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_inline, None), (_block, None))
