"""What reruns, and what a rerun leaves alone."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from toy_project import Project

from lib import load_run
from lib.errors import InputError
from lib.run.mathml import to_mathml
from lib.run.runner import build_report
from lib.run.study import load_study


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    assert project.ran(first=11) == ["first", "second", "third"]
    assert "[notebooks.first] overrides it: value = 11 (not 1)" in project.log
    return project


def test_exactly_what_depends_on_a_change_runs_again(project):
    (project.run / "figures/mine.txt").write_text("mine")
    shutil.copy(*(project.folder / "notebooks" / f"01_first{end}.ipynb" for end in ("", "-Copy1")))
    (project.folder / "lib/text_classifier.py").write_text("UNUSED = True")
    project.edit("02_second", "# 02_second", "# Other prose")
    assert project.ran(first=11) == [] and "01_first-Copy1.ipynb is left out" in project.log
    assert "Other prose" in (project.run / "02_second.html").read_text()
    (project.folder / "lib/helper.py").write_text("CHANGED = True")
    assert project.ran(first=21) == ["first", "second"]
    (project.run / "steps/01_first/number.jsonl").write_text("damaged")
    assert project.ran(first=11) == ["first"]  # and its output is as it was
    (project.folder / "data.txt").write_text("new")
    assert project.ran(first=11) == ["first", "second"]
    assert (project.run / "figures/mine.txt").read_text() == "mine"


def test_a_stored_model_is_never_run_by_an_edited_definition(project):
    def answer():
        program = "from lib import load_run; print(load_run('reports/toy').model('Toy').answer())"
        return project.python(program).communicate()[0]

    project.edit("01_first", "return 42", "return 42  # a comment")
    assert answer() == "42\n"
    project.edit("01_first", "return 42", "return 43")
    assert "Toy was trained before Toy was edited in 01_first.ipynb" in answer()
    assert project.ran(first=11) == ["first"] and answer() == "43\n"  # the second uses only other()


def test_a_failing_cell_is_named(project):
    process = project.start(first=11, third=13)
    log = process.communicate()[0]
    assert process.returncode == 1 and "Traceback" not in log
    assert "03_third.ipynb failed in cell 5" in log and "AssertionError: unlucky" in log


def test_a_killed_run_resumes_and_trusts_nothing_half_written(project):
    steps, settings = project.run / "steps", {"first": 2, "third": 2}
    (project.folder / "hold").touch()
    process, deadline = project.start(**settings), time.monotonic() + 120
    while not list(project.run.rglob("half.jsonl")) and time.monotonic() < deadline:
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    time.sleep(1.5)  # the kernel notices that its parent is gone
    (project.folder / "hold").unlink()
    last_good = load_run(project.run)
    assert last_good.setting("notebooks") == {"first": {"value": 11}}
    assert json.loads(last_good.file("number.jsonl").read_text())["value"] == 1
    assert project.ran(**settings) == ["third"]
    assert not list(project.run.rglob("half.jsonl"))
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
