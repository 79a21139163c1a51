"""The `stocktake` command."""

import gc
import io
import os
import sys

lazy from stocktake.interfaces import hook


def main() -> None:
    # A command builds millions of objects and then ends, so collecting them is time lost.
    gc.disable()
    if sys.argv[1:2] == ["hook"] and sys.argv[2:3] not in (["--help"], ["-h"]):
        hook.main(sys.argv[2:])  # not through click, which alone would use up a hook's time
        gc.freeze()
        return
    try:
        from stocktake.interfaces.cli import run
    except KeyboardInterrupt:
        sys.exit(130)  # as `run` does, once it is loaded

    # Under PYTHONUNBUFFERED, a write that a full disk cuts short would raise nothing.
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.FileIO):
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding, sys.stdout.errors)
    status = run(sys.argv[1:])
    gc.freeze()  # else Python collects them all as it exits
    sys.exit(status)


if __name__ == "__main__":
    # `python -m` puts the current folder first on the path, where the analysed project's own
    # `click.py` or `yaml/` would be imported in place of the library.
    if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]
    main()
