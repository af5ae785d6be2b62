"""Settle each record's class and rationale. Both depend on the classes of the whole corpus."""

import re
from collections.abc import Collection, Sequence

from ..errors import InputError
from .labels import class_key, named_class, only_label, spellings
from .readers import Record
from .tagged import closed_tags, is_html, rationale_tags, untag

NO_LABEL = "it has no label"
_LIST_SIGNS = re.compile(r"[#|;,]")


def annotate(records: Sequence[Record], named_tags: Sequence[str]) -> list[str]:
    """Change the records in place, and return notes for the summary."""
    usable = [record for record in records if not record.error]
    inline = [record for record in usable if not record.marks and record.units is None]
    found = {tag for record in inline for tag in closed_tags(record.text)}
    classes = spellings(record.label for record in usable if record.label)
    tags = rationale_tags(found, classes, named_tags)
    if not classes and not named_tags:  # with no labels at all, tags in capitals are the classes
        tags = {tag for tag in found if tag.isupper() and not is_html(tag)}
    _check_named_tags(named_tags, found | {name for r in usable for *_, name in r.marks})
    for record in inline if tags else ():
        record.text, record.marks = untag(record.text, record.where, tags)
    classes = classes or spellings(tags)
    _check_single_labels(usable, classes)
    for record in usable:
        _settle(record, classes)
    markup = ", ".join(f"<{tag}>" for tag in sorted(found - tags)[:5])
    return [f"Left as text: {markup} (--tag makes a tag a rationale)."] if markup else []


def _settle(record: Record, classes: dict[str, str]) -> None:
    named = [named_class(name, classes) for *_, name in record.marks]
    remedy = " Name the tags that count with --tag."
    label = record.label or only_label(filter(None, named), record.where, remedy)
    if not record.text.strip():
        record.error = "the text is empty"
    elif label is None:
        record.error = NO_LABEL
    else:
        key = class_key(label)
        record.label = classes[key]
        # A span that is named after another class is no rationale for this one.
        record.marks = [
            mark
            for mark, name in zip(record.marks, named, strict=True)
            if name in (None, key) and record.text[mark[0] : mark[1]].strip()
        ]


def _check_named_tags(named: Sequence[str], found: Collection[str]) -> None:
    for name in named:
        if not rationale_tags(found, (), [name]):
            raise InputError(f"No document has a tag or span called {name!r}. Is --tag right?")


def _check_single_labels(records: Sequence[Record], classes: Collection[str]) -> None:
    """A label such as `late;broken` is a list if its parts are labels elsewhere."""
    parts = {key: [p.strip(" []'\"") for p in _LIST_SIGNS.split(key)] for key in classes}
    alone = {found[0] for found in parts.values() if len(found) == 1}
    lists = {key for key, found in parts.items() if len(found) > 1 and alone.issuperset(found)}
    for record in records if lists else ():
        key = class_key(record.label or "")
        if key in lists and not key.replace(",", "").isdecimal():  # not a decimal comma
            only_label(parts[key], record.where)
