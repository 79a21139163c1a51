"""Times each hook against `python -c "import json"`, in a new session and after a long one.

    python benchmarks/hook_speed.py [--runs N] [--calls N]

Exits 1 if a tool hook takes more than 4 times as long. Each hook is a new process, as in the client.
"""

import argparse
import json
import os
import statistics
import sys
from pathlib import Path

import made_up
from harness import BARE_PYTHON, CHECKOUT, STOCKTAKE, Failed, commit, measure, scratch
from made_up import FAILURE, SOURCE

LIMIT = 4


def bash(command: str, **fields: object) -> dict[str, object]:
    return {"tool_name": "Bash", "tool_input": {"command": command}, **fields}


def edit(number: int) -> dict[str, object]:
    return {
        "tool_name": "Edit",
        "tool_input": made_up.edit(number),
        "tool_response": {"originalFile": SOURCE},
    }


def cases(number: int) -> dict[str, tuple[str, dict[str, object]]]:
    return {
        "before a command": ("PreToolUse", bash("pytest -q")),
        "before a stocktake command": ("PreToolUse", bash("stocktake sync --done 'Totals work'")),
        "before closing the purpose": ("PreToolUse", bash("stocktake purpose close")),
        "before replacing the purpose": ("PreToolUse", bash("stocktake purpose set Sell more")),
        "after a listing": ("PostToolUse", bash("ls", tool_response={"stdout": "cart.py"})),
        "after an edit": ("PostToolUse", edit(number)),
        "after a failed test run": ("PostToolUseFailure", bash("pytest -q", error=FAILURE)),
        "a request": ("UserPromptSubmit", {"prompt": f"Try again, for time {number}"}),
        "the end of a turn": ("Stop", {"last_assistant_message": "It still fails."}),
        "the briefing": ("SessionStart", {"source": "compact"}),
    }


def payload(root: Path, event: str, fields: dict[str, object]) -> dict[str, object]:
    call = os.urandom(8).hex()
    return {"session_id": "one", "cwd": str(root), "hook_event_name": event, "tool_use_id": call, **fields}


def ratios(root: Path, environment: dict[str, str], runs: int) -> dict[str, float]:
    """Each run is paired with a baseline just before it, so that load on the machine cancels out."""
    found: dict[str, list[float]] = {}
    for number in range(runs):
        for name, (event, fields) in cases(number).items():
            baseline = measure(BARE_PYTHON, root, environment)
            given = json.dumps(payload(root, event, fields))
            hook = measure([*STOCKTAKE, "hook", event], root, environment, given=given)
            if hook.errors:  # a hook always exits 0
                raise Failed(hook.errors)
            found.setdefault(name, []).append(hook.seconds / baseline.seconds)
    return {name: statistics.median(each) for name, each in found.items()}


def lengthen(root: Path, calls: int) -> None:
    """One fix after another that fails, which is the most work for the nudge."""
    sys.path.insert(0, str(CHECKOUT))
    from stocktake.stepback.history.recording import record

    for number in range(calls // 2):
        record(root, payload(root, "PostToolUse", edit(number)))
        record(root, payload(root, "PostToolUseFailure", bash("pytest -q", error=FAILURE)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--calls", type=int, default=2000, help="tool calls in the long session")
    options = parser.parse_args()
    with scratch() as (folder, environment):
        root = folder / "shop"
        made_up.write(root / "cart.py", SOURCE)
        made_up.write(root / "session-context/CLAUDE-soul-purpose.md", "# Soul Purpose\n\nSell things\n")
        commit(root)
        new = ratios(root, environment, options.runs)
        lengthen(root, options.calls)
        long = ratios(root, environment, options.runs)
    print(f"{'Times the baseline':50}{'new':>6}{f'after {options.calls:,} calls':>20}")
    for name, (event, _) in cases(0).items():
        print(f"{event:20}{name:30}{new[name]:6.1f}{long[name]:20.1f}")
    worst = max(max(new[name], long[name]) for name, (event, _) in cases(0).items() if "Tool" in event)
    print(f"The slowest tool hook takes {worst:.1f} times the baseline. The limit is {LIMIT}.")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
