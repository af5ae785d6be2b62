"""Find a public corpus on disk or download it once. It is trusted only if its content checks."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from ..errors import CorpusUnavailable, InputError
from ..folders import data_folder

Content = TypeVar("Content")
_BAD_ARCHIVE = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, zlib.error)
_DAMAGE = (*_BAD_ARCHIVE, ValueError, LookupError, InputError)


@dataclass(frozen=True)
class Download:
    file: str  # within the data folder
    addresses: Sequence[str]

    @property
    def path(self) -> Path:
        return data_folder() / self.file

    def get(self, read: Callable[[Path], Content]) -> Content:
        """What `read` makes of the file. `read` raises ValueError if the content is wrong."""
        if self.path.exists():
            try:
                return read(self.path)
            except _DAMAGE as error:
                raise self._unavailable([f"the copy on disk is damaged: {error}"]) from error
        reasons = []
        aside = self.path.with_name(f".{self.path.name}.partial")
        for address in self.addresses:
            try:
                _fetch(address, aside)
                content = read(aside)
                aside.replace(self.path)
                return content
            except _DAMAGE as error:
                reasons.append(f"{address}: {type(error).__name__}: {str(error)[:160]}")
            finally:  # a failure leaves nothing behind, so the next call tries again
                if aside.exists():
                    aside.unlink()
        raise self._unavailable(reasons)

    def _unavailable(self, reasons: list[str]) -> CorpusUnavailable:
        return CorpusUnavailable(
            f"Could not get {self.file}:\n"
            + "".join(f"  {reason}\n" for reason in reasons)
            + f"Download it from {self.addresses[0]}\nand save it as {self.path}\n"
            "(or set RATIONALES_DATA to a folder that holds it)."
        )


def check_content(texts: Sequence[str], expected: str) -> None:
    """Compare the texts, less all white space, with a known SHA-256. Repacking cannot change it."""
    if sha256("".join("".join(texts).split()).encode()).hexdigest() != expected:
        raise ValueError("its content is not that of the published corpus")


def files_in(path: Path, within: str = "") -> dict[str, str]:
    """The text of each file of a tar archive whose path holds `within`, by its bare name."""
    with tarfile.open(path) as archive:
        return {
            Path(member.name).name: content.read().decode(errors="replace")
            for member in archive
            if within in member.name
            and not Path(member.name).name.startswith(".")
            and (content := archive.extractfile(member))
        }


def _fetch(address: str, path: Path) -> None:
    import pooch

    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.HTTPDownloader(progressbar=True, timeout=30)(address, str(path), None)
