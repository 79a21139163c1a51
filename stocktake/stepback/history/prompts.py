"""What the user's own words say of a failure."""

import re

from stocktake.stepback.history.events import USER, Event, Run, clip, sentences

_STILL_FAILS = r"""(?ix)
    \bstill\ (?:\w+\ ){0,2}?(?:fail|broken|crash|hang|error|wrong|blank|empty|happen|throw|stuck|the\ same
        |time[sd]?\ out|not\ (?:work|load|show|pass|fix|render|right)
        |(?:does|is|wo|ca|do)n.?t(?!\ (?:understand|know|think|like|want|need|get\ (?:it|why|how)))
        |no\ luck|[45]\d\d\b)
  | \b(?:same|identical)\ (?:error|problem|issue|failure|crash)\b
        (?!\ (?:handl|messages?\ (?:as|for)|format|type|class))
  | ^(?:no(?:pe)?\W+)?(?:(?:that|it|this)\ )?(?:did|does)(?:n.?t|\ not)\ (?:work|help|fix)
  | ^(?:no\ changes?|nothing\ changed)(?:$|[.,!])
"""
_WORKS = (
    r"(?i)^(?:\w+[,!] )?(?:(?:that|it|this) (?:works|worked|fixed it|did it)|works now|fixed[.!]?$)"
    r"(?!.*\bbut\b)"
)
# A condition, or an order whose clause holds the words: "Raise the same error for None".
_NO_REPORT = r"""(?ix)
    \b(?:if|whether|should|must|when|unless|make\ sure|ensure)\b.*\b(?:still|same)\b
  | ^(?:(?:now|also|then|please|and),?\ )*
    (?:add|write|test\ that|verify|check\ that|confirm|assert|raise|throw|return
        |use|show|give|make\ (?:it|them|the)|keep|document)
    \ [^,;:]*\b(?:still|same)\b
"""


def prompt_events(id: str, prompt: str) -> list[Event]:
    """The user's word that it still fails, or that it works now."""
    for sentence in sentences(prompt[:600])[:3]:
        if re.search(_STILL_FAILS, sentence) and not re.search(_NO_REPORT, sentence):
            return [Run(id=id, tool=USER, runner=USER, headline=clip(sentence))]
        if re.search(_WORKS, sentence) and "?" not in sentence and "still" not in prompt:
            return [Run(id=id, tool=USER, runner=USER, passed=True)]
    return []
