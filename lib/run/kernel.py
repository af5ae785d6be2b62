"""Execute notebooks with papermill, all in one kernel so that torch is imported only once."""

import logging
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from tqdm import tqdm

from ..errors import InputError
from ..folders import PACKAGE
from .layout import EXECUTED
from .notebooks import Notebook

# Forget the previous notebook, and our own modules too, so that what this one imports can be seen.
_PROLOGUE = """\
get_ipython().run_line_magic("reset", "-f")
import gc, os, sys
for _name in [name for name in sys.modules if name.partition(".")[0] == {package!r}]:
    del sys.modules[_name]
gc.collect()
os.environ.update({environment!r})
if sys.path[0] != {parent!r}:
    sys.path.insert(0, {parent!r})
del gc, os, sys
"""


class NotebookFailed(InputError):
    pass


class _Manager(KernelManager):
    """Papermill opens a client for each notebook, and leaves it open if the kernel is ours."""

    opened: Any = None

    def client(self, **options: Any) -> Any:
        self.opened = super().client(**options)
        return self.opened

    def close_client(self) -> None:
        if self.opened is not None:
            self.opened.stop_channels()
            self.opened = None


class Kernel:
    """A kernel of the running Python, whatever kernels are installed on the machine."""

    def __init__(self, scratch: Path) -> None:
        self.progress = scratch / "progress"
        self.manager = _Manager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=str(scratch / "kernel.json"),
            **({} if sys.platform == "win32" else {"transport": "ipc", "ip": str(scratch / "k")}),
        )

    def execute(self, notebook: Notebook, run: Path, output: Path) -> None:
        """Leave the executed notebook and its record in `output`."""
        environment = {
            "RATIONALES_RUN": str(run),
            "RATIONALES_OUTPUT": str(output),
            "RATIONALES_PROGRESS": str(self.progress),
        }
        prologue = _PROLOGUE.format(
            package=PACKAGE.name, parent=str(PACKAGE.parent), environment=environment
        )
        source = nbformat.read(notebook.path, as_version=4)
        first, last = (
            nbformat.v4.new_code_cell(code, metadata={"tags": ["remove-cell"]})
            for code in (prologue, "run.finish()")
        )
        source.cells = [first, *source.cells, last]
        if not self.manager.has_kernel:
            self.manager.start_kernel(extra_arguments=["--HistoryManager.enabled=False"])
        try:
            with _relaying(self.progress):
                executed = papermill.execute_notebook(
                    source,
                    str(output / EXECUTED),
                    notebook.parameters,
                    kernel_name="python3",
                    language="python",
                    km=self.manager,
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    autosave_cell_every=0,
                )
        except papermill.PapermillExecutionError as error:
            if error.ename == "LeftOut":
                (output / EXECUTED).unlink()
                return
            if error.ename in ("InputError", "CorpusUnavailable"):
                raise NotebookFailed(f"{notebook.path.name}: {error.evalue}") from error
            raise NotebookFailed(_describe(notebook, error, source, output)) from error
        except RuntimeError as error:
            raise NotebookFailed(
                f"{notebook.path.name} stopped: {error}. The machine may have run out of memory."
            ) from error
        finally:
            self.manager.close_client()
        executed.cells = executed.cells[1:-1]
        nbformat.write(executed, output / EXECUTED)


@contextmanager
def kernel() -> Iterator[Kernel]:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:
        running = Kernel(Path(scratch))
        try:
            yield running
        finally:
            if running.manager.has_kernel:
                running.manager.shutdown_kernel(now=True)


def _describe(
    notebook: Notebook,
    error: papermill.PapermillExecutionError,
    source: nbformat.NotebookNode,
    output: Path,
) -> str:
    sources = [cell.source for cell in source.cells]  # the prologue is 0, so cells count from 1
    number = sources.index(error.source) if error.source in sources else error.cell_index
    code = re.sub(r"(?m)^", "    ", "\n".join(error.source.splitlines()[:6]))
    return (
        f"{notebook.path.name} failed in cell {number}:\n{code}\n{error.ename}: {error.evalue}\n"
        f"The whole traceback is in {output / EXECUTED}"
    )


@contextmanager
def _relaying(progress: Path) -> Iterator[None]:
    """Show the kernel's progress: on one line in a terminal, every half minute in a log."""
    stop, terminal = threading.Event(), sys.stderr.isatty()

    def relay() -> None:
        with tqdm(bar_format="     {elapsed} {desc}", leave=False, disable=not terminal) as status:
            while not stop.wait(0.5 if terminal else 30):
                line = progress.read_text(encoding="utf-8", errors="ignore")
                status.set_description_str(line)
                if line and not terminal:
                    print(f"     {line}", file=sys.stderr, flush=True)

    progress.write_text("")
    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
