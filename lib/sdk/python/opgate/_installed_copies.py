"""Finds the installed files that stand in for a checkout's own, after `pip install .` or from a wheel."""

import glob
import itertools
import os
import re
import sys
from collections.abc import Callable
from typing import NamedTuple

PlaceOf = Callable[[str], str | None]
_BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_NAME = re.compile(r"""name\s*=\s*["']?([\w.-]+)""", re.IGNORECASE)
_OTHERS_FOLDER = re.compile(r"(^|/)(\w*[_-]?party|vendor\w*|extern\w*|deps|examples|tests?)/")


class Copy(NamedTuple):
    project: str  # holds the sources, or their folder
    path: str  # relative to the folder that it was installed into
    is_from_checkout: bool  # as pip has recorded; otherwise only the names say so


def _paths_in(metadata: str) -> list[str]:
    with open(os.path.join(metadata, "RECORD"), encoding="utf-8") as file:
        return [line.partition(",")[0] for line in file]


def _origin_of(metadata: str, place_of: PlaceOf) -> str | None:
    """The checkout's folder that pip copied from, or whose `dist` held the wheel."""
    note = os.path.join(metadata, "direct_url.json")
    if not os.path.exists(note):
        return None
    import json
    from urllib.parse import unquote, urlparse

    with open(note, encoding="utf-8") as file:
        origin = json.load(file)
    path = unquote(urlparse(origin["url"]).path)
    project, folder = os.path.split(os.path.dirname(path))
    if "dir_info" in origin and not origin["dir_info"].get("editable"):
        return path if place_of(path) else None
    return project if "archive_info" in origin and folder == "dist" and place_of(project) else None


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _folders_in(top: str) -> list[str]:
    """Itself first, and down to two levels."""
    return [path for depth in ("", "*/", "*/*/") for path in glob.glob(os.path.join(glob.escape(top), depth))]


def _projects_in(top: str, place_of: PlaceOf) -> dict[str, str]:
    """The highest folder of each distribution that the checkout's build files may name."""
    projects: dict[str, str] = {}
    for folder, file in itertools.product(reversed(_folders_in(top)), _BUILD_FILES):
        path = os.path.join(folder, file)
        if os.path.exists(path) and (place := place_of(path)) and not _OTHERS_FOLDER.search(place):
            with open(path, encoding="utf-8", errors="replace") as text:
                projects |= dict.fromkeys(map(_normalised, _NAME.findall(text.read())), folder)
    return projects


def _sources_in(project: str, paths: list[str]) -> str | None:
    """The project's folder that has most of these Python files. Not every `name =` is the project's."""
    sources = [path for path in paths if path.endswith(".py")]
    for folder in _folders_in(project):
        if 2 * sum(os.path.exists(os.path.join(folder, path)) for path in sources) >= len(sources):
            return folder
    return None


def installed_copies(top: str, place_of: PlaceOf) -> dict[str, Copy]:
    """By the installed file. A distribution's extension modules count with its Python files."""
    copies: dict[str, Copy] = {}
    projects = _projects_in(top, place_of)
    for site in sys.path:
        for record in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "RECORD")):
            metadata = os.path.dirname(record)
            origin = _origin_of(metadata, place_of)
            namesake = projects.get(_normalised(os.path.basename(metadata).partition("-")[0]))
            paths = _paths_in(metadata) if origin or namesake else []
            if project := origin or (namesake and _sources_in(namesake, paths)):
                copies |= {os.path.join(site, path): Copy(project, path, bool(origin)) for path in paths}
    return copies
