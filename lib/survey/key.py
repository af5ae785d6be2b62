"""The answer key: everything that the analysis needs, so that it never depends on a run."""

from typing import Literal

from pydantic import BaseModel

FORMAT = 2
HUMAN = "AR"  # the condition in which the annotators' rationale is shown
Task = Literal["sanity", "blind", "quality", "annotate"]


class Item(BaseModel):
    """One question. Of all this, a form shows only the task and the passages."""

    task: Task
    document: str
    label: str
    passages: list[list[str]]  # one list of sentences; two, left and right, in the quality task
    system: str | None = None
    prediction: str | None = None
    working: int | None = None  # which passage came from the working model
    reference: list[int] | None = None  # the rationale that marks are compared with
    tolerated: list[int] = []  # in the sanity check: other sentences that it is fair to mark
    selections: dict[str, list[int]] = {}  # by system, for re-annotated documents
    predictions: dict[str, str | None] = {}


class Key(BaseModel):
    rationales_key: int = FORMAT
    batch: str
    classes: list[str]
    consent: str
    introduction: str = ""
    forms: dict[str, list[Item]]
