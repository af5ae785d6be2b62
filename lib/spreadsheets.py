"""What keeps text as text when a spreadsheet opens a CSV file."""

import re

FORMULA_START = r"^(?![-+]?[\d.,]+(?:[eE][-+]?\d+)?%?\Z)(?=[=+\-@\t\r])"  # a number is no formula


def guarded(cell: str) -> str:
    """With an apostrophe before what would be computed as a formula."""
    return re.sub(FORMULA_START, "'", cell)


def unguarded(cell: str) -> str:
    return re.sub(r"^'(?=[=+\-@\t\r])", "", cell)
