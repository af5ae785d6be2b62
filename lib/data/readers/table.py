"""The form that delimited files, workbooks and JSON all take before their columns are chosen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .names import plain
from .record import Options, Sheet


@dataclass
class Row:
    number: int
    cells: list[str]
    error: str | None = None  # if it is damaged
    gap: str | None = None  # if it is sound, but nobody annotated it
    original: list[str] | None = None  # the cells as they stand in the file, if that differs


@dataclass
class Table:
    name: str
    notes: list[str]  # how it was read, for the summary
    header: list[str] | None
    head: list[Row]  # the rows that the layout is worked out from
    rest: Iterator[Row]
    sheet: Sheet
    row_word: str = "row"
    tasks: bool = False  # Label Studio's full JSON, with a row for each annotation
    nested: bool = False  # a dot in a header is a step into an object

    @cached_property
    def names(self) -> list[str]:
        return [plain(cell) for cell in self.header or ()]

    @cached_property
    def values(self) -> list[list[str]]:
        """The filled cells of each column in the head."""
        sound = [row.cells for row in self.head if not row.error]
        columns = zip(*sound, strict=True) if sound else [() for _ in self.names]
        return [[cell for cell in cells if cell.strip() not in ("", "[]")] for cells in columns]

    def path(self, column: int) -> tuple[str, str]:
        """The object that a column lies in, and its own name."""
        name = self.names[column] if self.names else ""
        parent, _, key = name.rpartition(".") if self.nested else ("", "", name)
        return parent, key

    def where(self, row: Row) -> str:
        return f"{self.name}, {self.row_word} {row.number}"

    def describe(self, *columns: int) -> str:
        """Columns as the user can name them."""
        return ", ".join(
            repr(self.header[i].strip())
            if self.header and self.header[i].strip()
            else f"{i + 1} ({''.join(self.values[i][:1])[:20]!r})"
            for i in columns
        )


def head_size(options: Options) -> int:
    """A corpus is judged whole; documents to explain are streamed, unless their sheet is kept."""
    return 1_000_000 if options.labelled or options.keep_sheet else 200
