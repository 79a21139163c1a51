"""What a step of a command line is: a look around, a change, a server or a check."""

import posixpath
import re
import zlib
from functools import cache

from stocktake.stepback.history.events import Edit, Run, clip
from stocktake.stepback.history.shell import Step


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LOOKS = _words(
    "cat ls ll grep egrep rg ag find fd head tail wc echo printf pwd which whereis type file stat du df ps"
    " lsof ss netstat sleep true false test [ [[ diff cmp sort uniq cut tr awk sed jq yq less tree date open"
    " printenv whoami id uname git gh cd pushd popd mkdir source . set wait for while until done fi }"
    " read exit tee xxd od strings nl basename dirname realpath readlink command stocktake pip pip3 brew apt"
    " docker docker-compose kubectl systemctl journalctl tmux uv poetry sqlite3 psql mysql redis-cli perl"
    " pgrep case esac"
)
_MOVES_FILES = _words("rm mv cp ln chmod chown touch patch")
_STOPS = _words("kill pkill killall")
_FORMATTERS = (("ruff", "format"), ("cargo", "fmt"), ("go", "fmt"))
_INSTALLS = "install uninstall add remove update upgrade"
_CHANGING = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), f"{_INSTALLS} i ci link rebuild dedupe"),
    **dict.fromkeys(
        ("pip", "pip3", "uv", "poetry", "conda", "brew", "apt", "apt-get"), f"{_INSTALLS} sync lock"
    ),
    **dict.fromkeys(("docker", "docker-compose", "systemctl", "service", "pm2"), "restart up start reload"),
    **dict.fromkeys(("cargo", "bundle", "gem", "composer"), f"{_INSTALLS} clean"),
    "go": "get mod clean generate",
    "git": "checkout restore revert reset apply cherry-pick pull merge",
    "prisma": "generate migrate",
    "sqlx": "migrate database",
    "alembic": "upgrade downgrade",
}
_PACKAGE_RUNNERS = _words("npm pnpm yarn bun deno make just mise task turbo nx")
_WITH_VERBS = _PACKAGE_RUNNERS | _words("go cargo dotnet swift mix")
_INTERPRETERS = _words("python node tsx ts-node bash sh zsh ruby php java")
_BUILD_TOOLS = {"mvn": "mvn", "mvnw": "mvn", "gradle": "gradle", "gradlew": "gradle"}
_SERVERS = _words(
    "uvicorn gunicorn hypercorn nodemon http.server serve runserver dev start bootRun spring-boot:run"
)
_NAME_OPTIONS = _words(
    "-k -t -run --run -g --grep --testNamePattern --test-name-pattern --tests -Dtest -m --test"
)
_PLACE_OPTIONS = _words("--filter -F --workspace -w --prefix -C --cwd -pl --package")
_VALUE_OPTIONS = _words(
    "-p -n -c -o -W -j -timeout --timeout -count -tags --tb --maxfail --reporter --config --project --format"
    " --output-format --max-warnings --features --cov --ignore --deselect --color --testTimeout --select -s"
)
# These change what is printed, not what happens.
_DISPLAY_VARIABLE = r"COLOR|DEBUG|VERBOSE|LOG|TRACE|^(?:CI|TERM|COLUMNS|PAGER|PYTHONUNBUFFERED)$"
_WRITES_FILES = r"""write_text\(|writeFileSync\(|open\([^()]*,\s*['"][wa]"""
_LOGIN = r"( (?:-u|--user|-b|--cookie|--auth) |(?i:cookie): )(?:'[^']*'|(?<=: )[^']*|\S+)"
_SCRATCH = ("/dev/", "/tmp/", "/private/tmp/", "/var/folders/", "$")


def is_scratch(path: str) -> bool:
    return path.startswith(_SCRATCH) or path.endswith((".log", ".out"))


def located(folder: str, path: str) -> str:
    """A path as a command in that folder means it, on any system."""
    path = path.replace("\\", "/")
    return posixpath.normpath(path if path[1:3] == ":/" else posixpath.join(folder, path))


def settings(variables: list[str]) -> list[str]:
    return [clip(one) for one in variables if not re.search(_DISPLAY_VARIABLE, one.partition("=")[0])]


