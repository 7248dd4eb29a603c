"""Finds the installed files that stand in for a checkout's own, after `pip install .` or from a wheel."""

import glob
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

PlaceOf = Callable[[str], str | None]


class Copy(NamedTuple):
    project: str  # holds the sources, or their folder
    path: str  # relative to the folder that it was installed into
    is_from_checkout: bool  # as pip has recorded; otherwise only the files' names say so


def _paths_in(metadata: str) -> list[str]:
    with open(os.path.join(metadata, "RECORD"), encoding="utf-8") as file:
        return [line.partition(",")[0] for line in file]


def _built_in(metadata: str, place_of: PlaceOf) -> str | None:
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


def _packages_in(top: str, place_of: PlaceOf) -> dict[str, list[str]]:
    """By its `__init__.py`, where each package lies: at the top, or in a folder such as `python`."""
    folders: dict[str, list[str]] = {}
    for folder in [top, *glob.glob(os.path.join(glob.escape(top), "*/"))]:
        if place_of(folder) and (folder == top or not os.path.exists(os.path.join(folder, "__init__.py"))):
            for path in glob.glob("*/__init__.py", root_dir=folder):
                folders.setdefault(path, []).append(folder)
    return folders


def _has_most_sources(folder: str, paths: list[str]) -> bool:
    sources = [path for path in paths if path.endswith(".py")]
    return 2 * sum(os.path.exists(os.path.join(folder, path)) for path in sources) > len(sources)


def installed_copies(top: str, place_of: PlaceOf) -> dict[str, Copy]:
    """By the installed file. A distribution's extension modules count with its Python files."""
    copies: dict[str, Copy] = {}
    packages = _packages_in(top, place_of)
    for site in sys.path:
        records = glob.glob(os.path.join(glob.escape(site), "*.dist-info", "RECORD"))
        namesakes = {path for path in packages if os.path.exists(f"{site}/{path}")} if records else set()
        for metadata in map(os.path.dirname, records):
            built_in = _built_in(metadata, place_of)
            paths = _paths_in(metadata) if built_in or namesakes else []
            folders = (folder for path in namesakes.intersection(paths) for folder in packages[path])
            if project := built_in or next((one for one in folders if _has_most_sources(one, paths)), None):
                copies |= {os.path.join(site, path): Copy(project, path, bool(built_in)) for path in paths}
    return copies
