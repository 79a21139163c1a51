"""Go's standard library, as far as it shapes names, descriptions and lists of tools."""

import re

from stocktake.analyzers.evaluation import access, containers
from stocktake.analyzers.evaluation.calls import call
from stocktake.analyzers.evaluation.dialect import Library
from stocktake.analyzers.evaluation.files import REMOTE
from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import concatenate, operate, update
from stocktake.analyzers.evaluation.plain import IDENTITY, constant, pure, replaced, shallow_copy
from stocktake.analyzers.evaluation.values import (
    OUTSIDE,
    UNKNOWN,
    Class,
    Native,
    Object,
    Sequence,
    Table,
    Value,
    settable,
    usual,
)
from stocktake.analyzers.languages.go.library.builtins import ERROR

LIBRARY = Library()
_VERB = re.compile(r"(%[-+# 0-9.]*[a-zA-Z%])")

for _name, _function in {
    "ToLower": str.lower,
    "ToUpper": str.upper,
    "TrimSpace": str.strip,
    "Trim": str.strip,
    "TrimPrefix": str.removeprefix,
    "TrimSuffix": str.removesuffix,
    "HasPrefix": str.startswith,
    "HasSuffix": str.endswith,
    "Contains": str.__contains__,
    "Split": str.split,
    "Fields": str.split,
    "Replace": replaced,
    "ReplaceAll": replaced,
    "Title": str.title,
}.items():
    LIBRARY.add(pure(_function), "strings." + _name)  # type: ignore[arg-type]
LIBRARY.add(pure(str), "strconv.Itoa")
LIBRARY.add(
    Native(lambda machine, source, separator: containers.joined(machine, separator, source)), "strings.Join"
)
LIBRARY.add(constant(ERROR), "errors.New", "fmt.Errorf")
LIBRARY.add(Native(lambda machine, name: settable("")), "os.Getenv")
LIBRARY.add(
    constant(REMOTE),
    "net/http.Get",
    "mark3labs/mcp-go/client.NewClient",
    "modelcontextprotocol/go-sdk/mcp.NewClient",
)
LIBRARY.add(OUTSIDE, "os.Args")
LIBRARY.add(Native(lambda machine, name: Sequence([settable(""), settable(False)], "tuple")), "os.LookupEnv")
LIBRARY.add(IDENTITY, "encoding/json.RawMessage", "k8s-io/utils/ptr.To", "utils/ptr.To", "samber/lo.ToPtr")
LIBRARY.add(Native(lambda machine, value: Sequence([value, None], "tuple")), "encoding/json.Marshal")
LIBRARY.add(Native(lambda machine, source, item: operate(machine, "in", item, source)), "slices.Contains")
LIBRARY.add(Native(containers.chained), "slices.Concat")
LIBRARY.add(
    Native(lambda machine, source, *_: containers.copied(machine, source)),
    "slices.Collect",
    "slices.Sorted",
    "slices.SortedFunc",
    "slices.Values",
    "slices.Compact",
)
LIBRARY.add(Native(shallow_copy), "slices.Clone", "maps.Clone")
LIBRARY.add(Native(update), "maps.Copy")
LIBRARY.add(Native(lambda machine, table: access.keys(table)), "maps.Keys")
LIBRARY.add(Native(lambda machine, table: access.values(table)), "maps.Values")
LIBRARY.add(Native(lambda machine, function: call(machine, function, [])), "sync.Once().Do")
LIBRARY.add(IDENTITY, "sync.OnceValue", "sync.OnceValues", "sync.OnceFunc")
for _name in ("String", "Bool", "Int"):
    LIBRARY.add(Native(lambda machine, name, default, usage: settable(default)), "flag." + _name)


def _write_text(machine: Machine, builder: Object, text: Value) -> None:
    machine.write(builder, "%text", concatenate(machine, [builder.fields.get("%text", ""), text]))


_BUILDER_METHODS = {
    "WriteString": Native(_write_text),
    "String": Native(lambda m, builder: builder.fields.get("%text", "")),
}
LIBRARY.add(Class("Builder", fields=_BUILDER_METHODS), "strings.Builder")
LIBRARY.add(
    Native(
        lambda m, builder, *args: _write_text(m, builder, call(m, LIBRARY.get("fmt.Sprintf"), list(args)))
    ),
    "fmt.Fprintf",
)


def _setting(machine: Machine, settings: Object, key: Value) -> Value:
    return settable(access.index(machine, settings.model, key, OUTSIDE))


_VIPER = Class(
    "Viper",
    [UNKNOWN],
    {
        "SetDefault": Native(
            lambda machine, settings, key, value: access.set_index(machine, settings.model, key, value)
        ),
        **dict.fromkeys(("Get", "GetString", "GetBool", "GetInt", "GetStringSlice"), Native(_setting)),
    },
)


@LIBRARY.function("spf13/viper.New")
def _new_viper(machine: Machine) -> Value:
    settings = Object(cls=_VIPER)
    settings.model = Table()
    return settings


@LIBRARY.function("slices.ContainsFunc")
def _contains(machine: Machine, source: Value, test: Value) -> Value:
    return containers.some(machine, source, lambda item: call(machine, test, [item]))


@LIBRARY.function("slices.DeleteFunc")
def _delete(machine: Machine, source: Value, test: Value) -> Value:
    return containers.filtered(
        machine, source, lambda item: operate(machine, "==", call(machine, test, [item]), False)
    )


@LIBRARY.function("fmt.Sprintf")
def _format(machine: Machine, template: Value, *args: Value) -> Value:
    remaining, pieces = iter(args), []
    for position, piece in enumerate(_VERB.split(usual(template))):
        if position % 2 == 0 or piece == "%%":
            pieces.append(piece.replace("%%", "%"))
        else:
            pieces += ['"', next(remaining, UNKNOWN), '"'] if piece == "%q" else [next(remaining, UNKNOWN)]
    return concatenate(machine, pieces)
