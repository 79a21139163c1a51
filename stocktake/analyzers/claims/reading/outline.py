"""From a doc's blocks to its statements, by the headings and lists that each stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stocktake.analyzers.claims.reading import sentences
from stocktake.analyzers.claims.reading.blocks import Block
from stocktake.analyzers.claims.reading.statements import Form, Statement
from stocktake.analyzers.claims.security.mechanisms import mechanisms_in, speaks_of_security

_IGNORED = re.compile(
    r"licen[cs]|contribut|acknowledg|credits|\bthanks|sponsor|donat|^authors?$|maintainers|related|see also"
    r"|alternatives|roadmap|to.?do\b|planned|future|coming soon|upcoming|wish|non.goals|out of scope"
    r"|contents$"
    r"|^(local )?develop(ment|ing|ers?)\b|^(running )?(the )?(unit )?test(s|ing)\b|^build(ing)?( from.*)?$"
    r"|^releas(e|ing)\b"
    r"|^publishing|^debugging|troubleshoot|common (issues|problems)|pre-?requisites|terms and"
    r"|^(more )?(documentation|docs)$|requirements$|best practices"
    r"|recommendations$|^report(ing)?\b.*(vulnerab|issue|bug|security)|^reporting$|disclosure"
    r"|supported versions"
    r"|^(getting )?(support|help)$|community|contact|citation$|^citing|star history|code of conduct"
    r"|disclaimer"
    r"|^(useful )?(links|references)$|further reading|learn more|next steps"
    r"|(project|repository|directory) (structure|layout)"
    r"|superseded|rejected|feedback|checklist"
)
_INSTRUCTIONS = re.compile(
    r"install|set.?up|quick.?start|^(usage |use |using |running )?with\b|^using\b|examples?\b|sample|tutorial"
    r"|^step \d|^if\b|deploy|\bdemo|\bfaq\b|\btips\b|\?$|^(option|method) \w\b|\bclients?\b|^manual"
)
_FEATURES = re.compile(
    r"\bfeatures?\b|capabilit|highlights|benefits|^added$"
    r"|what (it|you) (does|can|get)|what (can|does) (it|this|you|i) (do|get)"
)
_OFFERED = re.compile(r"^(\w+ )?(tools|prompts|resources)$")
_WHY = re.compile(r"why (use |choose )?(\S+ ){0,2}\S+$")
_SECURITY = re.compile(r"secur|safety|threat|privacy|hardening")
_HISTORY = re.compile(
    r"migrat|upgrad|breaking|deprecat|legacy|removed|change.?log|what.s new|history|^v?\d+\.\d+"
)
_WITHDRAWN = re.compile(
    r"\W*(status\W+(superseded|deprecated|rejected|proposed|planned|reverted)|superseded by)", re.I
)

_LONGEST_BLOCK = 10_000  # characters; anything longer is data
_LONGEST_TITLE = 300  # every block below it is tested against it
_NAME = r"[A-Za-z][\w.-]*\w"
_LEADING_NAME = re.compile(
    rf"[^\w`]*(?:\d+[.)]\s*)?(?:Tool:\s*)?(?:`({_NAME})(?:\([^`]*\))?`"
    rf"|([a-z][a-z0-9]*(?:[_-][A-Za-z0-9]++|[A-Z][a-z]+)+|[A-Z]\w+Tool)(?:\([^()]*\))?)"
    r"(?=\s*$|\s*[:(]|\s+[-\u2013\u2014→]|\s*\n|\s+[^\w\s`,/])"
)
_PARAMETERS = re.compile(
    r"\W*((required|optional|input) )?(inputs?|param(eter)?s?|arg(ument)?s?)\b(\W*$|:)", re.I
)
_SETTINGS = re.compile(
    r"variable|\benv\b|setting|option|flag|config|propert|\bfields?\b|\bkey\b|header", re.I
)
_SETTING_NAME = re.compile(r"\W*?`?(--?[a-z]|[A-Z][A-Z0-9]*_[A-Z0-9_]+\b)")
_TYPED = re.compile(r"\((?:optional|required|str|int|num|bool|float|array|list|object|dict|enum)", re.I)
_ASIDE = re.compile(
    r"\W*(returns?|outputs?|examples?|use cases?|usage|source|best for|tip|see|rationale|date|status)\s*:",
    re.I,
)
_DEFAULT = re.compile(
    r"\bdefaults?(?: value)?(?: is| to|:|\s*=)?\s+(`[^`]+`|\"[^\"]*\"|'[^']*'"
    r"|-?\d[\d,]*(?:\.\d+)?(?=\s*(?:[),;]|\.?$))|true\b|false\b)",
    re.I,
)


@dataclass
class _Section:
    title: str
    depth: int
    subject: str
    withdrawn: bool = False


class StatementReader:
    """Walks a doc's blocks, and knows which headings and list items each stands under."""

    def __init__(self) -> None:
        self._found: list[tuple[Statement, tuple[_Section, ...]]] = []
        self._sections: list[_Section] = []
        self._parents: list[Block] = []  # the paragraph that introduces a list, then its open items
        self._undescribed: Statement | None = None  # an entry that is only a name so far

    def read(self, blocks: list[Block]) -> list[Statement]:
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if block.kind == "unread" or len(block.text) >= _LONGEST_BLOCK:
                self._found.append((Statement("unread", "", block.line, block.line, ()), ()))
            elif block.kind == "heading":
                self._open(block, is_title=block is blocks[0] or block.depth == 1)
            elif block.kind != "code" and block.text.strip():
                self._read_text(block, following)
        return [found for found, sections in self._found if not any(s.withdrawn for s in sections)]

    def _open(self, heading: Block, is_title: bool) -> None:
        self._sections = [section for section in self._sections if section.depth < heading.depth]
        title = re.sub(r"^[^\w`]*(\d+[.)]\s+)?|(?<![^\w?`)])[^\w?`)]+$", "", heading.text)[:_LONGEST_TITLE]
        name = "" if is_title else _leading_name(heading.text)
        if (
            not name
            and re.fullmatch(r"`?[a-z]+`?( \(.*\))?", title)
            and self._under(re.compile(r"\btools\b"))
        ):
            name = title.split()[0].strip("`")
        self._sections.append(_Section(title, heading.depth, name))
        self._parents, self._undescribed = [], None
        if name:
            self._add(
                "setting" if _SETTING_NAME.match(name) else "entry", heading, heading.text, heading.line, name
            )
        elif re.search(r"\d", heading.text) and "tools" in title.lower():
            self._add("mention", heading, heading.text, heading.line)

    def _read_text(self, block: Block, following: Block | None) -> None:
        if self._sections and _WITHDRAWN.match(block.text):
            self._sections[-1].withdrawn = True
        if block.kind != "row":
            self._parents = [parent for parent in self._parents if parent.depth < block.depth]
        name = _leading_name(block.text) if block.kind != "paragraph" or len(block.text.split()) == 1 else ""
        if form := self._reference_form(block, name):
            self._add(form, block, block.text, block.line, name if form == "entry" else "")
        elif not block.only_links:
            introduces = following is not None and following.kind in ("code", "row")
            for form, text, line in self._sentences(block, introduces):
                self._add(form, block, text, line)
        if block.kind == "item" or (
            block.kind == "paragraph" and (name or block.text.endswith(":") or _PARAMETERS.match(block.text))
        ):
            self._parents.append(block)

    def _reference_form(self, block: Block, name: str) -> Form | None:
        """The form of a block that is a line of reference, to be taken whole."""
        lead = self._lead(block)
        if block.kind != "paragraph" and _SETTING_NAME.match(block.text) and not self._in_features():
            described = block.kind == "item" and self._under(_SECURITY) and sentences.is_claim(block.text)
            return None if described else "setting"
        if _PARAMETERS.match(block.text):
            return "parameter"
        listed = _PARAMETERS.match(lead) or self._under(_PARAMETERS, innermost=1)
        if block.kind != "paragraph" and (listed or (name and _TYPED.search(block.text[: len(name) + 20]))):
            return "parameter"
        if name and self._subject() and re.match(r"`\w+` \(", block.text):
            return "parameter"
        if name and not self._in_features():
            if any(_PARAMETERS.match(parent.text) for parent in self._parents):
                return "mention"
            is_setting = _SETTINGS.search(lead[-40:]) or (
                self._under(_SETTINGS) and not self._under(re.compile("tool"))
            )
            return "setting" if is_setting or self._subject() else "entry"
        if block.kind == "row":
            if _SETTINGS.search(lead) or any("default" in title.lower() for title, _ in block.cells):
                return "setting"
            about_features = re.search("feature|capabilit|tool", lead, re.I) or self._in_features()
            is_description = not block.only_links and len(block.text.split()) > 3
            if is_description and (about_features or self._under(_SECURITY)):
                return "feature" if self._in_features() else "prose"
            return "mention"
        return None

    def _sentences(self, block: Block, introduces: bool) -> Iterator[tuple[Form, str, int]]:
        lead = self._lead(block)
        advised = bool(lead) and sentences.is_advice(lead) and not sentences.is_claim(lead)
        instructions = self._under(_INSTRUCTIONS, innermost=2) and not self._in_features()
        offered = self._in_features() or sentences.offers(lead) or self._in_offers()
        listed = block.kind == "item" and not instructions and offered
        for index, (text, offset) in enumerate(sentences.split(block.text)):
            form: Form = "mention"
            if sentences.is_planned(text) or sentences.is_planned(lead):
                continue
            if sentences.says_nothing(text):
                pass
            elif listed and index == 0:
                form = (
                    "mention"
                    if text.endswith(":") or text[0] in '"“' or len(text.split()) < 2
                    else "feature"
                    if self._in_features()
                    else "prose"
                )
            elif advised or (_ASIDE.match(text) and len(text.split()) < 12) or _ASIDE.match(lead):
                pass
            elif instructions or (introduces and text.endswith(":") and "`" not in text):
                form = "prose" if sentences.is_about_the_product(text) else "mention"
            elif sentences.is_claim(text, described=bool(self._subject()) and not self._under(_SECURITY)) or (
                block.kind == "item" and index == 0 and self._lists_guards(text, lead)
            ):
                form = "prose"
            yield form, text, block.line + offset

    def _lists_guards(self, text: str, lead: str) -> bool:
        """A bullet with no verb is a claim if it names a guard, or completes a claim."""
        if sentences.is_advice(text) or len(text.split()) < 4:
            return False
        return sentences.is_claim(lead) or (self._under(_SECURITY) and speaks_of_security(text))

    def _add(self, form: Form, block: Block, text: str, line: int, name: str = "") -> None:
        if self._ignored():
            return
        end_line = line + text.count("\n")
        text = " ".join(text.split())
        entry, self._undescribed = self._undescribed, None
        if entry and form == "prose" and entry.subject == self._subject() and line - entry.end_line <= 2:
            entry.text, entry.end_line = f"{entry.text}: {text}", end_line
            return
        if form == "mention" and not re.search(r"`|_|--|\btools\b", text):
            return
        headings = tuple(section.title for section in self._sections)
        found = Statement(form, text, line, end_line, headings, name or self._subject(), self._lead(block))
        found.default = _default(block) if form in ("parameter", "setting") else ""
        if form in ("feature", "prose"):
            found.security = speaks_of_security(text) or self._under(_SECURITY, innermost=2, titles=True)
            found.mechanisms = tuple(mechanism.name for mechanism in mechanisms_in(text))
        found.elsewhere = sentences.names_another_program(
            " ".join((*headings[1:][-2:], found.lead, block.text))
        )
        found.historic = self._under(_HISTORY, titles=True) or sentences.is_historic(
            f"{found.lead} {block.text}"
        )
        self._found.append((found, tuple(self._sections)))
        if form == "entry" and len(re.sub(r"\(.*?\)", "", text).split()) <= 2:
            self._undescribed = found

    def _lead(self, block: Block) -> str:
        if block.cells:
            return block.cells[0][0]
        return sentences.split(self._parents[-1].text)[-1][0] if self._parents else ""

    def _subject(self) -> str:
        names = [section.subject for section in self._sections]
        names += [_leading_name(parent.text) for parent in self._parents]
        return next(filter(None, names), "")

    def _under(self, pattern: re.Pattern[str], innermost: int = 6, titles: bool = False) -> bool:
        """Whether a heading above matches. With `titles`, a short top-level one counts too."""
        sections = [s for s in self._sections if s.depth > 1 or (titles and len(s.title.split()) < 3)]
        return any(pattern.search(s.title.lower()) for s in sections[-innermost:] if not s.subject)

    def _in_features(self) -> bool:
        titles = [section.title.lower() for section in self._sections[-2:]]
        above = any(map(_FEATURES.search, titles)) or any(map(_WHY.match, titles[-1:]))
        return above and not re.search(r"\btools\b|config|example", titles[-1])

    def _in_offers(self) -> bool:
        """Whether it is an outer item under a heading such as "Available tools"."""
        is_outer = all(parent.kind != "item" for parent in self._parents)
        return is_outer and not self._subject() and self._under(_OFFERED, innermost=1)

    def _ignored(self) -> bool:
        if self._sections and re.fullmatch(r"(key |main )?features", self._sections[-1].title.lower()):
            return self._under(re.compile("roadmap|planned|future"))
        last = self._sections[-1:]
        return self._under(_IGNORED) or any(_IGNORED.match(s.title.lower()) for s in last if not s.subject)


def _leading_name(text: str) -> str:
    """The identifier that a heading, item or row is about, as in "`list_files` - Lists files"."""
    found = _LEADING_NAME.match(text)
    return (found[1] or found[2]) if found else ""


def _default(block: Block) -> str:
    for title, cell in block.cells:
        if title.lower().startswith("default"):
            return cell.strip("`\"'")
    values = _DEFAULT.findall(block.text)
    return values[0].strip("`\"'") if len(values) == 1 else ""
