"""What differs from a standard set-up, as far as the history and the project's files show it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stocktake.stepback.codebase import Codebase
from stocktake.stepback.installed import distribution, installed_version, satisfies
from stocktake.stepback.problem import Problem
from stocktake.templates.text import code, some

_ELSEWHERE = re.compile(r"\b(?:docker(?:[ -]compose)?|podman|kubectl) (?:exec|run)\b|(?:^|[;&|] *)ssh ")
_VARIABLE = re.compile(r"(?:^|[;&(] *|\b(?:env|export) +|(?<= ))([A-Z][A-Z0-9_]+)=")
_COSMETIC = {"NO_COLOR", "FORCE_COLOR", "TERM", "COLUMNS"}
_NOT_SOURCE = re.compile(r"(?:^|/)(?:node_modules|site-packages|vendor|dist|build|target|\.next)/")
_BUILT = re.compile(r"(?:^|/)(?:dist|build|\.next|site-packages)/")
_LOCK_FILES = ("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb")


class Difference(NamedTuple):
    doubts: str  # the kind of shared assumption that it speaks against
    text: str


def differences(problem: Problem, codebase: Codebase) -> list[Difference]:
    runs = [*_other_copies(problem, codebase), *_installed_copy(problem, codebase)]
    environment = [*_unusual_environment(problem, codebase), *_unmet_requirements(codebase)]
    return [Difference("edited-code-runs", text) for text in runs[:4]] + [
        Difference("environment-as-assumed", text) for text in environment[:4]
    ]


def _other_copies(problem: Problem, codebase: Codebase) -> Iterator[str]:
    if problem.files and (found := _ELSEWHERE.search(problem.check)):
        yield f"The check runs through {code(found[0].strip(';&| '))}, which may see other files."
    if generated := list(filter(_NOT_SOURCE.search, problem.files)):
        yield f"The edits to {some(generated)} are in built files, which the next build replaces."
    stems = {Path(path).stem: path for path in problem.files}
    frames = problem.failure.frames if problem.failure else []
    for path in dict.fromkeys(path for path, _, _ in frames if _BUILT.search(path)):
        edited = stems.get(Path(path).stem)
        is_library = "node_modules" in path or (
            "site-packages" in path and not f"/{edited}".endswith(path.partition("site-packages")[2])
        )
        if edited and edited not in generated and not is_library:
            copy = path[found.start() :].lstrip("/") if (found := _BUILT.search(path)) else path
            yield f"The failure comes from {code(copy)}, while the edits went to {code(edited)}."
    for function, other in codebase.namesakes(problem.attempts):
        yield f"The edited {code(function.name)} is defined again at {code(other.path, other.line)}."


def _installed_copy(problem: Problem, codebase: Codebase) -> Iterator[str]:
    for manifest in codebase.manifests:
        installed = distribution(manifest.name or "", manifest, codebase.root)
        copied = {f"/{file.as_posix()}" for file in (installed and installed.files) or ()}
        if edited := [path for path in problem.files if f"/{path}".endswith(tuple(copied))]:
            yield f"The virtual environment has its own copy of {some(edited)}: it is not editable."


def _unusual_environment(problem: Problem, codebase: Codebase) -> Iterator[str]:
    if names := [name for name in dict.fromkeys(_VARIABLE.findall(problem.check)) if name not in _COSMETIC]:
        yield f"The check sets {some(names)} itself."
    if len(locks := list(filter(codebase.has, _LOCK_FILES))) > 1:
        yield f"More than one package manager has been used here: {some(locks)}."
    is_python = any(path.endswith(".py") for path in problem.files)
    for path in codebase.tree.files if codebase.tree and is_python else ():
        module = path.removesuffix(".py")
        if module != path and module in sys.stdlib_module_names:
            yield f"{code(path)} has the name of a standard module, and can be imported in its place."


def _unmet_requirements(codebase: Codebase) -> Iterator[str]:
    for manifest in codebase.manifests:
        for required in manifest.dependencies:
            installed = installed_version(required.name, manifest, codebase.root)
            if installed and not satisfies(installed, required.version, manifest.ecosystem):
                asked = f"{code(manifest.path, required.line)} asks for {code(required.version)}"
                yield f"{code(required.name)} {installed} is installed, but {asked}."
