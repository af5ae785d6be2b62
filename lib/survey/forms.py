"""Render forms, and freeze them with their key in a folder that no rerun touches."""

import math
import shutil
from pathlib import Path

from pydantic import ValidationError

from ..display.highlights import template
from ..errors import InputError
from ..folders import make_private
from .key import FORMAT, Key

_WORDS_A_MINUTE, _MINUTES_AN_ANSWER = 180, 0.1


def minutes_for(key: Key, form: str) -> int:
    """An estimate from the words to read and the answers to give, rounded up to five minutes."""
    items = key.forms[form]
    passages = [text for item in items for passage in item.passages for text in passage]
    words = sum(map(len, [key.consent, key.introduction, *passages])) / 5.5  # in any script
    clicks = {"sanity": 3, "blind": 3, "quality": 1, "annotate": 8}
    answers = sum(clicks[item.task] for item in items)
    return 5 * math.ceil((words / _WORDS_A_MINUTE + answers * _MINUTES_AN_ANSWER) / 5)


def form_html(key: Key, form: str) -> str:
    """The template is handed nothing that a participant may not know."""
    return template("survey/form.html").render(
        form=form,
        format=FORMAT,
        classes=key.classes,
        consent=key.consent.strip().split("\n\n"),
        introduction=key.introduction.strip().split("\n\n"),
        minutes=minutes_for(key, form),
        questions=[{"task": item.task, "passages": item.passages} for item in key.forms[form]],
    )


def prepare(folder: Path) -> None:
    """Make a survey's folder, but not among other files: git is told to ignore all of it."""
    ours = {"consent.txt", "introduction.txt", "answers"}
    foreign = sorted({path.name for path in folder.glob("[!.]*")} - ours)
    if foreign and not any(folder.glob("batch-*")) and not (folder / ".gitignore").exists():
        raise InputError(f"{folder} holds {foreign[0]}, so it is not a survey's own folder.")
    make_private(folder)
    (folder / "answers").mkdir(exist_ok=True)


def issue(key: Key, folder: Path) -> tuple[Path, bool]:
    """The batch's folder, and whether it is new. A batch is named after its content, and stays."""
    batch = folder / f"batch-{key.batch}"
    if batch.exists():
        return batch, False
    prepare(folder)
    aside = folder / f".{batch.name}.partial"
    shutil.rmtree(aside, ignore_errors=True)
    (aside / "forms").mkdir(parents=True)
    files = {f"forms/form-{form}.html": form_html(key, form) for form in key.forms}
    for name, text in (files | {"key.json": key.model_dump_json(indent=1)}).items():
        (aside / name).write_text(text, encoding="utf-8")
        (aside / name).chmod(0o444)
    aside.rename(batch)
    return batch, True


def read_keys(folder: Path) -> list[Key]:
    keys = []
    for path in sorted(folder.glob("batch-*/key.json")):
        try:
            keys.append(Key.model_validate_json(path.read_bytes()))
        except ValidationError as error:
            raise InputError(f"The key {path} is damaged. Restore it from a copy.") from error
        if keys[-1].rationales_key > FORMAT:
            raise InputError(f"{path} was written by a newer release. Upgrade to open it.")
    return keys
