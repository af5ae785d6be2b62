"""Find a pretrained model by name or folder, and say exactly which revision it is."""

from hashlib import file_digest, sha256
from pathlib import Path

from huggingface_hub import errors, list_repo_files, snapshot_download

from ..errors import InputError


def model_folder(name: str, revision: str | None = None) -> Path:
    """The model's files. The network is used only if they are not on this machine yet."""
    if Path(name).is_dir():
        return Path(name).resolve()
    repository = name if "/" in name else f"sentence-transformers/{name}"
    try:
        return _local_copy(repository, revision) or _download(repository, revision)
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


def _local_copy(repository: str, revision: str | None) -> Path | None:
    try:
        return Path(_snapshot(repository, revision, "model*.safetensors", local=True))
    except (errors.LocalEntryNotFoundError, FileNotFoundError):
        return None


def _download(repository: str, revision: str | None) -> Path:
    files = list_repo_files(repository, revision=revision)
    safe = any(file.startswith("model") and file.endswith(".safetensors") for file in files)
    return Path(_snapshot(repository, revision, "model*.safetensors" if safe else "*.bin", False))


def _snapshot(repository: str, revision: str | None, weights: str, local: bool) -> str:
    folder = snapshot_download(
        repository,
        revision=revision,
        allow_patterns=["*.json", "*.txt", "*.model", weights, f"*/{weights}"],
        ignore_patterns=["onnx/*", "openvino/*"],  # the same weights in other formats
        local_files_only=local,
    )
    if local and not any(Path(folder).rglob(weights)):  # an interrupted download
        raise FileNotFoundError(folder)
    return folder
