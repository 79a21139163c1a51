"""The versions that are installed in a project's own `node_modules` or virtual environment."""

import json
import os
import posixpath
import re
from pathlib import Path
lazy from importlib.metadata import Distribution, distributions

lazy from packaging.specifiers import SpecifierSet

from stocktake.stepback.codebase import Codebase
lazy from stocktake.analyzers.manifests import Manifest

_NUMBER = re.compile(r"\d+(?:\.\d+){0,2}")


def version_of(package: str, codebase: Codebase) -> str:
    """The installed version, or else what a manifest fixes of it. A lower bound names no version."""
    for manifest in codebase.manifests:
        if found := _NUMBER.match(installed_version(package, manifest, codebase.root)):
            return found[0]
        for required in manifest.dependencies:
            if required.name.lower() == package and (found := _NUMBER.search(required.version)):
                operator = required.version[: found.start()].strip()
                if operator in ("", "=", "==", "v"):
                    return found[0]
                if operator in ("^", "~", "~=") and not found[0].startswith("0"):
                    return found[0].partition(".")[0]
    return ""


def satisfies(installed: str, wanted: str, ecosystem: str) -> bool:
    """False only when that is certain. Of npm's ranges, only the major version of a plain one is compared."""
    if ecosystem == "npm":
        plain = re.fullmatch(r"[\^~=]?(\d+)[.\dx]*", wanted)
        return not plain or plain[1] == installed.partition(".")[0]
    try:
        return SpecifierSet(wanted).contains(installed, prereleases=True)
    except ValueError:  # a URL, or another tool's syntax
        return True


def installed_version(package: str, manifest: Manifest, root: Path) -> str:
    if manifest.ecosystem == "npm":
        file = root / posixpath.dirname(manifest.path) / "node_modules" / package / "package.json"
        try:
            return str(json.loads(file.read_bytes())["version"]) if os.path.isfile(file) else ""
        except OSError, ValueError, KeyError, TypeError:
            return ""
    installed = distribution(package, manifest, root)
    return (installed and installed.version) or ""


def distribution(package: str, manifest: Manifest, root: Path) -> Distribution | None:
    if manifest.ecosystem != "python" or not package:
        return None
    folder = root / posixpath.dirname(manifest.path)
    places = ("lib/python*/site-packages", "Lib/site-packages")
    path = [
        str(found) for name in (".venv", "venv") for place in places for found in (folder / name).glob(place)
    ]
    return next(iter(distributions(name=package, path=sorted(path))), None)
