"""Keep the documents that a notebook shows out of git, when it is saved with its outputs."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..folders import CHECKOUT


def hide_outputs_from_git() -> None:
    """Set up the filter that `.gitattributes` names. The saved file keeps its outputs."""
    if CHECKOUT and (CHECKOUT / ".git").exists() and shutil.which("git"):
        strip = f"{shlex.quote(Path(sys.executable).as_posix())} -m nbstripout --keep-id"
        subprocess.run(["git", "config", "filter.without-outputs.clean", strip], cwd=CHECKOUT)
