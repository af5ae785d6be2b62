"""The `rationales` command. Each subcommand imports what it needs, so that help is instant."""

import atexit
import gc
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .errors import CorpusUnavailable, InputError

app = typer.Typer(
    help="Which sentences made a text classifier decide as it did.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a finished run.")]
Text = Annotated[
    list[str] | None,
    typer.Option(help="The text column: a header, or a number from 1. Repeat it to join columns."),
]
Id = Annotated[str | None, typer.Option(help="The column that names the documents.")]
Query = Annotated[str | None, typer.Option(help="The column with the question for each text.")]
Header = Annotated[bool | None, typer.Option(help="Whether the table has a header, if unclear.")]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if it is not UTF-8.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet, if a workbook has several.")]
Separator = Annotated[str | None, typer.Option(help="One character, tab or none, if unclear.")]
Quotes = Annotated[bool | None, typer.Option(help="Whether quotes enclose cells, if unclear.")]


class Format(StrEnum):
    jsonl = "jsonl"
    html = "html"
    csv = "csv"
    label_studio = "label-studio"
    doccano = "doccano"


class Unit(StrEnum):
    sentence = "sentence"
    word = "word"


@app.command("report", help="Run the notebooks that are out of date, and write the HTML report.")
@app.command("train", help="Train only the recommended model, and write one page about it.")
def build(
    context: typer.Context,
    study: Annotated[
        str | None,
        typer.Argument(
            help="A corpus file or folder, a study's TOML file, or a built-in study: movies, sst, "
            "sample, hatexplain, multirc, evidence-inference or ag-news. Without it, `report` "
            "builds movies and then sst."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder [default: reports/NAME].")
    ] = None,
    text: Text = None,
    label: Annotated[str | None, typer.Option(help="The label column.")] = None,
    rationale: Annotated[
        list[str] | None,
        typer.Option(help="A column of marked phrases. Repeat it for each annotator."),
    ] = None,
    split: Annotated[str | None, typer.Option(help="A column with train, tune and test.")] = None,
    id: Id = None,
    query: Query = None,
    header: Header = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    separator: Separator = None,
    quotes: Quotes = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="A tag that marks rationales; repeat it.")
    ] = None,
    offsets: Annotated[
        str | None, typer.Option(help="What spans count: characters, utf-16 or graphemes.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="Such as nl [default: en].")] = None,
    unit: Annotated[Unit | None, typer.Option(help="[default: sentence]")] = None,
    seeds: Annotated[
        str | None,
        typer.Option(help="How many, or a list such as 0,4 [default: 3; for train, 1]."),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A sentence-transformers name or folder.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace another corpus's run, or a full report.")
    ] = False,
) -> None:
    from .run.placement import place
    from .run.runner import build_report, remember
    from .run.study import TRAINING, load_study

    options: dict[str, Any] = {"text": text or None, "label": label, "split": split, "id": id}
    options |= {"encoding": encoding, "sheet": sheet, "separator": separator, "quotes": quotes}
    options |= {"tag": tag or None, "offsets": offsets, "language": language, "encoder": encoder}
    options |= {"header": header, "query": query}
    options |= {"rationale": rationale or None, "unit": unit and unit.value, "seeds": _seeds(seeds)}
    if training := context.info_name == "train":
        if not study:
            raise InputError("Name the file to train on.")
        options |= TRAINING | {"seeds": _seeds(seeds or "1")}
    built = []

    def made(source: str) -> str:
        chosen, folder = place(load_study(source, **options), out, replace)
        build_report(chosen, folder)
        built.append(folder)
        remember(built[0])  # the lessons are about movies, though sst is built after it
        what = "model" if training else "report"
        return f"The {chosen.name} {what} is ready: {folder / 'index.html'}"

    if study:
        print(made(study))
        return
    if out or any(value is not None for value in options.values()):
        raise InputError("Name the study or corpus that these options are for.")
    try:
        print(made("movies"))
    except CorpusUnavailable as error:
        print(f"{error}\nBuilding the sample report instead.", file=sys.stderr)
        print(f"{made('sample')}\n\n{error}")
        print("So this is the SAMPLE report, on generated reviews: reports/sample/index.html")
        return
    try:
        print(made("sst"))
    except CorpusUnavailable as error:
        print(f"{error}\nSo the sst report was not built. The movies report is complete.")


def _seeds(given: str | None) -> list[int] | None:
    if given is None:
        return None
    if not re.fullmatch(r"\d{1,3}|(\d{1,9}, ?)+\d{0,9}", given):
        raise InputError(f"--seeds takes a count such as 3 or a list such as 0,4, not {given!r}.")
    numbers = list(map(int, re.findall(r"\d+", given)))
    return numbers if "," in given else list(range(max(1, numbers[0])))


@app.command()
def explain(
    run: RunFolder,
    file: Annotated[str, typer.Argument(help="A file or folder, or - for standard input.")] = "-",
    system: Annotated[str | None, typer.Option(help="[default: the recommended one]")] = None,
    format: Annotated[Format | None, typer.Option(help="[default: jsonl]")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A file to write. Its ending picks the format, .xlsx too.")
    ] = None,
    text: Text = None,
    id: Id = None,
    query: Query = None,
    header: Header = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    separator: Separator = None,
    quotes: Quotes = None,
) -> None:
    """Classify new documents, with the evidence for and against."""
    from tqdm import tqdm

    from .data.readers import Options, read
    from .writers import SHEETS, chosen_format, write

    chosen = chosen_format(format and format.value, out, file)
    from .run.finished import Run  # slow to import

    opened = Run(run)
    asks, usual_query = opened.has_trait("queries"), opened.reading.get("query_header") or "query"
    if query and not asks:
        raise InputError(f"{run} was trained without queries, so --query cannot be used.")
    options = Options(
        text=text or (),
        id=id,
        query=query or (usual_query if asks and not Path(file).is_dir() else None),
        needs_query=asks,
        header=header,
        encoding=encoding or "utf-8-sig",
        sheet=sheet,
        separator=separator,
        quotes=quotes,
        tag=[*opened.system(system).classes, *opened.manifest["study"].get("tag", [])],
        labelled=False,
        usual_text=opened.text_headers,
        keep_sheet=chosen in SHEETS,
    )
    reading = read(file, options)
    print(reading.summary, file=sys.stderr)
    explanations = tqdm(
        opened.explain_records(reading, system),
        unit=" documents",
        delay=10,
        mininterval=0.5 if sys.stderr.isatty() else 30,
        leave=False,
        disable=sys.stdout.isatty() and not out and chosen == "jsonl",  # the results show it
    )
    write(chosen, out, reading, explanations, opened.setting("name"))
    if out:
        print(f"Wrote {out}", file=sys.stderr)


@app.command()
def export(
    run: RunFolder, folder: Annotated[Path, typer.Argument(help="A new folder for the model.")]
) -> None:
    """Write the recommended model without any document, for `explain` elsewhere."""
    from .run.export import export
    from .run.finished import Run

    print(
        f"Wrote {export(Run(run), folder)} to {folder}, without any document. Its vocabulary still "
        "holds the corpus's words and pairs of words, names included, so share it with care."
    )


@app.command()
def survey(
    run: RunFolder,
    participants: Annotated[int, typer.Option(min=1, max=2000, help="One form for each.")] = 30,
    annotate: Annotated[
        int, typer.Option(min=0, max=20, help="Documents to re-annotate in each form.")
    ] = 0,
    system: Annotated[
        list[str] | None, typer.Option(help="A system to compare; repeat it.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives another batch of forms.")] = 0,
) -> None:
    """Write the user study's forms and their answer key."""
    from .run.finished import Run
    from .survey.design import Plan, design
    from .survey.forms import issue, prepare
    from .survey.materials import gather
    from .survey.wording import drafts, settled

    finished = Run(run)
    folder = finished.survey_folder
    plan = Plan(participants=participants, annotate=annotate, seed=seed)
    prepare(folder)
    wording = settled(folder, drafts(finished))
    key = design(gather(finished, system or ()), plan, wording)
    batch, new = issue(key, folder)
    print(
        f"{'Wrote' if new else 'Already issued, and left as they are:'} {len(key.forms)} forms. "
        f"Give one to each participant:\n  {batch / 'forms'}\n"
        f"Keep the key to yourself:\n  {batch / 'key.json'}\n"
        f"Put returned files here, then run the report again:\n  {folder / 'answers'}"
    )


@app.command()
def results(
    runs: Annotated[list[Path], typer.Argument(help="The folders of finished runs.")],
    out: Annotated[Path, typer.Option(help="Where the tables go.")] = Path("reports/results"),
) -> None:
    """Write the runs' tables, headline figures and lessons, without any document."""
    from .run.results import write_results

    write_results(runs, out)
    print(f"Wrote {out / 'README.md'}")


def main() -> None:
    # Searching torch's many objects for garbage would add a second to each command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
