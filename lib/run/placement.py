"""A run and its survey belong to one corpus. Another corpus never takes their folders unasked."""

import json
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from ..digests import digest_of, file_digests
from ..errors import InputError
from ..folders import make_private, write_text
from .layout import NEXT, read_manifest
from .study import BUILT_IN, Study

_OWNER = ".corpus.json"  # in a survey's folder
Identity = dict[str, Any]


def identity(corpus: str) -> Identity:
    """An edited file keeps its path, and a moved one its content."""
    content = corpus if corpus in BUILT_IN else digest_of(file_digests(Path(corpus)))
    return {"path": corpus, "content": content}


def place(study: Study, out: Path | None, replace: bool) -> tuple[Study, Path]:
    """The study with a name and survey that no other corpus has, and its run's folder."""
    ours = identity(study.corpus)

    def is_foreign(owner: Identity | None) -> bool:
        return owner is not None and not (owner.items() & ours.items())

    def is_free(name: str) -> bool:
        owners = [_run_owner(Path("reports", name)), _survey_owner(Path("surveys", name))]
        return not any(map(is_foreign, owners))

    parent = Path(study.corpus).parent.name.lstrip(".") or "own"
    numbered = (f"{parent}-{study.name}-{number}" for number in count(2))
    name = next(filter(is_free, chain([study.name, f"{parent}-{study.name}"], numbered)))
    folder = out or Path("reports", study.name if replace else name)
    _refuse_unfit(folder.resolve(), study)
    if study.model_only and not replace and _holds_report(folder):
        raise InputError(
            f"{folder} holds a full report, which `train` would cut down to one model. Update it "
            "with `rationales report`, choose another --out, or pass --replace."
        )
    survey = Path(study.survey or Path("surveys", name)).resolve()
    if survey.is_relative_to(folder.resolve()):
        raise InputError(f"The survey must lie outside {folder}, which is rebuilt.")
    for taken, owner in (folder, _run_owner(folder)), (survey, _survey_owner(survey)):
        if owner and is_foreign(owner) and not replace:
            raise InputError(
                f"{taken} belongs to another corpus, {owner['path']}, and was left as it is. "
                "Choose another folder, or pass --replace."
            )
    return study.model_copy(update={"name": name, "survey": str(survey)}), folder


def claim_survey(folder: Path, corpus: Identity) -> None:
    make_private(folder)
    write_text(folder / _OWNER, json.dumps(corpus))


def _run_owner(folder: Path) -> Identity | None:
    for layer in folder, folder / NEXT:
        with suppress(InputError):
            manifest = read_manifest(layer)
            return manifest.get("corpus", {"path": manifest["study"]["corpus"]})
    return None


def _holds_report(folder: Path) -> bool:
    with suppress(InputError):
        manifest = read_manifest(folder)
        return not (manifest["study"].get("model_only") or manifest.get("exported"))
    return False


def _survey_owner(folder: Path) -> Identity | None:
    path = folder / _OWNER
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def _refuse_unfit(folder: Path, study: Study) -> None:
    if Path(study.corpus).is_relative_to(folder):
        raise InputError(f"The corpus must lie outside {folder}, which is rebuilt.")
    if folder.is_relative_to(study.corpus):
        raise InputError(f"{folder} lies inside the corpus. Choose another --out.")
    begun = {".lock", NEXT, ".gitignore"} if (folder / ".lock").exists() else set()
    if folder.is_file() or {path.name for path in folder.glob("*")} - begun:
        try:
            read_manifest(folder)
        except InputError as error:
            if not (folder / NEXT).exists():
                raise InputError(f"{error} It was left as it is; choose another --out.") from error
