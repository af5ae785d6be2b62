"""Records from a table."""

from collections.abc import Iterable
from itertools import chain

from ...errors import InputError
from ..labels import class_key, only_label
from ..tagged import Mark
from .annotators import by_majority, merged
from .cells import Marked, labels_in, spans_in
from .columns import DOCCANO, LABEL_STUDIO, Columns
from .objects import JsonList
from .offsets import choose_count, locate
from .phrases import find_phrases
from .record import Options, Reading, Record, clean, damaged
from .table import Row, Table


def read_table(table: Table, options: Options) -> Reading:
    if not table.head:
        raise InputError(f"{table.name} holds no documents.")
    faulty = [row for row in table.head if row.error]
    if faulty and (options.labelled or len(faulty) == len(table.head)):
        raise InputError(f"{table.where(faulty[0])}: {faulty[0].error}.")
    columns = Columns(table, options)
    count = options.offsets or choose_count(
        (
            (row.cells[columns.text[0]], span)
            for row in table.head
            for span in _spans(row, [*columns.spans, *columns.rationales])
        ),
        table.name,
        "utf-16" if "Comments" in (table.header or ()) and columns.tool == DOCCANO else None,
    )
    records: Iterable[Record] = (
        _with_query(_record(row, columns, count, options), row, columns)
        for row in chain(table.head, table.rest)
    )
    notes = [*table.notes, f"as {columns.tool} exports it"] if columns.tool else table.notes
    if columns.spans and count != "characters":
        notes = [*notes, f"offsets in {count}"]
    one_for_each_task = columns.tool == LABEL_STUDIO and not options.keep_sheet
    if one_for_each_task or (options.labelled and columns.annotated_twice):
        separate = list(records)
        records = list(merged(separate))
        if len(records) < len(separate) and options.labelled:
            notes = [*notes, "annotators merged by majority"]
    headers = [table.header[i].strip() for i in columns.text] if table.header else []
    headers = [name.removeprefix("data.") if table.tasks else name for name in headers]
    summary = f"Read {table.name} ({', '.join(notes)}): {columns.summary()}."
    query = None if columns.query is None or not table.header else table.header[columns.query]
    query = query and query.strip().removeprefix("data." if table.tasks else "")
    return Reading(summary, records, headers if all(headers) else [], table.sheet, query)


def _record(row: Row, columns: Columns, count: str, options: Options) -> Record:
    id, key, split = (
        None if i is None else row.cells[i].strip()
        for i in (columns.id, columns.key, columns.split)
    )
    where = columns.table.where(row) + (f" ({key})" if key else "")
    texts = [row.cells[i] for i in columns.text if row.cells[i].strip()]
    if row.error:
        return damaged(where, row.error, options, id or None)
    if any(isinstance(text, JsonList) for text in texts):
        return damaged(where, "the text is a list, and not a string", options, id or None)
    text = clean("\n\n".join(texts))  # joined columns become paragraphs
    if not (options.labelled and text.strip()):
        return Record(where, text, id or None)
    try:
        marks = _marks(row, columns, count)
        typed, not_found = _typed_marks(row, columns, count, text)
    except ValueError as error:
        return damaged(where, str(error), options)
    if tags := set(map(class_key, options.tag)):
        named = [mark for mark in marks if class_key(mark[2]) in tags]
        marks = named if named or columns.label is None else marks
    if columns.label is None:
        remedy = " Name the column of classes with --label, or the spans that count with --tag."
        label = only_label((name for *_, name in marks), where, remedy)
    else:
        labels = labels_in(row.cells[columns.label])
        if columns.tool == DOCCANO and not columns.table.nested:  # its CSV joins labels with #
            labels = [part for label in labels for part in _parts(label)]
        label = only_label(labels, where)
    marks += typed
    return Record(where, text, id or None, label, split, marks, error=row.gap, not_found=not_found)


def _with_query(record: Record, row: Row, columns: Columns) -> Record:
    record.row = row.number
    if columns.query is not None:
        record.query = clean(row.cells[columns.query]).strip() or None
        record.error = record.error or (None if record.query else "it has no query")
    return record


def _parts(label: str) -> list[str]:
    return label.split("#") if all(label.split("#")) else [label]


def _spans(row: Row, among: Iterable[int]) -> list[Marked]:
    return [span for i in among for span in spans_in(row.cells[i]) or ()]


def _marks(row: Row, columns: Columns, count: str) -> list[Mark]:
    if any(spans_in(row.cells[i]) is None for i in columns.spans):
        raise ValueError("a span is malformed; it needs a start and an end, as whole numbers")
    spans = _spans(row, columns.spans)
    if spans and len(columns.text) > 1:
        raise ValueError("spans cannot be placed in joined columns; give one --text")
    return [(*locate(row.cells[columns.text[0]], span, count), span.name) for span in spans]


def _typed_marks(row: Row, columns: Columns, count: str, text: str) -> tuple[list[Mark], list[str]]:
    """What most annotators marked in the `--rationale` columns, and the phrases not found."""
    annotators, not_found = [], []
    for cell in (row.cells[i] for i in columns.rationales):
        if offsets := spans_in(cell):
            spans = [locate(row.cells[columns.text[0]], span, count) for span in offsets]
        else:
            spans, missing = find_phrases(clean(cell), text)
            not_found += missing
        annotators.append([(start, end, "") for start, end in spans])
    return by_majority(list(filter(None, annotators))), not_found
