"""Makes each side import the library under test from its own checkout.

An editable install or PYTHONPATH points at the head's tree. Left alone, the base would import from there too,
and the head would be compared with itself.
"""

import functools
import importlib.util
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, SourceFileLoader
from typing import Any

from ._errors import PACKAGE_FOLDER, ProviderError
from ._imports import find_after

RUNTIME_FOLDER = os.path.dirname(os.path.dirname(os.path.realpath(PACKAGE_FOLDER)))
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_real_folder = functools.cache(os.path.realpath)


def real_path(file: str) -> str:
    if os.path.islink(file):
        return os.path.realpath(file)
    folder, name = os.path.split(file)
    return os.path.normpath(os.path.join(_real_folder(folder), name))


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class Tree:
    """A checkout's own code: not what is merely installed or cached inside it."""

    def __init__(self, top: str, other_top: str | None = None) -> None:
        self.top = os.path.realpath(top)
        installed = [entry for entry in sys.path if self._holds_packages(os.path.realpath(entry))]
        foreign = [RUNTIME_FOLDER, sys.prefix, sys.base_prefix, other_top or "/", *installed]
        self._foreign = [
            f for f in map(os.path.realpath, foreign) if f != self.top and is_inside(f, self.top)
        ]

    def _holds_packages(self, folder: str) -> bool:
        inside = is_inside(folder, self.top) and os.path.isdir(folder)
        return inside and any(name.endswith(".dist-info") for name in os.listdir(folder))

    def place_of(self, file: str) -> str | None:
        """The path from the top; None for a file that is not the checkout's."""
        path = real_path(file)
        if not is_inside(path, self.top) or any(is_inside(path, folder) for folder in self._foreign):
            return None
        place = os.path.relpath(path, self.top)
        return None if (_INSTALL_FOLDERS | {".opgate"}) & set(place.split("/")) else place


class BaseFinder:
    """Sends every import that would end in the head's tree to the same place in the base's."""

    def __init__(self, base: Tree, head: Tree) -> None:
        self._base, self._head = base, head
        self._copies = _installed_copies(head)
        self._refusal: ProviderError | None = None

    def with_counterparts(self, folders: Iterable[str]) -> list[str]:
        """The head's folders stay, so that a module which the base lacks is refused and not just missing."""
        return [
            path for folder in folders for path in (self._counterpart(folder), folder) if path is not None
        ]

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = find_after(self, name, path)
        if spec is None:
            return None
        folders = spec.submodule_search_locations
        if not spec.has_location or spec.origin is None:
            if folders and any(map(self._counterpart, folders)):
                spec.submodule_search_locations = self.with_counterparts(folders)
            return spec
        if spec.origin in self._copies:
            raise self._refuse(f"{spec.origin} is a copy that pip installed from there", "`pip install -e`")
        origin = self._counterpart(spec.origin)
        if origin is None:
            return spec
        if not os.path.isfile(origin):
            built = origin.endswith(tuple(EXTENSION_SUFFIXES))
            remedy = "a `build` command that builds it in place" if built else "`python_path`"
            raise self._refuse(f"'{name}' is {spec.origin}, and the base has no {origin}", remedy)
        moved = None if folders is None else [self._counterpart(folder) or folder for folder in folders]
        return importlib.util.spec_from_file_location(name, origin, submodule_search_locations=moved)

    def check(self, files: Iterable[str]) -> None:
        """Catches code that came in some other way, and a refusal that the provider swallowed."""
        for file in files:
            if self._head.place_of(file) is not None:
                raise self._refuse(f"it has loaded {file}", "paths relative to the provider's own file")
        if self._refusal:
            raise self._refusal

    def _counterpart(self, path: str) -> str | None:
        place = self._head.place_of(path)
        return None if place is None else os.path.normpath(os.path.join(self._base.top, place))

    def _refuse(self, cause: str, remedy: str) -> ProviderError:
        self._refusal = ProviderError(
            f"the base would load code from the head's tree: {cause}. Give the base its own, with {remedy}."
        )
        return self._refusal


def _installed_copies(head: Tree) -> set[str]:
    """The files that a plain `pip install` copied out of the head's tree."""
    import glob
    import json
    from urllib.parse import unquote, urlparse

    copies: set[str] = set()
    for folder in sys.path:
        for note in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
            with open(note, encoding="utf-8") as file:
                origin = json.load(file)
            is_copy = "dir_info" in origin and not origin["dir_info"].get("editable")
            record = os.path.join(os.path.dirname(note), "RECORD")
            if is_copy and head.place_of(unquote(urlparse(origin["url"]).path)) and os.path.exists(record):
                with open(record, encoding="utf-8") as file:
                    copies |= {os.path.join(folder, line.partition(",")[0]) for line in file}
    return copies


def _write_no_bytecode_into(tree: Tree) -> None:
    """Elsewhere it is needed: an installer such as uv leaves it out, and PyTorch takes seconds to compile."""
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, *arguments: Any, **options: Any) -> None:
        if tree.place_of(path) is None and not is_inside(real_path(path), RUNTIME_FOLDER):
            write(loader, path, *arguments, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]


def enter() -> tuple[Tree, BaseFinder | None]:
    """Sets up imports as opgate's variables say. The finder is there on the base's side alone."""
    own_top, head_top = os.environ.get("OPGATE_CHECKOUT") or ".", os.environ.get("OPGATE_OTHER_CHECKOUT")
    tree, finder = Tree(own_top, head_top), None
    if head_top and os.path.realpath(head_top) != tree.top:
        finder = BaseFinder(tree, Tree(head_top, own_top))
        sys.path[:] = finder.with_counterparts(sys.path)
        sys.meta_path.insert(0, finder)
    sys.path[:0] = [folder for folder in os.environ.get("OPGATE_IMPORT_PATH", "").split(":") if folder]
    _write_no_bytecode_into(tree)
    return tree, finder
