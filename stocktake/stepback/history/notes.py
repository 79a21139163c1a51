"""Attempts as a person writes them down: `--attempts FILE` and `stocktake attempt`."""

import json
import re
from collections import Counter
from pathlib import Path

import msgspec

from stocktake.stepback.history.events import Note, clip, relative
from stocktake.workspace.diagnostics import BadInput

_GONE = (
    r"\b(?:0|no|zero|without(?: any)?) (?:more )?(?:fail|error|crash|hang|timeout)\w*"
    r"|^(?:(?:it|that|this) )?(?:fixed|(?:re)?solved|cured) the (?:fail|error|crash|hang|timeout)\w*"
    r"|\bno longer (?:fail|crash|hang|throw|time)\w*|\b(?:error|failure|crash|bug)s? (?:is |are )?gone"
)
_SUCCESS = (
    r"\b(?:pass(?:e[sd]|ing)?|fixed|work(?:s|ed|ing)|(?:re)?solved|succe(?:ss\w*|ed\w*)|green|cured)\b|^ok\b"
)
_DOUBT = (
    r"\b(?:not|no|never|nothing|none|neither|still|but|yet|except|only|until|then|again|same|unchanged"
    r"|however|once|sometimes|briefly|partly|partially|mostly|locally|worse|if|while|(?:al)?though"
    r"|at first|initially|temporarily|for an? (?:minute|moment|bit|hour|day)|(?:came|comes|is) back"
    r"|hangs?|hung|hanging|freez\w+|time[sd] out|throws|wrong|blank"
    r"|fail\w*|errors?|crash\w*|broke\w*|break\w*|flak\w+|persist\w*|remain\w*)\b|n['\u2019]t\b"
    r"|\b(\d+) ?(?:/|of|out of) ?(?!\1\b)\d+"
)


class _Written(msgspec.Struct):
    fix: str
    symptom: str | None = None
    result: str | None = None
    assumption: str | None = None
    files: list[str] | str | None = None


class _File(msgspec.Struct):
    attempts: list[_Written]


def read_notes(file: Path, root: Path, passed_over: Counter[str]) -> list[Note]:
    try:
        content = json.loads(file.read_bytes(), object_hook=_with_plain_keys)
        written = msgspec.convert(content, _File).attempts
    except (ValueError, RecursionError) as error:
        fault = "a list of attempts" if isinstance(error, msgspec.ValidationError) else "valid JSON"
        shape = '{"attempts": [{"fix": "..."}]}'
        raise BadInput(f"{file} is not {fault} ({error}): write it as {shape}.") from error
    if not all(one.fix.strip() for one in written):
        raise BadInput(f'An attempt in {file} has an empty "fix": say what was changed.')
    # Under another name, a result that reports success would be missed without a word.
    unknown = (key for one in content["attempts"] for key in one if key not in _Written.__struct_fields__)
    passed_over.update(f'the field "{clip(key, 40)}"' for key in unknown)
    notes = []
    for one in written:
        files = [one.files] if isinstance(one.files, str) else one.files or []
        paths = [relative(path.strip(), str(root)) for path in files if path.strip()]
        notes.append(note(one.fix, one.symptom or "", one.result or "", one.assumption or "", paths))
    return notes


def _with_plain_keys(fields: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in fields.items()}


def note(fix: str, symptom: str, result: str, assumption: str, files: list[str]) -> Note:
    fix, symptom, result, assumption = (" ".join(text.split()) for text in (fix, symptom, result, assumption))
    return Note(
        fix=fix, symptom=symptom, result=result, outcome=_outcome(result), assumption=assumption, files=files
    )


def _outcome(result: str) -> str:
    text = re.sub(_GONE, "fixed", result.lower().replace("_", " "))
    if re.search(_SUCCESS, text) and not re.search(_DOUBT, text):
        return "passed"
    if re.search(r"\bfewer (?:\w+ )?(?:fail|error)", text):
        return "fewer_failures"
    return (
        "new_failure"
        if re.search(r"\b(?:new|different|another) (?:\w+ )?(?:fail|err|exc)", text)
        else "same_failure"
    )
