"""What the benchmarks share."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    ours: float
    theirs: float | None = None
    note: str = ""

    def __str__(self) -> str:
        other = f"{self.theirs:.3g} | {self.theirs / self.ours:.3g}" if self.theirs else " | "
        return f"| {self.work} | {self.against} | {self.ours:.3g} | {other} | {self.note} |"


def timed(work: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[float, Any]:
    """The shortest time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = work(*arguments)
        times.append(perf_counter() - start)
    return min(times), result
