"""HTML that breaks a line, such as <br />. It ends a sentence and is part of none."""

import re

_NAMES = "br|hr|p|div|li|ul|ol|table|tr|td|th|h[1-6]|blockquote"
_ATTRIBUTE = r"""\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_BREAK = re.compile(rf"(?:<|&lt;)/?(?:{_NAMES})(?:{_ATTRIBUTE})*\s*/?(?:>|&gt;)", re.IGNORECASE)


def without_breaks(text: str) -> str:
    """The text with empty lines in their place. Its length stays, so offsets hold."""
    return _BREAK.sub(lambda tag: "\n" * len(tag[0]), text)