def change_of(step: Step, in_background: bool) -> Edit | None:
    program, arguments = step.program, step.words[1:]
    plain = [word for word in arguments if word and word[0] != "-"]
    if program.endswith(("test", "jest")) or plain[:1] == ["test"]:
        return None  # its operands may be any words, such as "add" or "start"
    written = [*step.writes, *(stage[-1] for stage in step.filters if stage[:1] == ["tee"])]
    written = [path for path in written + (plain if program == "tee" else []) if not is_scratch(path)]
    command = clip(step.text)
    if program in ("cat", "echo", "printf", "tee", "jq", "sed", "awk") and written:
        return Edit(path=written[0], command=f"{command} > {written[0]}")
    in_place = program in ("sed", "perl") and any(re.match(r"-[a-z0]*i|--in-place", w) for w in arguments)
    if (in_place or program in _MOVES_FILES) and plain:
        return None if is_scratch(plain[-1]) else Edit(path=plain[-1], command=command)
    if program in _INTERPRETERS and re.search(_WRITES_FILES, step.script or step.text):
        return Edit(command=f"{program}, with a script that writes files")
    if _formats(step):
        return Edit(command=command, incidental=True)
    if program in ("export", "unset"):
        return Edit(command=command) if settings(plain) else None
    if program in _STOPS or (program == "find" and "-delete" in arguments):
        return Edit(command=command, restarts=program in _STOPS)
    if not _words(_CHANGING.get(program, "")).isdisjoint(plain[:2]) and "run" not in plain[:1]:
        restarts = "restart" in _CHANGING[program]
        return None if program == "git" and "-b" in arguments else Edit(command=command, restarts=restarts)
    serves = not _SERVERS.isdisjoint([program, *plain[:2]]) or (program == "flask" and "run" in plain)
    unattended = (step.then == "&" or in_background) and not re.search(
        "test|build|lint|check|curl", step.text
    )
    if program and program not in _LOOKS and (serves or unattended):
        reloads = bool(re.search(r"reload|watch|nodemon|runserver|--debug|--hot|\b(?:dev|vite)\b", step.text))
        return Edit(command=command, server=command, restarts=True, reloads=reloads)
    return None


def _formats(step: Step) -> bool:
    words = step.words
    if step.program in ("prettier", "gofmt", "goimports"):
        return "--write" in words or "-w" in words
    rewrites = step.program in ("black", "isort") or (step.program, *words[1:2]) in _FORMATTERS
    return rewrites and not any(word.startswith(("--check", "--diff")) for word in words)


def check_of(step: Step, folder: str) -> Run | None:
    """Any program that is not known to be a mere look around may be how the user checks."""
    program, arguments = step.program, step.words[1:]
    builds_image = program in ("docker", "docker-compose") and "build" in arguments[:2]
    if not program or (program in _LOOKS and not builds_image):
        return None
    if {"--help", "--version", "--collect-only", "--co", "--listTests"}.intersection(arguments):
        return None
    run = Run(command=clip(step.text), variables=settings(step.variables)[:8])
    if program in ("curl", "wget", "http", "xh"):
        addresses = [word for word in arguments if re.match(r"https?://|localhost|127\.0|\$\{?\w+\}?/", word)]
        run.tool, run.command = "curl", clip(re.sub(_LOGIN, r"\1[redacted]", step.text))
        run.targets = tuple(clip(_endpoint(address)) for address in addresses[:1])
        return run
    inline = next((word for word in arguments if word in ("-c", "-e", "-p", "--eval")), None)
    if program in _INTERPRETERS and (inline or step.script):
        run.tool = f"{program} {zlib.crc32(ascii([step.script, arguments]).encode()):x}"
        return run
    if program == "node" and "--test" in arguments:
        program, arguments = "node:test", [word for word in arguments if word != "--test"]
    plain, names = _operands(program, arguments)
    run.tool, plain = _tool(program, plain)
    paths = [word for word in plain if "/" in word or "." in word or word in ("test", "tests", "src")]
    names += [word for word in plain if word not in paths]
    names += [word.rpartition("::")[2] for word in paths if "::" in word]
    places = [word.partition("::")[0].removesuffix("...") for word in paths] or ["."]
    run.targets = tuple(clip(located(folder, place)) for place in places[:12])
    run.filters = tuple(clip(name) for name in names[:12])
    return run


def _endpoint(address: str) -> str:
    bare = re.sub(r"^\w+://(?:[^/@]*@)?|[?#].*", "", address).replace("127.0.0.1", "localhost")
    return re.sub(r"/(?:\d+|[\da-f-]{16,})(?=/|$)", "/ID", bare).rstrip("/")


def _operands(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The words that are no options, and the names that options narrow the check to."""
    plain, names = [], []
    remaining = iter(arguments)
    for word in remaining:
        option, has_value, value = word.partition("=")
        if option == "--run" or (option == "-s" and program != "unittest"):
            continue
        if option in _NAME_OPTIONS or option in _PLACE_OPTIONS or (program, option) == ("cargo", "-p"):
            names.append(value if has_value else next(remaining, ""))
        elif option in _VALUE_OPTIONS and not has_value:
            next(remaining, None)
        elif word and word[0] not in "-<":
            plain.append(word)
    return plain, names


def _tool(program: str, plain: list[str]) -> tuple[str, list[str]]:
    """The check's name, and the operands that are not part of that name."""
    if program in _BUILD_TOOLS:
        tests = any(re.search("(?i)test$|verify|package|install|build|check", goal) for goal in plain)
        return f"{_BUILD_TOOLS[program]} {'test' if tests else 'compile'}", []
    if program in _WITH_VERBS or program in _INTERPRETERS:
        if program in _PACKAGE_RUNNERS and plain[:1] in (["run"], ["exec"]):
            plain = plain[1:]
        verb = posixpath.basename(plain[0]) if plain else ""
        if verb in ("jest", "vitest", "tsc", "eslint", "playwright"):
            return _tool(verb, plain[1:])
        return clip(f"{'npm' if program in ('pnpm', 'yarn') else program} {verb}".strip()), plain[1:]
    if program in ("ruff", "biome") and plain[:1] == ["format"]:
        return f"{program} format", plain[1:]
    has_verb = program != "pytest" and plain[:1] in (["run"], ["check"], ["test"])
    return clip(program), plain[has_verb:]
