"""Makes each side import the library under test from its own checkout.

An editable install or PYTHONPATH points at the head's tree. Left alone, the base would import from there too,
and the head would be compared with itself.
"""

import functools
import glob
import importlib.util
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, SourceFileLoader
from typing import Any

from . import _bytecode
from ._errors import PACKAGE_FOLDER, ProviderError, WrongTreeError
from ._imports import find_after
from ._installed_copies import Copy, installed_copies

RUNTIME_FOLDER = os.path.dirname(os.path.dirname(os.path.realpath(PACKAGE_FOLDER)))
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_CACHED_TREES = "/.opgate/checkouts/"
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
        # A wheel does not say where it was built, so the base may have one of its own in its own environment.
        is_shared = "OPGATE_SHARES_PYTHON" in os.environ
        self._copies = {
            file
            for file, copy in installed_copies(head.top, head.place_of).items()
            if copy.is_from_checkout or (is_shared and not is_inside(real_path(file), base.top))
        }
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
            raise self._refuse(f"{spec.origin} is an installed copy of that project", "`pip install -e`")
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
        self._refusal = WrongTreeError(
            f"the base would load code from the head's tree: {cause}. Give the base its own, with {remedy}."
        )
        return self._refusal


class OwnCodeCheck:
    """Refuses modules that stand in for the checkout's own: old copies, and those of a cached commit."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._unchecked_copies = installed_copies(tree.top, tree.place_of)

    def check(self, files: Iterable[str]) -> None:
        for file in files:
            # A base's `build` that runs `pip install -e` points the environment at the base's tree.
            if _CACHED_TREES in file and _CACHED_TREES in real_path(file).removeprefix(self._tree.top):
                raise ProviderError(
                    f"this side would load code from another checkout: {file}. "
                    "Name the package's folder in the suite's `python_path`."
                )
            if file in self._unchecked_copies:
                self._check_copy(file, self._unchecked_copies[file])
                del self._unchecked_copies[file]

    def _check_copy(self, file: str, copy: Copy) -> None:
        patterns = (os.path.join(glob.escape(copy.project), d, glob.escape(copy.path)) for d in ("", "*"))
        sources = [source for pattern in patterns for source in glob.glob(pattern)]
        if file.endswith(".py") and sources and _contents(file) not in map(_contents, sources):
            raise ProviderError(
                f"{file} is an old copy of {sources[0]}, so this would be a measurement of old code. "
                "Install it again, or name the package's folder in the suite's `python_path`."
            )


def _contents(file: str) -> bytes:
    with open(file, "rb") as stream:
        return stream.read()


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
    _bytecode.install()
    return tree, finder
