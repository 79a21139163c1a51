"""What the timing scripts share: a measured process, a scratch home and a git repository. POSIX only."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
# -P keeps the timed project off the import path. The rest is what the installed script does.
PYTHON = [sys.executable, "-P"]
STOCKTAKE = [*PYTHON, "-c", "from stocktake.__main__ import main; main()"]
BARE_PYTHON = [*PYTHON, "-c", "import json"]


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds, with those of the workers
    megabytes: float  # of the largest process; never less than the caller holds, so keep that small
    output: str
    errors: str


class Failed(Exception):
    """A process ended in a way that makes its time meaningless."""


def measure(
    command: Sequence[str],
    folder: Path,
    environment: dict[str, str],
    statuses: Collection[int] = (0,),
    given: str = "",
    **options: Any,
) -> Cost:
    """Runs a command with `given` as its input. `options` go to Popen."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        os.pwrite(stdin.fileno(), given.encode(), 0)
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=stdin, stdout=out, stderr=err, **options
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output, errors = (os.pread(file.fileno(), 1 << 20, 0).decode(errors="replace") for file in (out, err))
    if process.returncode not in statuses:
        raise Failed(f"Exit {process.returncode} from {' '.join(command)}: {(errors or output)[-600:]}")
    megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return Cost(seconds, usage.ru_utime + usage.ru_stime, megabytes, output, errors)


@contextmanager
def scratch() -> Iterator[tuple[Path, dict[str, str]]]:
    """A folder, and an environment that runs this checkout with a home, and so a cache, of its own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "home").mkdir()
        yield folder, {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "PYTHONPATH": str(CHECKOUT)}


def commit(folder: Path) -> Path:
    """Commits all that is in a folder, which need not be a repository yet."""
    for arguments in (
        ["init", "-q"],
        ["config", "user.name", "Benchmark"],
        ["config", "user.email", "benchmark@example.invalid"],
        ["config", "gc.auto", "0"],  # or git goes on packing while something else is timed
        ["add", "-A"],
        ["commit", "-qm", "Import"],
    ):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder


def repository(source: Path, target: Path) -> Path:
    """A committed copy of a project."""
    return commit(shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git")))
