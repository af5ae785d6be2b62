"""Read returned answers into one tidy table. Whatever is not counted is named, with its reason."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from ..errors import InputError
from .key import FORMAT, Item, Key
from .tidy import COLUMNS, Problem, read_tidy

_DAMAGED = "It is cut short, changed, or not a file of answers. Ask for it again."


class Answer(BaseModel):
    choice: int | None = None  # a class, or -1 for "I need more information"; or a side
    confidence: Annotated[int, Field(ge=1, le=4)] | None = None
    readability: Annotated[int, Field(ge=1, le=5)] | None = None
    marked: list[int] | None = None
    evidence: list[int] | None = None  # for each sentence a class, or -1 for none


class Returned(BaseModel):
    rationales_answers: int = FORMAT
    form: str
    consent: bool
    answers: dict[str, Answer]


@dataclass(frozen=True)
class Collected:
    responses: pd.DataFrame  # COLUMNS: the sanity, blind and quality tasks
    annotations: list[tuple[str, Item, set[int], set[int]]]  # participant, item, for, against
    problems: pd.DataFrame  # file, reason


def passes_sanity(marked: Sequence[int], item: Item) -> bool:
    """At least two marks are in the reference, and no more than that are strays."""
    hits = set(marked) & set(item.reference or ())
    strays = set(marked) - hits - set(item.tolerated)
    return len(hits) >= max(2, len(strays))


def collect(source: Path, keys: Sequence[Key]) -> Collected:
    """`source` is a folder of returned files and tidy CSV files, or one such file."""
    files = sorted(source.rglob("*")) if source.is_dir() else [source] if source.exists() else []
    files = [path for path in files if path.is_file() and not path.name.startswith(".")]
    key_of = {form: key for key in keys for form in key.forms}
    problems: list[Problem] = []
    by_form, tables = defaultdict(list), []
    for path in files:
        name = path.relative_to(source if source.is_dir() else source.parent).as_posix()
        try:
            if path.suffix.lower() in (".csv", ".tsv"):
                tables += read_tidy(path, name, problems)
            else:
                returned = _checked(path, key_of)
                by_form[returned.form].append((name, returned))
        except InputError as error:
            problems.append((name, str(error)))
    accepted = [returned for copies in by_form.values() for returned in _once(copies, problems)]
    collected = tabulate(accepted, keys)
    rows = collected.responses.to_dict("records")
    by_question = defaultdict(list)
    for name, row in tables:
        if row["participant"] in by_form:
            problems.append((name, "This participant's own file is counted instead."))
        else:
            by_question[row["participant"], row["task"], row["document"], row["system"]].append(
                (name, row)
            )
    rows += [row for copies in by_question.values() for row in _once(copies, problems)]
    return Collected(
        pd.DataFrame(rows, columns=COLUMNS),
        collected.annotations,
        pd.DataFrame(problems, columns=["file", "reason"]),
    )


def tabulate(returns: Sequence[Returned], keys: Sequence[Key]) -> Collected:
    """Join answers with what their keys know."""
    key_of = {form: key for key in keys for form in key.forms}
    rows, annotations = [], []
    for returned in returns:
        key = key_of[returned.form]
        for number, item in enumerate(key.forms[returned.form], start=1):
            given = returned.answers[f"q{number}"]
            if item.task == "annotate":
                marks = {
                    unit: key.classes[c] for unit, c in enumerate(given.evidence or ()) if c >= 0
                }
                supporting = {unit for unit, label in marks.items() if label == item.label}
                if marks:  # one that was left untouched is no annotation
                    annotations.append((returned.form, item, supporting, marks.keys() - supporting))
                continue
            answer: str | None
            if item.task == "sanity":
                answer = "pass" if passes_sanity(given.marked or [], item) else "fail"
            elif item.task == "quality":
                answer = "working" if given.choice == item.working else "deteriorated"
            else:
                answer = None if given.choice in (None, -1) else key.classes[given.choice or 0]
            known = [item.task, item.document, item.system, item.label, item.prediction]
            rows.append([returned.form, *known, answer, given.confidence, given.readability])
    problems = pd.DataFrame(columns=["file", "reason"])
    return Collected(pd.DataFrame(rows, columns=COLUMNS), annotations, problems)


def annotation_table(collected: Collected) -> pd.DataFrame:
    """For each participant and sentence: evidence for the label, against it, or none."""
    return pd.DataFrame(
        {
            "participant": participant,
            "document": item.document,
            "label": item.label,
            "sentence": unit + 1,
            "text": text,
            "evidence": "for" if unit in supporting else "against" if unit in opposing else "none",
        }
        for participant, item, supporting, opposing in collected.annotations
        for unit, text in enumerate(item.passages[0])
    )


def _once(copies: list[tuple[str, Any]], problems: list[Problem]) -> Iterator[Any]:
    (first, content), *others = copies
    if all(other == content for _, other in others):
        problems += [(name, f"It is a copy of {first}, which is counted.") for name, _ in others]
        yield content
    else:
        reason = "These answers came twice, and differ. Remove all but the one that should count."
        problems += [(name, reason) for name, _ in copies]


def _checked(path: Path, key_of: dict[str, Key]) -> Returned:
    try:
        returned = Returned.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except UnicodeError as error:
        raise InputError(_DAMAGED) from error
    except ValidationError as error:
        problem = error.errors()[0]
        if path.suffix.lower() in (".html", ".htm"):
            raise InputError(
                "It is a web page, perhaps the form itself, and not the saved answers."
            ) from error
        if problem["type"] == "missing" and problem["loc"] == ("form",):
            raise InputError("It is not a file of answers.") from error
        raise InputError(_DAMAGED) from error
    if returned.rationales_answers > FORMAT:
        raise InputError("It comes from a form of a newer release. Upgrade to read it.")
    if returned.form not in key_of:
        raise InputError(f"It answers the form {returned.form}, which this survey did not issue.")
    if not returned.consent:
        raise InputError("The participant did not agree to take part.")
    key = key_of[returned.form]
    items = {f"q{number}": item for number, item in enumerate(key.forms[returned.form], start=1)}
    given = {name: returned.answers.get(name, Answer()) for name in items}
    if missing := [name for name in items if not _complete(items[name], given[name])]:
        raise InputError(
            f"It is unfinished: {len(missing)} of {len(items)} questions are not fully answered."
        )
    impossible = [
        name for name in items if not _possible(items[name], given[name], len(key.classes))
    ]
    for name in impossible + sorted(returned.answers.keys() - items.keys()):
        raise InputError(f"It was changed: the form allows no such answer to question {name[1:]}.")
    return returned


def _complete(item: Item, answer: Answer) -> bool:
    needed: list[Any] = {
        "sanity": [answer.marked],
        "blind": [answer.choice, answer.confidence, answer.readability],
        "quality": [answer.choice],
        "annotate": [answer.evidence],
    }[item.task]  # type: ignore[assignment]
    return None not in needed


def _possible(item: Item, answer: Answer, classes: int) -> bool:
    sentences = len(item.passages[0])
    match item.task:
        case "sanity":
            return set(answer.marked or ()) <= set(range(sentences))
        case "quality":
            return answer.choice in (0, 1)
        case "blind":
            return answer.choice in range(-1, classes)
        case _:
            evidence = answer.evidence or []
            return len(evidence) == sentences and set(evidence) <= set(range(-1, classes))
