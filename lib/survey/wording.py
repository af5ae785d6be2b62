"""The two texts of a form that the researcher edits: the consent and the introduction."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from ..errors import InputError
from ..folders import resource
from ..run.finished import Run
from ..selection import spread

_GAP = re.compile(r"\[\[(.*?)\]\]", re.DOTALL)
_FIRST_STOCK_CONSENT = "2984ee7d4188baff"  # its digest; surveys of format 1 hold it, without gaps
_KINDS = {"movies": "film reviews", "sample": "generated film reviews"}


@dataclass(frozen=True)
class Wording:
    consent: str
    introduction: str = ""


def drafts(run: Run) -> Wording:
    """Texts to start from. The example is a training document, which no question uses."""
    known = [d for d in run.documents("train") if d.spans] or spread(run.documents("train"), 50)
    example = min(known, key=lambda document: abs(len(document.text) - 400))
    telling = example.rationale or run.system().explain([example])[0].selected or [0]
    paragraphs = [
        f"The texts in this study are {_KINDS.get(run.setting('corpus'), 'all of one kind')}. "
        f"Each belongs to exactly one of these classes: {', '.join(run.classes)}.",
        "Programs have picked sentences from them as evidence of their class. Mostly you will see "
        "only those sentences, and be asked what you make of them.",
        "An example. Suppose that these sentences were picked:",
        "\n".join(f"• {example.unit_texts[unit]}" for unit in sorted(telling)[:3]),
        f"The text that they come from is of the class {example.label}. If you cannot tell a class "
        "from what you see, choose “I need more information”.",
    ]
    consent = resource("survey/consent.txt").read_text(encoding="utf-8")
    return Wording(consent, "\n\n".join(paragraphs) + "\n")


def current(folder: Path, draft: Wording) -> Wording:
    """The texts in a survey's folder, and the draft of any that is not there."""
    texts = {}
    for name, text in vars(draft).items():
        path = folder / f"{name}.txt"
        try:
            texts[name] = path.read_text(encoding="utf-8-sig") if path.exists() else text
        except UnicodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return Wording(**texts)


def settled(folder: Path, draft: Wording) -> Wording:
    """The researcher's own texts. Drafts are left in the folder to edit, and are never issued."""
    for name, text in vars(draft).items():
        if not (path := folder / f"{name}.txt").exists():
            path.write_text(text, encoding="utf-8")
    wording = current(folder, draft)
    digest = sha256(" ".join(wording.consent.split()).encode()).hexdigest()[:16]
    if not wording.consent.strip():
        problem = "is empty"
    elif gaps := _GAP.findall(wording.consent):
        problem = f"has gaps in [[double brackets]] to fill in: {'; '.join(gaps)}"
    elif digest == _FIRST_STOCK_CONSENT:
        problem = "is the stock text, which does not say who runs the study"
    else:
        return wording
    raise InputError(
        f"No forms were written yet. The consent text {problem}.\n"
        f"Edit it, check the introduction beside it, and run this command again:\n"
        f"  {folder / 'consent.txt'}\n  {folder / 'introduction.txt'}"
    )
