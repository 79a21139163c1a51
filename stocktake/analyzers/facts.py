"""What one cheap pass over a source file yields, in the same form for every language.

Facts are a pure function of a file's bytes and its language, so they are cached by content.

A *chain* spells an expression with its arguments left out: `self.client.get()`, `Store().save()`,
`rows[].name`, `super().run()`. `()` is a call or a construction, `[]` an element. A type is the chain that
would make one: `store: Store` binds `store` to `Store()`, and `stores: Store[]` to `[Store()]`, whose
element is a `Store()`. A chain whose root has no name, as in `(a or b).save()`, starts with `?`.
In the statically typed languages, a constant that is one word is bound to that word in double quotes.
"""

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

type Placed = Sequence[tuple[str, int]]  # each with its line

_BETWEEN = "\0"  # `sources.prepare` leaves none in a file


class Kind(IntEnum):
    MODULE = 0  # always the first definition: the code that runs on import
    CLASS = 1
    FUNCTION = 2  # a method is a function whose parent is a class
    CALLBACK = 3  # a function with no name of its own, passed or returned where it is written


class Import(Struct, array_like=True, gc=False, frozen=True):
    module: str  # as written: "..util", "os.path", "./x.js"
    name: str  # "" for the module itself, "*" for all it exports, "default" for a default export
    alias: str  # the name it is bound to here; "" if none
    line: int
    loads: bool = True  # not if only a type checker reads it


class Definition(Struct, array_like=True, gc=False):
    kind: Kind
    name: str  # not qualified; a test written as a callback has its title
    parent: int  # index in the file's definitions; -1 for the module
    line: int  # of the name
    start_line: int  # decorators included
    body_line: int  # of the first statement that runs, so after any docstring
    end_line: int
    params: tuple[str, ...] = ()
    receiver: str = ""  # the name that stands for the instance in a method: self, cls, this
    decorators: tuple[str, ...] = ()  # chains
    bases: tuple[str, ...] = ()  # chains
    # The rest is about its own code, not that of definitions inside it.
    # Packed, because a large project has half a million of them: see the properties below.
    packed_chains: str = ""
    chain_lines: tuple[int, ...] = ()
    packed_texts: str = ""
    text_lines: tuple[int, ...] = ()
    bindings: tuple[tuple[str, str], ...] = ()  # (name or `self.name`, chain of its value or type)
    returns: tuple[str, ...] = ()  # chains of what it returns or yields, or of its declared type
    complexity: int = 1  # cyclomatic
    stub: bool = False  # abstract, an overload, or a body that does nothing
    words: str = ""  # its vocabulary, from `analyzers.words`
    # What it replaces with a mock, as (module, chain): ("", "store.save") for something in scope,
    # ("pkg.store", "Store.save") by name, ("./store.js", "") for a whole module.
    # The chain is "?.save" if the owner is computed.
    patches: tuple[tuple[str, str], ...] = ()
    # In the statically typed languages: "private", "override", "extension", "macro",
    # "test" (built only for tests),
    # "implicit" (the runtime calls it), "module" (a class that is a Rust `mod`), "part" (a class that only
    # adds methods to the one of its name) and "partial" (one of several declarations).
    # In JavaScript: "private" (or not exported), and "static" (a class with code that runs on import).
    modifiers: tuple[str, ...] = ()

    @property
    def chains(self) -> list[str]:
        """Its calls, and the names that it reads, as often as they are written."""
        return self.packed_chains.split(_BETWEEN) if self.chain_lines else []

    @property
    def texts(self) -> list[str]:
        """Its short string literals."""
        return self.packed_texts.split(_BETWEEN) if self.text_lines else []

    @property
    def references(self) -> Placed:
        return tuple(zip(self.chains, self.chain_lines, strict=True))

    @references.setter
    def references(self, placed: Placed) -> None:
        self.packed_chains, self.chain_lines = _packed(placed)

    @property
    def strings(self) -> Placed:
        return tuple(zip(self.texts, self.text_lines, strict=True))

    @strings.setter
    def strings(self, placed: Placed) -> None:
        self.packed_texts, self.text_lines = _packed(placed)


def _packed(placed: Placed) -> tuple[str, tuple[int, ...]]:
    if not placed:
        return "", ()
    texts, lines = zip(*placed, strict=True)
    return _BETWEEN.join(texts), lines


class TestCase(Struct, array_like=True, gc=False, frozen=True):
    """A definition that a test runner would run, if its file is a test file."""

    __test__ = False

    definition: int
    role: str = "test"  # or "setup": a hook that runs around the tests in its parent definition
    skipped: bool = False  # always, not only under a condition
    asserts: bool = True


class FileFacts(Struct, array_like=True, gc=False):
    definitions: list[Definition]
    imports: list[Import]
    exports: list[
        tuple[str, str]
    ] = []  # (exported name, local chain), where the two differ; `a.b.C` in a package
    tests: list[TestCase] = []
    unparsed_line: int = 0  # the first line that the grammar could not read, or 0
    content_id: str = ""  # the digest of the source that they were read from
