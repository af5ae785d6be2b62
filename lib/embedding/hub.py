"""Find a pretrained model by name or folder, and say exactly which revision it is."""

import json
import re
from contextlib import nullcontext
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from huggingface_hub import errors, get_cached_repo_tree, snapshot_download, try_to_load_from_cache
from huggingface_hub.utils import disable_progress_bars

from ..errors import InputError


@cache
def _hub_folder(repository: str, revision: str | None) -> Path:
    """Given a commit, the hub's library asks the network only for what it cannot vouch for."""
    seen = try_to_load_from_cache(repository, "config.json", revision=revision)
    commit = Path(seen).parent.name if isinstance(seen, str) else revision
    for weights in "model*.safetensors", "pytorch_model*.bin":
        with disable_progress_bars() if isinstance(seen, str) else nullcontext():
            folder = Path(
                snapshot_download(
                    repository,
                    revision=commit,
                    allow_patterns=["*.json", "*.txt", "*.model", weights, f"*/{weights}"],
                    ignore_patterns=["onnx/*", "openvino/*"],  # the same weights in other formats
                )
            )
        if any(folder.rglob(weights)):
            break
    if not (folder / "modules.json").exists():
        try:
            get_cached_repo_tree(repository, revision=folder.name)
        except errors.CachedRepoTreeNotFoundError as error:
            raise OSError("the copy on this machine may lack its pooling files") from error
    return folder


def model_folder(name: str, revision: str | None = None) -> Path:
    """The model's files. A folder must still be as it was at `revision`."""
    if Path(name).is_absolute() or Path(name).is_dir():
        if not Path(name).is_dir():
            raise InputError(f"The encoder's folder {name} is gone.")
        if revision and revision != revision_of(name):
            raise InputError(
                f"The encoder in {name} has changed since this run was made. "
                "Put the old files back, or build the run again."
            )
        return Path(name).resolve()
    try:
        return _hub_folder(name if "/" in name else f"sentence-transformers/{name}", revision)
    except Exception as error:  # the hub's client raises many unrelated types
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"The encoder {name!r} is not a folder and could not be fetched from Hugging Face: "
            f"{reason}"
        ) from error


def revision_of(name: str) -> str:
    """The commit of a hub model, or a digest of a local one."""
    folder = model_folder(name)
    if not Path(name).is_dir():
        return folder.name
    digest = sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def configuration(folder: Path, name: str) -> Any:
    """One of a model's JSON files, or nothing if it has no such file."""
    path = folder / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def prompt_of(name: str) -> str:
    """What the model expects before every text: its default prompt or, for E5, "query: "."""
    settings = configuration(model_folder(name), "config_sentence_transformers")
    if default := settings.get("default_prompt_name"):
        return settings["prompts"][default]
    return "query: " if re.search(r"\be5\b", Path(name).name) else ""
