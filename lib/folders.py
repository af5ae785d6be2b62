"""Where things are kept, and how files are written so that a kill leaves none half done."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "pyproject.toml").exists() else None
NOTEBOOKS = CHECKOUT / "notebooks" if CHECKOUT else PACKAGE / "notebooks"  # a wheel carries them

resources_used: set[Path] = set()


def resource(name: str) -> Path:
    """A file that ships with the package. A notebook that used it reruns when it changes."""
    resources_used.add(PACKAGE / name)
    return PACKAGE / name


def cache_folder() -> Path:
    return Path(os.environ.get("RATIONALES_CACHE") or user_cache_path("machine-rationales"))


def data_folder() -> Path:
    default = CHECKOUT / "data" if CHECKOUT else cache_folder() / "data"
    return Path(os.environ.get("RATIONALES_DATA") or default).resolve()


def write_text(path: Path, text: str) -> None:
    """Write aside, then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.partial")
    aside.write_text(text, encoding="utf-8")
    aside.replace(path)


def make_private(folder: Path) -> None:
    """Create a folder that git ignores wherever it lies, because it quotes documents."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")


def from_checkout(path: str | Path) -> Path:
    """A notebook runs in `notebooks`, but the manual's paths start at the top of the checkout."""
    in_notebooks = CHECKOUT and Path.cwd() == NOTEBOOKS and not Path(path).exists()
    return CHECKOUT / path if CHECKOUT and in_notebooks else Path(path)
