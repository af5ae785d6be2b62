"""What doccano, Label Studio and ERASER write."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.data.corpus import load_corpus
from lib.data.readers import Options, read
from lib.data.settings import CorpusSettings
from lib.errors import InputError

CLASSES = ["late", "broken"] * 12
FORMATS = ["full.json", "min.json", "min.jsonl", "min.csv"]


def save(path, objects):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, sorted({key for each in objects for key in each}))
            writer.writeheader()
            for each in objects:
                nested = {k: json.dumps(v) for k, v in each.items() if isinstance(v, list | dict)}
                writer.writerow(each | nested)
        elif path.suffix == ".json":
            json.dump(objects, file, indent=2)
        else:
            file.writelines(json.dumps(each) + "\n" for each in objects)
    return path


def load(path, **options):
    return load_corpus(CorpusSettings(corpus=str(path), **options))


def found(corpus):
    return [(d.label, [d.text[a:b] for a, b in d.spans or ()]) for d in corpus.documents]


def order(number):
    return f"Order {number} 😡.\r\nIt was bad. Call me."


def span(number, quote, name="why"):
    """In UTF-16 units, where the emoji before it counts twice."""
    start = order(number).index(quote) + 1
    return {"start": start, "end": start + len(quote), "text": quote, "labels": [name]}


def label_studio(path, tasks, **metadata):
    """Each task is a list of annotations, each a dict by control, or None if it was skipped."""
    objects = []
    for number, annotations in enumerate(tasks):
        data = {"text": order(number)} | {k: v[number % len(v)] for k, v in metadata.items()}
        if path.stem == "full":
            done = [{"was_cancelled": a is None, "result": results(a or {})} for a in annotations]
            objects.append({"id": number, "data": data, "annotations": done})
        else:
            objects += [
                data | {"id": number} | (each or {}) | {"annotator": n, "annotation_id": n}
                for n, each in enumerate(annotations)
            ]
    return save(path, objects)


def results(controls):
    def values(control):
        if isinstance(control, str):
            return [{"choices": [control]}]
        return control if isinstance(control, list) else [control]

    return [{"from_name": k, "value": v} for k, each in controls.items() for v in values(each)]


@pytest.mark.parametrize("name", FORMATS)
def test_annotators_are_merged_and_gaps_set_aside(tmp_path, name):
    tasks = [
        [
            {"sentiment": label, "label": [span(n, "It was bad. Call")]},
            {"sentiment": label, "label": [span(n, "It was bad.")]},
            {"sentiment": CLASSES[n - 1], "label": [span(n, "Call me.")]},
        ]
        for n, label in enumerate(CLASSES)
    ]
    tasks += [[None], [{"sentiment": "late"}, {"sentiment": "broken"}]]
    path = label_studio(tmp_path / name, tasks, source=["web", "app", "mail"])
    corpus = load(path)
    assert found(corpus) == [(label, ["It was bad."]) for label in CLASSES]
    assert [each.where[-4:] for each in corpus.set_aside] == ["(24)", "(25)"]
    assert "tied" in corpus.set_aside[1].reason and corpus.text_headers == ["text"]
    assert [r.error for r in read(path, Options(labelled=False))] == [None] * 26


@pytest.mark.parametrize("name", FORMATS)
def test_several_controls_need_a_choice(tmp_path, name):
    tasks = [[{"topic": c, "sentiment": "ab"[n < 12]}] for n, c in enumerate(CLASSES)]
    path = label_studio(tmp_path / name, tasks)
    with pytest.raises(InputError, match="topic.*--label"):
        load(path)
    assert [d.label for d in load(path, label="topic").documents] == CLASSES


@pytest.mark.parametrize("name", FORMATS)
def test_metadata_is_not_the_class(tmp_path, name):
    tasks = [[{"label": [span(n, "bad", c)]}] for n, c in enumerate(CLASSES)]
    path = label_studio(tmp_path / name, tasks, source=["web", "web", "app"])
    assert found(load(path)) == [(label, ["bad"]) for label in CLASSES]
    label_studio(path, tasks, category=["web", "web", "app"])
    if name != "full.json":  # a flat export does not say which columns are controls
        with pytest.raises(InputError, match="'category', 'label'.*--label"):
            load(path)
    assert [d.label for d in load(path, label="label").documents] == CLASSES


@pytest.mark.parametrize("name", FORMATS[1:])
@pytest.mark.parametrize("metadata", ["category", "sentiment", "label"])
def test_a_usual_name_does_not_make_metadata_a_control(tmp_path, name, metadata):
    tasks = [[{"verdict": c}] for c in CLASSES]
    path = label_studio(tmp_path / name, tasks, **{metadata: ["web", "web", "app"]})
    with pytest.raises(InputError, match="any of .*'verdict'.*--label"):
        load(path)
    assert [d.label for d in load(path, label="verdict").documents] == CLASSES


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"topic": {"choices": ["late", "broken"]}}, "several labels"),
        ({"topic": "late", "label": [span(0, "bad") | {"text": "Call"}]}, "quotes 'Call'"),
    ],
)
def test_faulty_annotations_are_refused(tmp_path, name, annotation, message):
    with pytest.raises(InputError, match=message):
        load(label_studio(tmp_path / name, [[annotation]]))


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("kind", ["classes", "spans", "relations", "intents"])
def test_doccanos_projects(tmp_path, name, kind):
    def exported(n, label):
        start, end, *_ = span(n, "It was bad.").values()
        annotation = {
            "classes": {"label": [label]},
            "spans": {"label": [[start, end, label]]},
            "relations": {"entities": [{"label": label, "start_offset": start, "end_offset": end}]},
            "intents": {"cats": [label], "entities": [[start, end, "why"]]},
        }
        return {"id": n, "text": order(n), "category": "ab"[n < 12], "Comments": []} | annotation[
            kind
        ]

    corpus = load(save(tmp_path / name, [exported(*each) for each in enumerate(CLASSES)]))
    assert found(corpus) == [(c, [] if kind == "classes" else ["It was bad."]) for c in CLASSES]


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["a", " ", "😡", "\r\n", "e\u0301", "👨\u200d👩"]), max_size=8),
    st.sampled_from(["characters", "utf-16", "graphemes"]),
)
def test_a_span_is_found_in_any_count(tmp_path_factory, before, count):
    text = "".join(before)
    lengths = {"characters": len(text), "utf-16": len(text.encode("utf-16-le")) // 2}
    start = lengths.get(count, len(before))
    quoted = {"start": start, "end": start + 3, "text": "XYZ", "labels": ["c"]}
    for marks, options in ([start, start + 3, "c"], Options(offsets=count)), (quoted, Options()):
        path = tmp_path_factory.getbasetemp() / "count.jsonl"
        [record] = read(save(path, [{"text": f"{text}XYZ and on", "label": [marks]}]), options)
        assert [record.text[a:b] for a, b, _ in record.marks] == ["XYZ"]


def test_offsets_that_fit_two_counts_need_a_choice(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"text": "😡😡😡 ok no ok", "label": [[7, 9, "a"]]}])
    with pytest.raises(InputError, match="--offsets"):
        read(path, Options())
    assert [r.marks for r in read(path, Options(offsets="utf-16"))] == [[(4, 6, "a")]]


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("queries", [["Is it so?", "Is it so?"], ["Is it so?", "Is it not?"]])
def test_an_eraser_folder(tmp_path, listed, queries):
    texts = {f"d{n}": f"number\u00a0{n} .\nit is fine ." for n in range(20)}
    if listed:
        save(tmp_path / "docs.jsonl", [{"docid": k, "document": v} for k, v in texts.items()])
    else:
        (tmp_path / "docs").mkdir()
        for name, text in texts.items():
            (tmp_path / "docs" / name).write_text(text, encoding="utf-8")
    rows = [
        {
            "annotation_id": f"{name}:{label}",
            "classification": label,
            "query": query,
            "evidences": [[{"docid": name, "start_token": 4, "end_token": 5}]],
        }
        for name in texts
        for label, query in zip("AB", queries, strict=True)
    ]
    for split, part in {"train": rows[:29], "val": rows[29:34], "test": rows[34:]}.items():
        save(tmp_path / f"{split}.jsonl", part)
    corpus = load(tmp_path)
    assert {marks[0] for _, marks in found(corpus)} == {"fine"}
    by_id = {document.id: document for document in corpus.documents}
    assert [by_id[id].split for id in ("d14:B", "d15:A", "d17:A")] == ["train", "tune", "test"]
    assert by_id["d0:B"].query == ("Is it not?" if len(set(queries)) > 1 else None)
