"""Progress for long work: a bar in a terminal or notebook, a status line in a report run."""

import os
from typing import Any

from tqdm import tqdm

PROGRESS_FILE = "RATIONALES_PROGRESS"  # set by the runner, which relays what is written there


def progress(what: str, total: int, unit: str) -> "tqdm[Any]":
    relay = os.environ.get(PROGRESS_FILE)
    return tqdm(
        desc=what,
        total=total,
        unit=f" {unit}",
        file=_Relay(relay) if relay else None,
        position=0 if relay else None,  # a bar within a bar would relay only its cursor moves
        delay=2,
        mininterval=1,
        leave=False,
        ncols=100,
    )


class _Relay:
    """Keeps only the latest line of a bar in a file, and so out of the notebook's output."""

    def __init__(self, path: str) -> None:
        self.path = path

    def write(self, line: str) -> None:
        with open(self.path, "w", encoding="utf-8") as file:
            file.write(line.strip())

    def flush(self) -> None:
        """Every write is already on disk."""
