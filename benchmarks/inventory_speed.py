"""Times the inventory, and the commands that build on it, beside a peer that only builds the call graph.

    python benchmarks/inventory_speed.py PROJECT FILE [--peer path/to/codegraph]

PROJECT is copied and made into a git repository. FILE, in it, is the one that is changed. POSIX only.
The peer gets an emptied environment and a scratch home folder; run this where there is no network.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from harness import Cost, measure, repository

_ADDED = {".py": "\n\ndef added_for_timing{}():\n    return 1\n"}
_ADDED_ELSEWHERE = "\nexport function addedForTiming{}() {{ return 1; }}\n"
_PEER_SETTINGS = {"DO_NOT_TRACK": "1", "CODEGRAPH_NO_DAEMON": "1", "CODEGRAPH_NO_DOWNLOAD": "1"}
_REPEATS_UNCHANGED = 5  # the quickest counts
_EDITS = 3  # the middle one counts


def three_runs(
    first: list[str], again: list[str], folder: Path, file: str, environment: dict[str, str]
) -> dict[str, Cost]:
    costs = {"cold": measure(first, folder, environment)}
    costs["nothing changed"] = min(measure(again, folder, environment) for _ in range(_REPEATS_UNCHANGED))
    edits = []
    for number in range(_EDITS):
        with (folder / file).open("a") as changed:
            changed.write(_ADDED.get(Path(file).suffix, _ADDED_ELSEWHERE).format(number))
        edits.append(measure(again, folder, environment))
    return costs | {"one file changed": sorted(edits)[_EDITS // 2]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("file")
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    stocktake = [sys.executable, "-m", "stocktake"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        environment = {"PATH": os.environ["PATH"], "HOME": name, **_PEER_SETTINGS}
        ours, inventory = repository(options.project, scratch / "ours"), [*stocktake, "inventory"]
        costs = three_runs(inventory, inventory, ours, options.file, environment)
        for step, cost in costs.items():
            print(f"{step:18}{cost.seconds:7.2f} s{cost.megabytes:6.0f} MB")
        if options.peer:
            peer, theirs = str(options.peer.resolve()), repository(options.project, scratch / "theirs")
            beside = three_runs([peer, "init", "-y"], [peer, "sync"], theirs, options.file, environment)
            for step, cost in beside.items():
                ratios = cost.seconds / costs[step].seconds, costs[step].megabytes / cost.megabytes
                print(
                    f"{step:18}{ratios[0]:7.2f} times as fast as the peer, in {ratios[1]:.2f} of its memory"
                )
        function = "added_for_timing0" if options.file.endswith(".py") else "addedForTiming0"
        for command in (["explain", function], ["research", options.file], ["diff", "HEAD"]):
            share = measure([*stocktake, *command], ours, environment).seconds / costs["cold"].seconds
            print(f"{command[0]:18}{share:7.2f} of a cold run")


if __name__ == "__main__":
    main()
