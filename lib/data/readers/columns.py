"""Which column holds what: as the user names it, by its header, or by what is in it."""

from collections.abc import Sequence
from statistics import mean

import regex

from ...errors import InputError
from ..labels import class_key, named_class
from ..splits import SPLIT_NAMES
from ..words import UNSPACED
from .cells import labels_in, spans_in, structure
from .names import ID_NAMES, LABEL_NAMES, SPLIT_COLUMNS, TEXT_NAMES, plain
from .record import Options
from .table import Table

DOCCANO, LABEL_STUDIO = "doccano", "Label Studio"
_DOCCANO_NAMES = ["label", "labels", "cats", "entities"]
_SPAN_NAMES = "label labels spans entities rationale rationales evidence annotations".split()
_LABEL_STUDIO_NAMES = {"annotation id", "annotator", "lead time"}
_BOOKKEEPING = {*_LABEL_STUDIO_NAMES, "created at", "updated at", "agreement", "comments"}
_PROSE = regex.compile(rf"\p{{L}}\S*\s+\S|[{UNSPACED}]")


class Columns:
    """Each role's column, by its index."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        as_usual = all(self._matches(column) for column in options.usual_text)
        wanted = options.text or (options.usual_text if as_usual else ())
        self.text = [self._given(column) for column in wanted]
        self.label, self.split, self.id, self.query = (
            None if column is None else self._given(column)
            for column in (options.label, options.split, options.id, options.query)
        )
        self.rationales = [self._given(column) for column in options.rationale]
        self.spans = [i for i in range(len(table.values)) if self._holds_spans(i)]
        self.tool = self._tool()
        self.annotated_twice = bool(self.tool) or "annotator" in table.names
        if self.split is None and options.labelled:
            self.split = self._find_split()
        ids = self._called(ID_NAMES, self._free()) if self.id is None else []
        self.text = self.text or [self._find_text([i for i in self._free() if i not in ids])]
        if self.id is None:
            self.id = next(filter(self._is_key, ids), None)
        if self.label in self.text:
            raise InputError(
                f"{table.name}: column {table.describe(*self.text)} cannot be both the text and "
                "the label."
            )
        if taken := [i for i in self.rationales if i in (*self.text, self.label)]:
            raise InputError(
                f"{table.name}: column {table.describe(*taken)} holds the text or the label, "
                "so --rationale cannot name it."
            )
        if self.query is not None and self.query in (*self.text, self.label):
            raise InputError(
                f"{table.name}: column {table.describe(self.query)} holds the text or the label, "
                "so --query cannot name it."
            )
        if self.label in self.spans:
            self.spans, self.label = [self.label], None
        elif self.label is None and options.labelled:
            self.label = self._find_label([i for i in self._free() if i not in ids])
        if not options.labelled:
            self.spans = []
        # What tells rows apart in messages, where they have no id.
        self.key = 0 if self.id is None and 0 in self._free() and self._is_code(0) else self.id

    def summary(self) -> str:
        roles: dict[str, Sequence[int | None]] = {"text": self.text, "query": [self.query]}
        roles |= {"label": [self.label]}
        roles |= {"spans": self.spans, "rationales": self.rationales}
        roles |= {"split": [self.split], "id": [self.id]}
        parts = [
            f"{role} from {self.table.describe(*used)}"
            for role, columns in roles.items()
            if (used := [column for column in columns if column is not None])
        ]
        if self.spans and self.label is None:
            parts.append("classes from the spans")
        if unread := self._free():
            more = f" and {len(unread) - 6} more" if len(unread) > 6 else ""
            parts.append(f"not read: {self.table.describe(*unread[:6])}{more}")
        return "; ".join(parts)

    def _matches(self, column: str | int) -> list[int]:
        names = list(enumerate(self.table.names))
        exact = [i for i, name in names if name == plain(column)]
        return exact or [i for i, _ in names if self.table.path(i)[1] == plain(column)]

    def _given(self, column: str | int) -> int:
        matches, width = self._matches(column), len(self.table.values)
        if len(matches) == 1:
            return matches[0]
        if str(column).isdecimal() and 1 <= int(column) <= width:
            return int(column) - 1
        raise InputError(
            f"{self.table.name} has {'more than one' if matches else 'no'} column {column!r}. "
            f"Its columns: {self.table.describe(*range(width))}."
        )

    def _only(self, candidates: Sequence[int], role: str) -> int:
        if len(candidates) == 1:
            return candidates[0]
        every = self.table.describe(*range(len(self.table.values)))
        problem = f"was not found among {every}"
        if candidates:
            problem = f"could be any of {self.table.describe(*candidates)}"
        raise InputError(f"{self.table.name}: the {role} column {problem}. Name it with --{role}.")

    def _free(self) -> list[int]:
        """The filled columns that have no role yet."""
        taken = {*self.text, *self.spans, *self.rationales, self.label, self.split, self.id}
        taken |= {self.query}
        ignored = _BOOKKEEPING if self.tool else {"annotator"}
        return [
            i
            for i, values in enumerate(self.table.values)
            if values and i not in taken and self.table.path(i)[1] not in ignored
        ]

    def _called(self, known: Sequence[str], columns: Sequence[int]) -> list[int]:
        """The columns with the usual name or, failing that, with any of the known ones."""
        usual = [i for i in columns if self.table.names and self.table.names[i] == known[0]]
        usual = usual or [i for i in columns if self.table.path(i)[1] == known[0]]
        return usual or [i for i in columns if self.table.path(i)[1] in known]

    def _holds_spans(self, column: int) -> bool:
        """Pairs of numbers are spans only under a name that says so."""
        values = self.table.values[column]
        if not (values and spans_in(values[0])) or column in (*self.text, *self.rationales):
            return False
        spans = [span for value in values for span in spans_in(value) or ()]
        named = all(span.name and not span.name.lstrip("-")[:1].isdecimal() for span in spans)
        quoted = all(span.name and span.quote for span in spans)
        parent, key = self.table.path(column)
        return not parent and (named or quoted or key in _SPAN_NAMES)

    def _tool(self) -> str | None:
        names = self.table.names
        if self.table.tasks or len(_LABEL_STUDIO_NAMES & {*names}) > 1:
            return LABEL_STUDIO
        spans = any(names[i] in _DOCCANO_NAMES for i in self.spans if names)
        commented = "Comments" in (self.table.header or ()) and {"id", "text"} <= {*names}
        return DOCCANO if spans or (commented and {*names} & {*_DOCCANO_NAMES}) else None

    def _is_key(self, column: int) -> bool:
        rows = [row.cells for row in self.table.head if not row.error and row.cells[column].strip()]
        documents = {(cells[column], cells[self.text[0]]) for cells in rows}
        wanted = len(documents) if self.annotated_twice else len(rows)
        return len({cells[column] for cells in rows}) == wanted

    def _is_code(self, column: int) -> bool:
        values = self.table.values[column]
        return all(len(v) <= 40 and " " not in v for v in values) and self._is_key(column)

    def _find_split(self) -> int | None:
        seen = {i: {plain(value) for value in set(self.table.values[i])} for i in self._free()}
        splits = [i for i, values in seen.items() if values <= SPLIT_NAMES.keys()]
        named = self._called(SPLIT_COLUMNS, list(seen))
        named = [i for i in named if self.table.path(i)[1] == "split" or i in splits]
        found = named or [i for i in splits if "train" in seen[i]]
        return self._only(found, "split") if found else None

    def _find_text(self, free: list[int]) -> int:
        values = self.table.values
        named = self._called(TEXT_NAMES, range(len(values)))
        if named and self.table.names[named[0]] in ("text", "data.text"):
            return self._only(named, "text")
        free = [i for i in free if structure(values[i][0]) is None]
        prose = [i for i in free if any(map(_PROSE.search, values[i][:1000]))]
        named = [i for i in named if i in prose or (i in free and not values[i][0][-1].isdecimal())]
        if not (prose or named):  # single words, addresses or codes: none stands out
            return self._only(free, "text")
        lengths = {i: mean(map(len, values[i][:1000])) for i in {*prose, *named}}
        longest = sorted(i for i in lengths if lengths[i] > max(lengths.values()) / 2)
        return self._only([i for i in named if i in longest] or sorted({*named, *longest}), "text")

    def _find_label(self, free: list[int]) -> int | None:
        """None if the spans name the class."""
        table = self.table
        beside_text = {""} if table.tasks else {"", table.path(self.text[0])[0]}
        free = [i for i in free if table.path(i)[0] in beside_text]
        if table.tasks:
            candidates = free
        elif self.tool == DOCCANO:
            candidates = self._called(_DOCCANO_NAMES, free)
        else:
            candidates = self._label_candidates(free)
        empty = [
            i for i, name in enumerate(table.names) if name in LABEL_NAMES and not table.values[i]
        ]
        if empty and not self.spans:
            first = self._called(LABEL_NAMES, empty + candidates)
            if not set(first) & set(candidates):
                raise InputError(
                    f"{table.name}: the column {table.describe(*empty)} is empty. "
                    "Fill it in, or name another with --label."
                )
        if candidates or not self.spans:
            return self._only(candidates, "label")
        self._only(self.spans, "label")
        return None

    def _label_candidates(self, free: list[int]) -> list[int]:
        table = self.table
        classes = {i: {class_key(value) for value in set(table.values[i])} for i in free}
        repeating = [i for i in free if len(classes[i]) <= len(table.values[i]) / 3]
        varied = [i for i in repeating if len(classes[i]) > 1]
        cells = (cell for i in self.spans for cell in table.values[i])
        names = {span.name for cell in cells for span in spans_in(cell) or ()}

        def named_by_spans(column: int) -> bool:
            labels = {class_key(x) for cell in set(table.values[column]) for x in labels_in(cell)}
            return any(named_class(name, labels) for name in names)

        if self.tool == LABEL_STUDIO:  # its flat exports give controls and metadata alike
            named = [i for i in free if table.path(i)[1] in LABEL_NAMES]
            possible = sorted({*named, *varied})
            controls = [i for i in possible if named_by_spans(i) or self._is_disputed(i)]
            if controls:
                return sorted({*controls, *named})
            if len(names) > 1:  # the spans could be the classes
                return named + self.spans if named else []
            return possible if named else (possible or repeating) + self.spans

        def is_class(column: int) -> bool:
            usual = table.path(column)[1] in ("label", "sentiment", "choice")
            return usual or named_by_spans(column)

        named = self._called(LABEL_NAMES, free)
        if not self.spans:
            return named or varied or repeating or (free if len(free) == 1 else [])
        if len(names) == 1:  # the spans cannot be the classes
            return named or varied
        if len(named) == 1 and not is_class(named[0]):
            return named + self.spans
        return named or [i for i in varied if is_class(i)]

    def _is_disputed(self, column: int) -> bool:
        """Whether annotators of one task differ in this column, as they never do in metadata."""
        task = [i for i in (self.id, *self.text) if i is not None]
        rows = [row.cells for row in self.table.head if not row.error]
        answers = {(tuple(cells[i] for i in task), cells[column]) for cells in rows}
        return len(answers) > len({task for task, _ in answers})
