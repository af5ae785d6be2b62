"""Render forms, and freeze them with their key in a folder that no rerun touches."""

import shutil
from pathlib import Path

from pydantic import ValidationError

from ..display.highlights import template
from ..errors import InputError
from ..folders import make_private, resource
from .key import FORMAT, Key


def consent_text(folder: Path) -> str:
    """The researcher's `consent.txt`, or the text to start from."""
    own = folder / "consent.txt"
    try:
        return (own if own.exists() else resource("survey/consent.txt")).read_text("utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{own} is not UTF-8 text. Save it as UTF-8.") from error


def form_html(key: Key, form: str) -> str:
    """The template is handed nothing that a participant may not know."""
    return template("survey/form.html").render(
        form=form,
        format=FORMAT,
        classes=key.classes,
        consent=key.consent.strip().split("\n\n"),
        questions=[{"task": item.task, "passages": item.passages} for item in key.forms[form]],
    )


def issue(key: Key, folder: Path) -> tuple[Path, bool]:
    """The batch's folder, and whether it is new. A batch is named after its content, and stays."""
    batch = folder / f"batch-{key.batch}"
    if batch.exists():
        return batch, False
    ours = {".gitignore", "consent.txt", "answers"}
    foreign = [p.name for p in folder.glob("*") if p.name not in ours and "batch-" not in p.name]
    if foreign and not any(folder.glob("batch-*")):
        raise InputError(f"{folder} holds {foreign[0]}, so it is not a survey's own folder.")
    make_private(folder)
    (folder / "answers").mkdir(exist_ok=True)
    if not (folder / "consent.txt").exists():
        (folder / "consent.txt").write_text(key.consent, encoding="utf-8")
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
