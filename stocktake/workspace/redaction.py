"""The one function that takes secrets out of whatever is stored or published."""

import re
from functools import cache

lazy import msgspec  # a hook redacts without it

REDACTED = "[redacted]"

_SECRET_NAME = (
    r"(?:(?<!next_)(?<!next)(?<!page_)(?<!page)token"  # those are places in a listing
    r"|secret|passw(?:or)?d|passphrase|pwd|credentials?|(?<![a-z])(?:pass|pat|pw)"
    r"|(?:api|access|private|secret|signing|encryption|license|account|auth)[_-]?key)"
)
# In each pattern, the group `secret` is what goes.
_SELF_EVIDENT = re.compile(
    r"""(?P<secret>
        -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----.*?(?:-----END[A-Z ]{0,50}-----|\Z)
      | (?<![A-Za-z0-9_-])(?:
          (?:gh[pousr]|github_pat|npm|hf|whsec|sbp|ntn|glsa|gsk|dop_v1|shpat|[sr]k_(?:live|test))
            _(?=\w{0,60}?[A-Z0-9])(?=\w{0,40}?[A-Za-z0-9]{16})\w{16,}
        | (?:sk|glpat|xox[a-z]|xapp|pypi|tvly)-(?=[\w-]{0,60}?[A-Z0-9])(?=[\w-]{0,60}?\w{12})[\w-]{16,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}
        | (?:AIza|ya29\.)[\w-]{30,}
        | SG\.[\w-]{16,}\.[\w-]{16,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    ))""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_IN_URL = re.compile(
    r"""://[^\s/:@]*:(?P<secret>[^\s/]{1,256})@
      | ://(?P<token>[\w-]{20,256})@
      | (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<hook>[\w/-]{20,})""",
    re.VERBOSE,
)
_BY_CONTEXT = re.compile(
    rf"""(?:{_SECRET_NAME}:[ ]?[\w.\[\]| ]{{1,40}}=[ ]?(?=["'])  # a type stands between
          | {_SECRET_NAME}[ ]?(?:\|\||\?\?)[ ]?(?=["'])  # a fallback
          | (?:getenv|environ\.get)\(["']\w{{0,40}}?{_SECRET_NAME}["'],[ ]?(?=["'])
          | {_SECRET_NAME}(?:\\?["'`])?[ ]{{0,8}}(?::=|[=!]==?|=|:)[ ]{{0,8}}
          | --[\w-]{{0,30}}?{_SECRET_NAME}[ ]+
          | [?&](?:key|sig|signature|auth)=
          | \b(?:bearer|authorization["']?:[ ]?["']?(?:basic|token))[ ]+)
        (?:\\?["'](?P<quoted>[^"'\\\n]{{1,512}})\\?["'] | [`"']?(?P<bare>[^\s"'`&,;()\[\]\\]+))""",
    re.VERBOSE | re.IGNORECASE,
)
# Where the hint is weaker, the value has to look random.
_NEAR_A_HINT = re.compile(
    rf"""(?:{_SECRET_NAME}|key)[ ="'`:][^\n]{{0,16}}?(?<![\w+/-])
        (?P<secret>(?=[a-z]{{0,64}}\d)(?=\d{{0,64}}[a-z])[a-z\d]{{16}}[\w+/=-]*)""",
    re.VERBOSE | re.IGNORECASE,
)
# A sentence such as "the password is hashed" gives no value, so here it needs a letter and a digit.
_IN_A_SENTENCE = re.compile(
    rf"""{_SECRET_NAME}[ ](?:is|was)(?:[ ]now)?:?[ ]["'`]?
        (?!oauth|sha|md5|base\d|aes|argon|pbkdf|[hre]s\d{{3}}|utf|\d+-)  # how it is stored, or how long it is
        (?P<secret>(?=[^\s]{{0,64}}\d)(?=[^\s]{{0,64}}[a-z])[^\s"'`,;]{{5,256}}[^\s"'`,;.)])""",
    re.VERBOSE | re.IGNORECASE,
)
# Whatever its name, a variable compared with a random string holds a secret.
_COMPARED = re.compile(
    r"""[=!]=[ ]?["'`](?P<secret>(?=[a-z_-]{0,64}\d)(?=[\d_-]{0,64}[a-z])[\w-]{0,16}?[a-z\d]{16}[\w+/=-]*)""",
    re.IGNORECASE,
)
_ANY_HINT = re.compile(
    r"(?:secret|token|pass(?:w(?:or)?d|phrase)?|pwd?|credentials?|pat|key|sig(?:nature)?|auth(?:orization)?"
    r"|bearer)(?![a-z])"
)
# A reference to a secret, or a stand-in for one.
_PLACEHOLDER = re.compile(
    r"[$<{%*\[]|[\w-]{0,8}(?:\.\.\.|…|\*\*\*)|your|x{3}|(?:os|process|self|config|settings|env)\.",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+|[a-z]+(?:_[a-z]+)+|[\d.]{1,7}")
_NOT_VALUES = frozenset({"true", "false", "none", "null", "undefined", "string", "str", "value"})
_WORDS = re.compile(r"(?:[A-Z]+|[A-Za-z]?[a-z]*(?:[./-]?[A-Za-z][a-z]+){0,3})[.:!?]?")
_MORE_WORDS = re.compile(r" [a-z]")


def redact(text: str) -> str:
    text = _SELF_EVIDENT.sub(REDACTED, text)
    if "://" in text:
        text = _IN_URL.sub(_hide, text)
    if "==" in text or "!=" in text:
        text = _COMPARED.sub(_hide, text)
    if _ANY_HINT.search(text.lower()):  # most text has none, and this test is far quicker
        text = _NEAR_A_HINT.sub(_hide, _BY_CONTEXT.sub(_hide_if_secret, text))
        text = _IN_A_SENTENCE.sub(_hide, text)
    return text


def redact_all(value: object) -> object:
    """A copy of JSON-like data with every string redacted."""
    # An escape in the analysed code can spell half a surrogate pair, which JSON cannot carry.
    once = cache(lambda text: redact(text.encode(errors="replace").decode()))

    def visit(item: object) -> object:
        if isinstance(item, str):
            return once(item)
        if isinstance(item, dict):
            copy = {once(key): visit(inner) for key, inner in item.items()}
            if isinstance(default := copy.get("default"), str) and isinstance(name := item.get("name"), str):
                # Only a parameter's name tells that its default is a secret.
                copy["default"] = redact(f"{name}={default}").partition("=")[2]
            return copy
        return [visit(inner) for inner in item] if isinstance(item, list | tuple) else item

    return visit(value)


def redacted[Record](record: Record) -> Record:
    """A copy of a msgspec record with every string redacted."""
    return msgspec.convert(redact_all(msgspec.to_builtins(record)), type(record))


def _hide(match: re.Match[str]) -> str:
    start, end = match.span(match.lastgroup or 0)
    if _PLACEHOLDER.match(match.string[start:end]):
        return match[0]
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


def _hide_if_secret(match: re.Match[str]) -> str:
    """`PASSWORD=swordfish` gives a value, while "password: the user's own" is prose."""
    value = match["quoted"] or match["bare"]
    if value.lower() in _NOT_VALUES or _VARIABLE.fullmatch(value):
        return match[0]
    assigned = match["quoted"] or match.string[match.start("bare") - 1] == "="
    opens_a_phrase = len(value) < 8 and _MORE_WORDS.match(match.string, match.end())
    is_prose = opens_a_phrase or (len(value) < 24 and _WORDS.fullmatch(value))
    return match[0] if is_prose and not assigned else _hide(match)
