"""The runner, on three toy notebooks and a private copy of the package."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.errors import InputError
from lib.folders import PACKAGE
from lib.report.mathml import to_mathml
from lib.report.runner import build_report
from lib.settings import load_study

CELLS = {
    "01_first": "run.save_lines('number', [{'value': value % 10, "
    "'data': run.watch('data.txt').read_text()}])",
    "02_second": "from lib import helper\nprint(run.file('number.jsonl').read_text())",
    "03_third": "import os, time\nassert value != 13, 'unlucky'\nwhile os.path.exists('hold'):\n"
    "    run.save_lines('half', [{}])\n    time.sleep(0.1)",
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(PACKAGE, folder / "lib")
        (folder / "notebooks").mkdir()
        for name in "pyproject.toml", "lib/helper.py", "lib/studies/sample.toml", "data.txt":
            (folder / name).write_text("")
        for name, source in CELLS.items():
            opening = f"from lib.notebook import open_run\nrun = open_run({name!r})"
            cells = [
                new_markdown_cell(f"# {name}"),
                new_code_cell("value = 1", metadata={"tags": ["parameters"]}),
            ]
            notebook = new_notebook(cells=[*cells, new_code_cell(opening), new_code_cell(source)])
            nbformat.write(notebook, folder / "notebooks" / f"{name}.ipynb")

    def start(self, **values):
        settings = "".join(
            f"[notebooks.{name}]\nvalue = {value}\n" for name, value in values.items()
        )
        (self.folder / "toy.toml").write_text(f'corpus = "sample"\n{settings}')
        program = "import logging; logging.basicConfig(); from lib.cli import main; main()"
        command = [sys.executable, "-c", program, "report", "toy.toml"]
        pipes = {"stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True}
        return subprocess.Popen(command, cwd=self.folder, start_new_session=True, **pipes)

    def ran(self, **values):
        process = self.start(**values)
        log = process.communicate()[1]
        assert process.returncode == 0 and "zmq" not in log, log  # no connection was left open
        return [name[3:] for name in CELLS if f"{name} (" in log]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    assert project.ran() == ["first", "second", "third"]
    return project


def test_exactly_what_depends_on_a_change_runs_again(project):
    assert project.ran() == []
    (project.folder / "lib/selection.py").write_text("# no notebook uses this")
    assert project.ran(first=11) == ["first"]  # its output stays the same
    (project.folder / "lib/helper.py").write_text("CHANGED = True")
    assert project.ran(first=11) == ["second"]
    (project.folder / "data.txt").write_text("new")
    assert project.ran(first=11) == ["first", "second"]
    (project.folder / "reports/toy/steps/01_first/number.jsonl").write_text("damaged")
    assert project.ran(first=11) == ["first"]


def test_a_failing_cell_is_named(project):
    process = project.start(first=11, third=13)
    log = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in log
    assert "03_third.ipynb failed in cell 4" in log and "AssertionError: unlucky" in log


def test_a_killed_run_resumes_and_trusts_nothing_half_written(project):
    steps, settings = project.folder / "reports/toy/steps", {"first": 2, "third": 2}
    (project.folder / "hold").touch()
    process, deadline = project.start(**settings), time.monotonic() + 120
    while not list(steps.glob("*/half.jsonl")) and time.monotonic() < deadline:
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    time.sleep(1.5)  # the kernel notices that its parent is gone
    (project.folder / "hold").unlink()
    assert project.ran(**settings) == ["third"]
    assert not list(steps.glob("*/half.jsonl"))
    assert json.loads((steps / "01_first/number.jsonl").read_text())["value"] == 2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("seed = [1]", "'seed' is not a setting. Did you mean 'seeds'"),
        ("[notebooks.bagnet]\nbin_size = 0.1", "Did you mean 'bagnets'"),
        ("[notebooks.bagnets]\nbinsize = 0.1", "Did you mean 'bin_size'"),
        ("[notebooks.bagnets]\nbin_size = 'wide'", "should be like 0.2"),
    ],
)
def test_a_misspelt_setting_stops_the_run_before_it_starts(tmp_path, setting, message):
    (tmp_path / "study.toml").write_text(f'corpus = "sample"\n{setting}')
    with pytest.raises(InputError, match=message):
        build_report(load_study(str(tmp_path / "study.toml")), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_that_is_not_a_run_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not the folder of a run"):
        build_report(load_study("sample"), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_formula_that_would_be_garbled_is_refused():
    with pytest.raises(InputError, match="cannot be rendered"):
        to_mathml(r"\nosuchmacro{x}", "inline")


def test_help_and_import_load_no_heavy_package():
    code = "import sys, lib, lib.cli; print({'torch', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_bar_within_a_bar_is_relayed_as_text(tmp_path, monkeypatch):
    from lib.progress import PROGRESS_FILE, progress

    monkeypatch.setenv(PROGRESS_FILE, str(tmp_path / "status"))
    with progress("Training", 5, "steps"), progress("Encoding", 9, "tokens") as inner:
        inner.refresh()
        assert (tmp_path / "status").read_text().startswith("Encoding")
