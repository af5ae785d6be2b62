"""A study: its corpus, its encoders, and the notebook settings that differ from the defaults."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from ..data.settings import CorpusSettings
from ..errors import InputError, hint
from ..folders import PACKAGE

BUILT_IN = tuple(sorted({path.stem for path in PACKAGE.glob("studies/*.toml")} - {"own"}))
NOTICES = {  # at the top of every page
    "sample": "Sample study: the reviews and their rationales are generated.",
    "hatexplain": "Content notice: this study quotes hateful and offensive posts.",
}
TRAINING = {
    "lessons": ["data", "baselines", "evidence_net", "phrases", "model_check"],
    "model_only": True,
}
ENGLISH_ENCODER = "intfloat/e5-small-v2"
QUERY_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Study(CorpusSettings):
    name: Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*$")]
    encoder: str
    modern_encoder: str  # frozen, for EvidenceNet and the lecture's systems
    tunable_encoder: str  # small enough to fine-tune
    standardise: bool = True
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] = [0, 1, 2]
    survey: str | None = None  # the folder of issued forms, keys and answers
    shortlist: Annotated[int, Field(ge=1)] | None = None  # with queries: the units to keep
    about: str = ""  # for the overview: how this study differs from its source
    lessons: list[str] | None = None  # the notebooks to run, without their numbers; None is all
    model_only: bool = False  # as `train` builds it: no variants, and one page
    notebooks: dict[str, dict[str, Any]] = {}

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is given twice")
        return seeds


def load_study(source: str, **options: Any) -> Study:
    """`source` is a built-in study, a TOML file, or a corpus. Options that are not None win."""
    if source.endswith(".toml"):
        path = Path(source).resolve()
        given = {"name": _name_for(path)} | _resolve_paths(_read(path), path.parent)
        if given["name"] == "results":
            raise InputError(f"In {source}: the name 'results' is taken. Choose another.")
    elif source in BUILT_IN:
        given = {"corpus": source}
    elif Path(source).exists():
        path = Path(source).resolve()
        given = {"name": _name_for(path), "corpus": str(path)}
    else:
        raise InputError(f"{source!r} is not a file, a folder or a study{hint(source, BUILT_IN)}")
    given |= _resolve_paths({k: v for k, v in options.items() if v is not None}, Path.cwd())
    base = given["corpus"] if given.get("corpus") in BUILT_IN else "own"
    return _validate(_merge(_read(PACKAGE / "studies" / f"{base}.toml"), given), source)


def _name_for(path: Path) -> str:
    """A file is never named after a built-in study, whose run it would replace."""
    name = path.stem.lstrip(".")
    return f"{name}-own" if name.lower() in (*BUILT_IN, "results") else name


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def _resolve_paths(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    resolved = dict(values)
    for key in "corpus", "survey", "encoder", "modern_encoder", "tunable_encoder":
        value = values.get(key)
        if isinstance(value, str) and not (key == "corpus" and value in BUILT_IN):
            path = (folder / Path(value).expanduser()).resolve()
            if "encoder" not in key or path.is_dir():
                resolved[key] = str(path)
    return resolved


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = base | changes
    for key in base.keys() & changes.keys():
        if isinstance(base[key], dict) and isinstance(changes[key], dict):
            merged[key] = _merge(base[key], changes[key])
    return merged


def _validate(values: dict[str, Any], source: str) -> Study:
    if isinstance(values.get("language"), str):  # nl-BE, NL and nl_NL all mean nl
        values["language"] = values["language"].lower().replace("_", "-").split("-")[0]
    english = values.get("language", "en") == "en"
    default = ENGLISH_ENCODER if english else MULTILINGUAL_ENCODER
    if english and values.get("query"):
        default = QUERY_ENCODER
    if values.get("shortlist") and values.get("unit") == "word":
        raise InputError(f"In {source}: a shortlist holds sentences, so the unit cannot be word.")
    values.setdefault("encoder", default)
    values.setdefault("modern_encoder", values["encoder"])
    values.setdefault("tunable_encoder", default)
    try:
        return Study(**values)
    except ValidationError as error:
        problems = [
            f"{problem['loc'][0]!r} is not a setting"
            + hint(str(problem["loc"][0]), Study.model_fields)
            if problem["type"] == "extra_forbidden"
            else f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."
            for problem in error.errors()
        ]
        raise InputError(f"In {source}: {' '.join(problems)}") from error
