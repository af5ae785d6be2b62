"""Which column holds what: as the user names it, by its header, or by what is in it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from ...errors import InputError
from ..splits import SPLIT_NAMES
from .record import Options

TEXT_NAMES = (
    "text tekst texte texto review document content body message sentence comment description "
    "inhoud bericht omschrijving beschrijving inhalt"
).split()
LABEL_NAMES = (
    "label class category sentiment target labels cats choices classification polarity topic "
    "klasse categorie kategorie catégorie classe clase etiket"
).split()
SPLIT_COLUMNS = ["split", "set", "subset", "partition"]
ID_NAMES = ["id", "doc id", "document id", "docid"]


def plain(name: object) -> str:
    """A name without its case and spacing."""
    return " ".join(str(name).replace("_", " ").casefold().split())


@dataclass(frozen=True)
class Columns:
    text: list[int]
    label: int | None
    split: int | None
    id: int | None


def find_columns(
    name: str, header: Sequence[str] | None, rows: Sequence[Sequence[str]], options: Options
) -> Columns:
    """`rows` is a sample of the data, all of one width."""
    values = [
        [cell.strip() for cell in column if cell.strip()] for column in zip(*rows, strict=True)
    ]
    names = [plain(cell) for cell in header or ()]

    def describe(columns: Sequence[int]) -> str:
        return ", ".join(
            f"{i + 1} ({header[i].strip() if header else ''.join(values[i][:1])[:20]!r})"
            for i in columns
        )

    def given(column: str | int | None) -> int | None:
        if column is None:
            return None
        if names.count(plain(column)) == 1:
            return names.index(plain(column))
        if str(column).isdecimal() and 1 <= int(column) <= len(values):
            return int(column) - 1
        amount = "more than one" if plain(column) in names else "no"
        raise InputError(
            f"{name} has {amount} column {column!r}. Its columns: {describe(range(len(values)))}."
        )

    def only(candidates: list[int], role: str) -> int:
        if len(candidates) == 1:
            return candidates[0]
        problem = f"could be any of {describe(candidates)}" if candidates else "was not found"
        known = "" if candidates else f" Its columns: {describe(range(len(values)))}."
        raise InputError(f"{name}: the {role} column {problem}.{known} Name it with --{role}.")

    as_usual = all(plain(column) in names for column in options.usual_text)
    wanted = options.text or (options.usual_text if as_usual else ())
    text = [index for column in wanted if (index := given(column)) is not None]
    label, split, id = given(options.label), given(options.split), given(options.id)

    def free() -> list[int]:
        return [i for i, own in enumerate(values) if own and i not in (*text, label, split, id)]

    def called(known: Sequence[str]) -> list[int]:
        """The columns with the usual name or, failing that, with any of the known ones."""
        usual = [i for i in free() if names and names[i] == known[0]]
        return usual or [i for i in free() if names and names[i] in known]

    if split is None and options.labelled:
        splits = [i for i in free() if {plain(v) for v in values[i]} <= SPLIT_NAMES.keys()]
        usual = [i for i in called(SPLIT_COLUMNS) if names[i] == "split" or i in splits]
        split = next(iter(usual or [i for i in splits if "train" in map(plain, values[i])]), None)
    if id is None:
        id = next((i for i in called(ID_NAMES) if len(set(values[i])) == len(rows)), None)
    guessed = False
    if not text:
        lengths = {i: mean(map(len, values[i])) for i in free()}
        longest = [i for i in lengths if lengths[i] > max(lengths.values()) / 2]
        named = [i for i in called(TEXT_NAMES) if names[i] == "text" or i in longest]
        text = [only(named or longest, "text")]
        guessed = not named and len(lengths) > 1 + options.labelled
    if label is None and options.labelled:
        repeating = [i for i in free() if len(set(map(plain, values[i]))) <= len(rows) / 3]
        varied = [i for i in repeating if len(set(map(plain, values[i]))) > 1]
        lone = free() if len(free()) == 1 and not names else []
        label = only(called(LABEL_NAMES) or varied or repeating or lone, "label")
    if label in text:
        raise InputError(f"{name}: column {describe(text)} cannot be both the text and the label.")
    if guessed:
        logging.getLogger(__name__).warning(
            "%s: column %s is read as the text. To choose or join others, use --text.",
            name,
            describe(text),
        )
    return Columns(text, label, split, id)
