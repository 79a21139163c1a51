"""Node's modules for settings, paths and files, and the parsers of data files."""

import posixpath

from stocktake.analyzers.evaluation import access
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import (
    REMOTE,
    USERS_FILE,
    absolute,
    below,
    children,
    exists,
    parse_data,
    read_text,
)
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.plain import EXIT, IDENTITY, constant, pure
from stocktake.analyzers.evaluation.values import (
    OUTSIDE,
    Model,
    Native,
    Object,
    Sequence,
    Value,
    settable,
    usual,
)

LIBRARY = Library()


class _Environment(Model):
    def attribute(self, machine: Machine, name: str) -> Value:
        return settable(None)

    def index(self, machine: Machine, key: Value) -> Value:
        return settable(None)


for _process in ("global.process", "process"):
    LIBRARY.add(_Environment(), _process + ".env")
    LIBRARY.add(OUTSIDE, _process + ".argv")
    LIBRARY.add(EXIT, _process + ".exit")
    LIBRARY.add(constant(USERS_FILE), _process + ".cwd")

LIBRARY.add(pure(lambda *pieces: posixpath.normpath("/".join(pieces))), "path.join")
LIBRARY.add(constant(OUTSIDE), "util.parseArgs", "minimist.default", "yargs.default", "commander.Command")
LIBRARY.add(OUTSIDE, "commander.program")
LIBRARY.add(pure(posixpath.dirname), "path.dirname")
LIBRARY.add(pure(lambda path, suffix="": posixpath.basename(path).removesuffix(suffix)), "path.basename")
LIBRARY.add(pure(lambda path: posixpath.splitext(path)[1]), "path.extname")
LIBRARY.add(pure(lambda url: url.removeprefix("file://")), "url.fileURLToPath")
LIBRARY.add(Native(lambda machine, path: Object({"href": path})), "url.pathToFileURL")
LIBRARY.add(
    constant(REMOTE),
    "axios.get",
    "axios.create",
    "node-fetch.default",
    "@modelcontextprotocol/sdk.Client",
    "@modelcontextprotocol/client.Client",
)
LIBRARY.add(IDENTITY, "dedent.default", "ts-dedent.default", "ts-dedent.dedent")
for _parser in ("yaml.parse", "js-yaml.load"):
    LIBRARY.add(Native(lambda machine, text, *_: parse_data(machine, text, "YAML")), _parser)


@LIBRARY.function("path.resolve")
def _resolve(machine: Machine, *pieces: Value) -> Value:
    start = max((at for at, piece in enumerate(pieces) if str(usual(piece)).startswith("/")), default=0)
    return pure(lambda *known: absolute(posixpath.join(*known))).run(machine, *pieces[start:])


@LIBRARY.function("global.URL", "url.URL")
def _url(machine: Machine, location: Value, base: Value = None) -> Value:
    if not (isinstance(base, str) and base.startswith("file://")):
        return OUTSIDE
    path = posixpath.normpath(posixpath.join(posixpath.dirname(base.removeprefix("file://")), location))
    return "file://" + path


@LIBRARY.function("fs.*.readFileSync", "fs.*.readFile")
def _read(machine: Machine, location: Value, *options: Value) -> Value:
    return read_text(machine, location)


LIBRARY.add(Native(exists), "fs.existsSync")


def _entry(machine: Machine, folder: str, name: str = "") -> Object:
    is_folder = bool(below(machine, posixpath.join(folder, name)))
    return Object({"name": name, "isDirectory": constant(is_folder), "isFile": constant(not is_folder)})


LIBRARY.add(Native(_entry), "fs.*.statSync", "fs.*.stat", "fs.*.lstatSync")


@LIBRARY.function("fs.*.readdirSync", "fs.*.readdir")
def _list_folder(machine: Machine, folder: Value, options: Value = None) -> Value:
    deep = access.attribute(machine, options, "recursive") is True
    names = below(machine, folder) if deep else children(machine, folder)
    if not names:
        return Sequence(rest=USERS_FILE)
    # The code is written for the compiled folder, where each TypeScript file has become JavaScript.
    names += [
        name.removesuffix("ts") + "js"
        for name in names
        if name.endswith(".ts") and not name.endswith(".d.ts")
    ]
    if access.attribute(machine, options, "withFileTypes") is True:
        return Sequence(_entry(machine, folder, name) for name in names)
    return Sequence(names)
