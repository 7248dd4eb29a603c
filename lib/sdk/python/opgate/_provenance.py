"""Which code a provider really runs: the versions of its libraries, and a digest of its own sources."""

import hashlib
import sys
from types import ModuleType

from ._checkout import Tree

_KNOWN_LIBRARIES = ("numpy", "torch", "triton", "jax", "cupy")
declared: dict[str, str] = {}


def library(name: str, version: str) -> None:
    """Records a library's version in every result. What a provider imports itself is recorded unasked."""
    declared[name] = str(version)


def module_files() -> list[str]:
    # vars(), since a lazy module would import itself to answer getattr.
    files = (vars(m).get("__file__") for m in list(sys.modules.values()) if isinstance(m, ModuleType))
    return [file for file in files if isinstance(file, str) and file.startswith("/")]


def mapped_libraries() -> set[str]:
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        executable = (line.rstrip("\n").split(maxsplit=5) for line in maps if " r-xp " in line)
        return {fields[5] for fields in executable if len(fields) == 6 and fields[5].startswith("/")}


def sources_digest(tree: Tree, files: list[str]) -> str:
    digest = hashlib.sha256()
    for place, file in sorted({place: file for file in files if (place := tree.place_of(file))}.items()):
        with open(file, "rb") as source:
            digest.update(place.encode(errors="surrogateescape") + hashlib.sha256(source.read()).digest())
    return digest.hexdigest()


def packages_used_by(provider: ModuleType, tree: Tree) -> set[str]:
    """The installed packages from which the provider has imported something."""
    origins = (
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in vars(provider).values()
    )
    names = {origin.partition(".")[0] for origin in origins if isinstance(origin, str)}
    names -= {"opgate", provider.__name__, *sys.stdlib_module_names}
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
    return {name for name, file in files.items() if file and tree.place_of(file) is None}


def versions(packages: set[str]) -> dict[str, str]:
    found = {"python": sys.version.split()[0]}
    for name in packages.union(_KNOWN_LIBRARIES) & sys.modules.keys():
        if version := getattr(sys.modules[name], "__version__", None) or _installed_version(name):
            found[name] = str(version)
    return found | declared


def _installed_version(name: str) -> str | None:
    from importlib import metadata

    return next((distribution.version for distribution in metadata.distributions(name=name)), None)
