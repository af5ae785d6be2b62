"""Label Studio's full JSON, brought into the flat form of its other exports."""

from typing import Any

_CLASS_KEYS = {"choices", "rating", "taxonomy"}


def is_task(item: Any) -> bool:
    if not (isinstance(item, dict) and isinstance(item.get("data"), dict)):
        return False
    return bool(item.keys() & {"annotations", "completions", "predictions"})


def annotation_rows(task: dict[str, Any]) -> list[tuple[dict[str, Any], str | None]]:
    """An object for each annotation, with a key for each control; or one, and why it has none."""
    shared = {"id": task["data"].get("id", task.get("id")), "data": task["data"]}
    every = task.get("annotations") or task.get("completions") or []
    done = [each for each in every if not (each.get("was_cancelled") or each.get("skipped"))]
    if not done:
        skipped = every or task.get("cancelled_annotations")
        return [(shared, "the task was skipped" if skipped else "the task has no annotation")]
    return [(_controls(annotation["result"]) | shared, None) for annotation in done]


def _controls(results: list[dict[str, Any]]) -> dict[str, list[Any]]:
    controls: dict[str, list[Any]] = {}
    for result in results:
        value = result.get("value", {})
        kinds = value.keys() & ({"labels"} if "start" in value else _CLASS_KEYS)
        for kind in kinds:
            name = result.get("from_name", kind).replace(".", " ")
            controls.setdefault(name, []).append(value)
    return controls
