"""Nothing of the user's is replaced, and none of their text reaches git."""

import json
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest

from lib import InputError, load_run
from lib.folders import CHECKOUT
from lib.run import layout, privacy
from lib.run.placement import claim_survey, identity, place
from lib.run.results import write_results
from lib.run.study import load_study


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reported(source, text=None, out=None, replace=False):
    """Where a report would go. It leaves a run there without any step."""
    if text:
        Path(source).parent.mkdir(exist_ok=True)
        Path(source).write_text(text)
    study, folder = place(load_study(source), out, replace)
    facts = {"corpus": identity(study.corpus), "home": str(folder.resolve())}
    layout.begin(folder, {"study": study.model_dump(), **facts})
    claim_survey(Path(study.survey), facts["corpus"])
    layout.complete(folder)
    return folder.as_posix(), Path(study.survey).name


def test_a_run_and_its_survey_belong_to_one_corpus():
    assert reported("teamA/data.csv", "a") == ("reports/data", "data")
    assert reported("teamB/data.csv", "b") == ("reports/teamB-data", "teamB-data")
    assert reported("teamA/data.csv", "edited") == ("reports/data", "data")
    with pytest.raises(InputError, match="belongs to another corpus"):
        reported("teamB/data.csv", out=Path("reports/data"))
    assert reported("teamB/data.csv", out=Path("reports/data"), replace=True)[1] == "teamB-data"


def test_a_study_named_like_a_built_in_one_has_its_own_folder():
    assert reported("sample.toml", "corpus = 'sample'")[0] == "reports/sample-own"


def test_a_moved_run_does_not_write_to_its_old_survey(tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    reported("sample")
    shutil.copytree(tmp_path / "old/reports", tmp_path / "new/reports")
    monkeypatch.chdir(tmp_path / "new")
    assert load_run("reports/sample").survey_folder == tmp_path / "new/surveys/sample"


def test_a_folder_with_other_files_is_left_alone():
    reported("sample")
    Path("README.md").write_text("mine")
    with pytest.raises(InputError, match="not the folder of a run"):
        reported("sample", out=Path("reports"))
    with pytest.raises(InputError, match="not results"):
        write_results([Path("reports/sample")], Path())
    assert Path("README.md").read_text() == "mine"


def test_git_sees_neither_documents_nor_a_notebooks_outputs(tmp_path, monkeypatch):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], text=True)

    for name in ".gitignore", ".gitattributes":
        shutil.copy(CHECKOUT / name, tmp_path)
    notebook = nbformat.read(CHECKOUT / "notebooks/01_data.ipynb", 4)
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="CONFIDENTIAL")]
    files = {"notebooks/01_data.ipynb": json.dumps(notebook)}
    files |= dict.fromkeys(
        ["cases.txt", "corpus/a/1.txt", "notebooks/my.csv", "data/x.json"], "CONFIDENTIAL"
    )
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(text)
    git("init", "--quiet")
    monkeypatch.setattr(privacy, "CHECKOUT", tmp_path)
    privacy.hide_outputs_from_git()
    git("add", "--all")
    staged = git("diff", "--cached")
    assert "01_data.ipynb" in staged and "CONFIDENTIAL" not in staged


@pytest.mark.parametrize(
    ("python", "message"),
    [
        ("exit 1", "needs Python 3.11"),
        ('[ "$1" = -c ] || { mkdir .venv; exit 1; }', "python3-venv"),
    ],
)
def test_a_failed_first_make_says_why_and_leaves_nothing_broken(
    tmp_path, monkeypatch, python, message
):
    monkeypatch.delenv("CONDA_DEFAULT_ENV", raising=False)
    for name in "Makefile", "pyproject.toml", "constraints.txt":
        shutil.copy(CHECKOUT / name, tmp_path)
    Path("python").write_text(f"#!/bin/sh\n{python}\n")
    Path("python").chmod(0o755)
    done = subprocess.run(["make", "report", "PYTHON=./python"], capture_output=True, text=True)
    assert done.returncode and message in done.stderr and not Path(".venv").exists()
