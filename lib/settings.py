"""A study: its corpus, its encoders, and the notebook settings that differ from the defaults."""

import tomllib
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from .errors import InputError
from .folders import PACKAGE

BUILT_IN = ("movies", "sample", "sst")
ENGLISH_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Column = str | int | None  # a header, or a number from 1


class CorpusSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    corpus: str  # one of BUILT_IN, or a path
    text: Column | list[str | int] = None
    label: Column = None
    split: Column = None
    id: Column = None
    header: bool | None = None
    encoding: str = "utf-8-sig"
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")] = "en"
    unit: Literal["sentence", "word"] = "sentence"

    @property
    def text_columns(self) -> list[str | int]:
        return self.text if isinstance(self.text, list) else [self.text] if self.text else []


class Study(CorpusSettings):
    name: Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*$")]
    encoder: str
    modern_encoder: str  # frozen, for EvidenceNet and the lecture's systems
    tunable_encoder: str  # small enough to fine-tune
    standardise: bool = True
    seeds: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] = [0, 1, 2]
    survey: str  # the folder of issued forms, keys and answers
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
        own = {"name": path.stem} | _resolve_paths(_read(path), path.parent)
    elif source in BUILT_IN:
        own = {"corpus": source}
    elif Path(source).exists():
        path = Path(source).resolve()
        own = {"name": path.stem.lstrip("."), "corpus": str(path)}
        own["name"] += "-own" if own["name"] in (*BUILT_IN, "results") else ""
    else:
        raise InputError(f"{source!r} is not a file, a folder or a study{hint(source, BUILT_IN)}")
    own |= _resolve_paths({k: v for k, v in options.items() if v is not None}, Path.cwd())
    base = own["corpus"] if own.get("corpus") in BUILT_IN else "own"
    return _validate(_merge(_read(PACKAGE / "studies" / f"{base}.toml"), own), source)


def corpus_settings(setting: Callable[[str], Any]) -> CorpusSettings:
    """Asks for these settings only, so that changing another does not read the corpus again."""
    return CorpusSettings(**{name: setting(name) for name in CorpusSettings.model_fields})


def hint(wrong: str, right: Any) -> str:
    """The end of a sentence about a misspelt name."""
    close = get_close_matches(wrong, list(right), n=1)
    return f". Did you mean {close[0]!r}?" if close else f". Choose from: {', '.join(right)}."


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


def _merge(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = base | own
    for key in base.keys() & own.keys():
        if isinstance(base[key], dict) and isinstance(own[key], dict):
            merged[key] = _merge(base[key], own[key])
    return merged


def _validate(values: dict[str, Any], source: str) -> Study:
    if isinstance(values.get("language"), str):  # nl-BE, NL and nl_NL all mean nl
        values["language"] = values["language"].lower().replace("_", "-").split("-")[0]
    english = values.get("language", "en") == "en"
    default = ENGLISH_ENCODER if english else MULTILINGUAL_ENCODER
    values.setdefault("encoder", default)
    values.setdefault("modern_encoder", values["encoder"])
    values.setdefault("tunable_encoder", default)
    values.setdefault("survey", str(Path("surveys", str(values.get("name"))).resolve()))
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
