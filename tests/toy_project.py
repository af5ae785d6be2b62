"""Three toy notebooks over a private copy of the package."""

import os
import shutil
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.folders import NOTEBOOKS, PACKAGE

DEFINITIONS = """\
from dataclasses import dataclass
from lib.model import Model

@dataclass(kw_only=True, eq=False)
class Toy(Model):
    def answer(self):
        return 42

def other():
    return 1
"""
CELLS = {
    "01_first": "run.save.lines('reading', [{'summary': 'Read it.', 'traits': []}])\n"
    "run.save.lines('number', [{'value': value % 10, 'data': run.watch('data.txt').read_text()}])\n"
    "run.save.models([Toy(name='Toy', classes=[])])",
    "02_second": "from lib import helper\nfrom lib.lessons.first import other\n"
    "print(run.file('number.jsonl').read_text())",
    "03_third": "import os, time\nassert value != 13, 'unlucky'\nwhile os.path.exists('hold'):\n"
    "    run.save.lines('half', [{}])\n    time.sleep(0.1)\n"
    "with run.save.figure('dot', 'A dot.') as axes:\n    axes.plot([value])",
}


class Project:
    def __init__(self, folder):
        self.folder, self.run = folder, folder / "reports/toy"
        shutil.copytree(PACKAGE, folder / "lib")
        shutil.copytree(NOTEBOOKS, folder / "notebooks", ignore=shutil.ignore_patterns("*.ipynb"))
        for name in "pyproject.toml", "lib/helper.py", "lib/studies/sample.toml", "data.txt":
            (folder / name).write_text("")
        for name, source in CELLS.items():
            opening = f"from lib.run.notebook import open_run\nrun = open_run({name!r}, globals())"
            cells = [
                new_markdown_cell(f"# {name}"),
                new_code_cell("value = 1", metadata={"tags": ["parameters"]}),
                new_code_cell(DEFINITIONS, metadata={"tags": ["definition"]}),
                new_code_cell(opening),
                new_code_cell(source),
            ]
            nbformat.write(new_notebook(cells=cells), folder / "notebooks" / f"{name}.ipynb")

    def edit(self, notebook, old, new):
        path = self.folder / "notebooks" / f"{notebook}.ipynb"
        path.write_text(path.read_text().replace(old, new))

    def python(self, program, *arguments):
        pipes = {"stderr": subprocess.STDOUT, "stdout": subprocess.PIPE, "text": True}
        command, environment = (
            [sys.executable, "-c", program, *arguments],
            os.environ | {"PYTHONPATH": ""},
        )
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, start_new_session=True, **pipes
        )

    def start(self, **values):
        settings = "".join(
            f"[notebooks.{name}]\nvalue = {value}\n" for name, value in values.items()
        )
        (self.folder / "toy.toml").write_text(f'corpus = "sample"\n{settings}')
        program = "import logging; logging.basicConfig(); from lib.cli import main; main()"
        return self.python(program, "report", "toy.toml")

    def ran(self, **values):
        process = self.start(**values)
        self.log = process.communicate()[0]
        assert process.returncode == 0 and "zmq" not in self.log, self.log  # nothing was left open
        return [name[3:] for name in CELLS if f"{name} (" in self.log]
