"""Machine-annotated rationales, as doccano and Label Studio import them for people to correct."""

from typing import Any

from ..types import Explanation


def doccano_row(explanation: Explanation) -> dict[str, Any]:
    """For an "intent detection and slot filling" project, which has both a class and spans."""
    text, prediction = explanation.document.text, explanation.prediction

    def in_utf_16(offset: int) -> int:
        return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2

    return _data(explanation) | {
        "cats": [] if prediction is None else [prediction],
        "entities": [[*map(in_utf_16, span), prediction] for span in explanation.spans()],
    }


def label_studio_task(explanation: Explanation) -> dict[str, Any]:
    """For a Text named "text", with Choices named "label" and Labels named "rationale"."""
    text, prediction = explanation.document.text, explanation.prediction
    task: dict[str, Any] = {"data": _data(explanation)}
    if prediction is None:
        return task | {"predictions": []}
    values: list[tuple[str, str, dict[str, Any]]] = [("label", "choices", {})]
    values += [
        ("rationale", "labels", {"start": start, "end": end, "text": text[start:end]})
        for start, end in explanation.spans()
    ]
    result = [
        {
            "id": f"r{number}",
            "from_name": name,
            "to_name": "text",
            "type": kind,
            "value": value | {kind: [prediction]},
        }
        for number, (name, kind, value) in enumerate(values)
    ]
    made_by = {"model_version": explanation.system, "score": round(explanation.probability, 6)}
    return task | {"predictions": [made_by | {"result": result}]}


def _data(explanation: Explanation) -> dict[str, Any]:
    document = explanation.document
    data = {"id": document.id, "text": document.text}
    return data | {"query": document.query} if document.query else data
