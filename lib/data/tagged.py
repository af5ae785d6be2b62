"""Text with inline rationale tags, as in Zaidan's corpus: `a <POS> fine film </POS> .`"""

import re
from collections.abc import Collection, Iterable

from ..errors import InputError
from .labels import class_key, named_class

Mark = tuple[int, int, str]  # a span, and the name of its tag

_TAG = re.compile(r"<(/?)([^\s<>/]{1,80})>")
_HTML = set(
    (
        "a b i u p br em strong div span font h1 h2 h3 h4 li ul ol td th tr table html head body "
        "title script style pre code sub sup center"
    ).split()
)


def closed_tags(text: str) -> set[str]:
    """The tags that enclose something, unlike a placeholder such as <NAME>."""
    return {name for closing, name in _TAG.findall(text) if closing}


def is_html(tag: str) -> bool:
    return tag.lower() in _HTML


def rationale_tags(tags: Iterable[str], classes: Collection[str], named: Iterable[str]) -> set[str]:
    """The tags that the user named or that name a class. `classes` holds class keys.

    <b> and <code> stay HTML even beside classes of those names; <B> and <CODE> do not.
    """
    keys = {class_key(name.strip("</>")) for name in named}
    return {
        tag
        for tag in tags
        if named_class(tag, keys) or (tag not in _HTML and named_class(tag, classes))
    }


def untag(
    tagged: str, where: str, names: Collection[str] = ("POS", "NEG")
) -> tuple[str, list[Mark]]:
    """The text without the named tags, and what they enclosed.

    A tag that stands between spaces takes one of them along.
    """
    text, marks, position = "", [], 0
    opened: list[int] = []
    for tag in _TAG.finditer(tagged):
        if tag[2] not in names:
            continue
        text += tagged[position : tag.start()]
        position = tag.end()
        if text[-1:] in ("", " ") and tagged[position : position + 1] == " ":
            position += 1
        if not tag[1]:
            opened.append(len(text))
        elif opened:
            marks.append((opened.pop(), len(text.rstrip()), tag[2]))
        else:
            raise InputError(f"{where}: {tag[0]} closes a tag that was never opened.")
    if opened:
        raise InputError(f"{where}: a rationale tag is opened and never closed.")
    return text + tagged[position:], sorted(mark for mark in marks if mark[0] < mark[1])
