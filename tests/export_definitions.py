"""Write the notebooks' definitions out as modules, for mypy. `make lint` does this."""

import shutil
import sys
from pathlib import Path

from lib.lessons.source import definitions_of, notebook_paths

folder = Path(sys.argv[1])
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir(parents=True)
(folder / "__init__.py").touch()
for lesson in notebook_paths():
    source = definitions_of(lesson).source.replace("from lib.lessons.", f"from {folder.name}.")
    (folder / f"{lesson}.py").write_text(source, encoding="utf-8")
