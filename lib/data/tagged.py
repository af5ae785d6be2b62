"""Text with inline rationale tags, as in Zaidan's corpus: `a <POS> fine film </POS> .`"""

import re

from ..errors import InputError

Mark = tuple[int, int, str]  # a span, and the name of its tag

_TAG = re.compile(r"<(/?)([A-Z][A-Z0-9_]*)>")
_CLASS_TAGS = {"POS", "NEG"}
_HTML = set(
    (
        "A B I U P BR EM STRONG DIV SPAN FONT H1 H2 H3 H4 LI UL OL TD TH TR TABLE HTML HEAD BODY "
        "TITLE SCRIPT STYLE PRE CODE SUB SUP CENTER"
    ).split()
)


def untag(tagged: str, where: str, label: str | None = None) -> tuple[str, list[Mark]]:
    """The text without its rationale tags, and what they enclosed.

    A tag that stands between spaces takes one of them along. HTML stays text, and so does a
    placeholder such as <NAME> that is never closed.
    """
    own = {label.strip().upper()} if label else set()
    closed = {name for closing, name in _TAG.findall(tagged) if closing}
    names = (closed - (_HTML - own)) | _CLASS_TAGS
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
