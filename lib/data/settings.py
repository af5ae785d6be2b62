"""The settings that decide how a corpus is read."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from .languages import check_language

Column = str | int | None  # a header, or a number from 1


class CorpusSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    corpus: str  # a built-in corpus, or a path
    text: Column | list[str | int] = None
    label: Column = None
    split: Column = None
    id: Column = None
    query: Column = None
    header: bool | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    separator: str | None = None  # one character, "tab" or "none"
    quotes: bool | None = None  # whether quotation marks enclose cells
    tag: list[str] = []  # tags that mark rationales, besides those that name a class
    rationale: list[str | int] = []  # columns of marked phrases, one for each annotator
    offsets: Literal["characters", "utf-16", "graphemes"] | None = None  # what spans count
    language: Annotated[str, AfterValidator(check_language)] = "en"
    unit: Literal["sentence", "word"] = "sentence"

    @property
    def text_columns(self) -> list[str | int]:
        return self.text if isinstance(self.text, list) else [self.text] if self.text else []
