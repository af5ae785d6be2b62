"""The notebooks' definitions, as modules: `from lib.lessons.bagnets import BagNets`.

A module is named after its notebook, without the number. It holds what the cells tagged
`definition` define. Importing a name runs only the statements that the name needs.
"""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..errors import InputError
from .source import definitions_of, notebook_paths

imported: set[str] = set()  # as "bagnets:BagNets"; a notebook reruns when one of these changes


class _Lessons(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, lesson = name.rpartition(".")
        return (
            ModuleSpec(name, self) if package == __name__ and lesson in notebook_paths() else None
        )

    def exec_module(self, module: ModuleType) -> None:
        lesson = module.__name__.rpartition(".")[2]
        definitions, namespace = definitions_of(lesson), vars(module)

        def define(name: str) -> Any:
            if name not in definitions.statements:
                raise AttributeError(f"No definition cell of {definitions.file} defines {name}.")
            if missing := definitions.missing(name):
                raise InputError(definitions.complaint(name, missing))
            for needed in definitions.closure(name):
                if needed not in namespace:
                    exec(definitions.compiled(needed), namespace)
                    imported.add(f"{lesson}:{needed}")
            return namespace[name]

        namespace["__getattr__"] = define


# The runner imports this package anew for each notebook.
sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__module__ != __name__]
sys.meta_path.append(_Lessons())
