"""Times the transcript reader against a bare `json.loads` loop.

    python benchmarks/history_speed.py [TRANSCRIPT…]

The transcripts given, or else a made-up session, are repeated under new ids up to 200 MB.
Compares the least CPU time of five runs each, and exits 1 if the reader has under half the speed.
"""

import re
import sys
from pathlib import Path

import made_up
from harness import PYTHON, measure, scratch

SIZE = 200_000_000
GOAL = 0.5
RUNS = 5
BARE = "import json\nfor line in open('large.jsonl', 'rb'): json.loads(line)"
# The collector is treated as the command treats it.
READ = """import gc, pathlib; gc.disable()
from stocktake.stepback.history import read_history
read_history(pathlib.Path.cwd(), transcript=pathlib.Path('large.jsonl'))
gc.freeze()"""


def main(seeds: list[str]) -> int:
    text = b"".join(Path(seed).read_bytes() for seed in seeds) or "".join(made_up.session(10)).encode()
    pieces = re.split(rb'(?<=toolu_)|(?<="uuid":")|(?<="uuid": ")', text)
    with scratch() as (folder, environment):
        with (folder / "large.jsonl").open("wb") as file:
            for copy in range(SIZE // len(text) + 1):
                file.write(f"{copy}_".encode().join(pieces))
        pairs = [
            [measure([*PYTHON, "-c", code], folder, environment) for code in (BARE, READ)]
            for _ in range(RUNS)
        ]
    speed = min(bare.cpu for bare, _ in pairs) / min(ours.cpu for _, ours in pairs)
    print(f"200 MB transcript: {speed:.2f} of the speed of json.loads, in {pairs[0][1].megabytes:.0f} MB")
    return int(speed < GOAL)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
