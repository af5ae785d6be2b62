"""Which sentences made a text classifier decide as it did.

from lib import load_run
run = load_run("reports/movies")
run.explain("The plot is thin. Still, the cast is wonderful.")
"""

from importlib import import_module
from typing import Any

# Imported on first use, so that `import lib` and `rationales --help` are instant.
_PUBLIC = {
    "load_run": ("run.finished", "Run"),
    "document": ("data.units", "new_document"),
    "TextClassifier": ("text_classifier", "TextClassifier"),
    "LeaveOneOut": ("lessons.leave_one_out", "LeaveOneOut"),
    "faithfulness": ("metrics.faithfulness", "faithfulness"),
    "InputError": ("errors", "InputError"),
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, member = _PUBLIC[name]
    return getattr(import_module(f".{module}", __name__), member)
