"""What is read from JavaScript and TypeScript, judged by the calls that link."""

import textwrap

import pytest

from stocktake.analyzers.facts import Kind
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.languages.javascript.facts import read_facts

STORE = """
    export class Store {
        save() {}
        get self(): Store { return this; }
    }
    export function open(): Store { return new Store(); }
"""


def facts(source, grammar="typescript"):
    return read_facts(grammar, textwrap.dedent(source).lstrip("\n").encode())


def reached_from_main(project):
    """The functions that `main` surely leads to."""
    graph = CallGraph(project.load())
    roots = [index for index, (_, definition) in graph.functions.items() if definition.name == "main"]
    reached = (index for index in graph.reach(roots) if graph.definition(index).kind is Kind.FUNCTION)
    return {graph.place(index).name for index in reached} - {"main"}


def cases(source):
    found = facts(source)
    return [(found.definitions[test.definition].name, test.role, test.skipped) for test in found.tests]


@pytest.mark.parametrize(
    ("library", "use"),
    [
        ("export function run() {}", "import { run as go } from './lib.js';\nconst main = () => go()"),
        ("export const run = async () => {}", "import * as lib from './lib';\nconst main = () => lib.run()"),
        ("export default function run() {}", "import go from './lib';\nconst main = () => go()"),
        ("function run() {}\nexport { run as go }", "import { go } from './lib';\nconst main = () => go()"),
        ("exports.run = function () {}", "const { run } = require('./lib');\nconst main = () => run()"),
        ("module.exports = { run() {} }", "const lib = require('./lib');\nconst main = () => lib.run()"),
        ("module.exports = function run() {}", "const go = require('./lib');\nconst main = () => go()"),
        ("function run() {}\nmodule.exports = { go: run }", "const main = () => require('./lib').go()"),
        (
            "export function run() {}",
            "async function main() {\nconst { run } = await import('./lib'); run() }",
        ),
        ("export const run = memo(() => {})", "import { run } from './lib';\nconst main = () => run()"),
        (
            "exports.run = exports.x = void 0;\nfunction run() {}\nexports.run = run;",
            "const lib_1 = __importStar(require('./lib'));\nfunction main() { (0, lib_1.run)() }",
        ),
        (
            "var all = {};\n__export(all, { go: () => run });\nmodule.exports = __toCommonJS(all);\n"
            "function run() {}",
            "var import_lib = __toESM(require('./lib'));\nfunction main() { (0, import_lib.go)() }",
        ),
    ],
)
def test_calls_link_across_module_systems(project, library, use):
    project.write("lib.js", library + "\nfunction idle() {}")
    project.write("app.js", use)
    assert reached_from_main(project) == {"run"}


@pytest.mark.parametrize(
    "barrel",
    [
        "export * from './lib'",
        "export { run } from './lib'",
        "module.exports = require('./lib')",
        "module.exports = { ...require('./lib') }",
        "__exportStar(require('./lib'), exports)",
        "var lib_1 = require('./lib');\n"
        "Object.defineProperty(exports, 'run', { get: function () { return lib_1.run; } });",
    ],
)
def test_re_exports(project, barrel):
    project.write("lib.js", "export function run() {}")
    project.write("barrel.js", barrel)
    project.write("app.js", "import { run } from './barrel';\nfunction main() { run() }")
    assert reached_from_main(project) == {"run"}


@pytest.mark.parametrize(
    "code",
    [
        "function main(store: Store | undefined) { store?.save() }",
        "function main({ store }: { store: Store }) { store.save() }",
        "interface Options { store: Store }\nfunction main({ store }: Options) { store!.save() }",
        "function main(stores: Store[]) { for (const store of stores) store.save() }",
        "function main(stores: Array<Store>) { stores.filter((s) => s).forEach((s) => s.save()) }",
        "function main(stores: Map<string, Store>) { stores.get('a')?.save() }",
        "function main(store: ReturnType<typeof open>) { store.self.save() }",
        "function main(given) { const store = given ?? new Store(); store.save.call(store) }",
        "function main(given) { (given as Store).save() }",
        "function main() { const { store } = make(); store.save() }\nconst make = () => ({ store: open() })",
        "class A { constructor(private store: Store) {}\nmain() { this.store.save() } }",
        "class A { #store = open();\nmain = () => this.#store.save() }",
        "class A extends Store { main() { super.save() } }",
        "let store;\nfunction start() { store = open() }\nfunction main() { store.save() }",
        "const api = { put() { open().save() } };\nfunction main() { api.put() }",
        "namespace Api { export function put() { open().save() } }\nfunction main() { Api.put() }",
        "function A() {}\nA.prototype.put = () => open().save();\nfunction main() { new A().put() }",
        "function main() { register({ handler: () => open().save() }) }",
    ],
)
def test_the_type_of_a_receiver_is_followed(project, code):
    project.write("store.ts", STORE)
    project.write("app.ts", "import { Store, open } from './store';\n" + code)
    assert "Store.save" in reached_from_main(project)


def test_a_parameter_hides_a_function_of_the_same_name(project):
    project.write("app.js", "function run() {}\nfunction main({ run }) { run() }")
    assert reached_from_main(project) == set()


def test_components_are_called_and_tags_are_not(project):
    project.write("app.tsx", "function Card() {}\nfunction div() {}\nconst main = () => <div><Card /></div>")
    assert reached_from_main(project) == {"Card"}


def test_a_method_with_its_decorators_comment_and_branches():
    *_, abstract, method = facts(
        """
        abstract class Api {
            abstract close(): void;
            find(id: string): void;
            /** Rejects strangers. */
            @Get("/users")
            async find(id, { deep = true }) {
                if (id && deep) return 1;
                else if (id) return 2;
            }
        }
        """
    ).definitions
    assert (abstract.name, abstract.stub) == ("close", True)
    assert (method.start_line, method.line, method.body_line, method.end_line) == (5, 6, 7, 9)
    assert (method.params, method.decorators, method.complexity) == (("id", "deep"), ("Get()",), 4)
    assert "strangers" in method.words.split()


def test_tests_hooks_and_what_is_skipped():
    source = """
        import { test as check } from "node:test";
        describe("store", () => {
            beforeEach(() => {});
            it.concurrent.each([1])("saves %s", async () => {});
            it.each`a`("tabled", function () {});
            it.skipIf(slow)("sometimes", () => {});
            it.skip("off", () => {});
            it.todo("later");
            describe.skip("old", () => { describe("deep", () => { test("nested", () => {}); }); });
        });
        check("parent", async (t) => { await t.test("child", { skip: true }, () => {}); });
        const own = test.extend({});
        own("extended", named);
        pattern.test("text", () => {});
        describeTable("users", connection);
        setup(options);
    """
    assert cases(source) == [
        ("beforeEach", "setup", False),
        ("saves %s", "test", False),
        ("tabled", "test", False),
        ("sometimes", "test", False),
        ("off", "test", True),
        ("nested", "test", True),
        ("parent", "test", False),
        ("child", "test", True),
        ("extended", "test", False),
    ]


@pytest.mark.parametrize(
    ("body", "asserts"),
    [
        ("expect(run()).toBe(1)", True),
        ("equal(run(), 1)", True),
        ("t.assert.ok(run())", True),
        ("run().should.equal(1)", True),
        ("items.forEach((item) => expect(item).toBe(1))", True),
        ("same(run())", True),
        ("run()", False),
    ],
)
def test_whether_a_test_asserts(body, asserts):
    helpers = "import { equal } from 'node:assert';\nfunction same(x) { equal(x, 1) }\n"
    assert facts(helpers + f"test('it', (t) => {{ {body} }})").tests[0].asserts is asserts


@pytest.mark.parametrize(
    ("code", "patches"),
    [
        ("vi.mock('./store.js')", [("./store.js", "")]),
        (
            "jest.mock('./store', () => ({ ...jest.requireActual('./store'), open: fake }))",
            [("./store", "open")],
        ),
        ("vi.mock(import('./store'), { spy: true })", []),
        ("mock.module('./store', () => ({}))", [("./store", "")]),
        ("vi.spyOn(store, 'save')", []),
        ("vi.spyOn(Store.prototype as any, 'save').mockResolvedValue(1)", [("", "Store.save")]),
        ("const spy = jest.spyOn(store, 'save'); spy.mockReturnValue(1)", [("", "store.save")]),
        ("mock.method(store, 'save', () => 1)", [("", "store.save")]),
        ("sinon.stub(store, 'save')", [("", "store.save")]),
        ("store.save = vi.fn()", [("", "store.save")]),
    ],
)
def test_what_a_test_replaces(code, patches):
    assert list(facts(code).definitions[0].patches) == patches


def test_naming_a_function_is_not_using_it():
    found = facts("export default run; exports.a = lib.a; typeof run; x instanceof Store; vi.mocked(run)")
    assert [chain for chain, _ in found.definitions[0].references] == ["x", "vi.mocked()"]


def test_what_only_runs_as_a_script_is_not_the_modules():
    module, script = facts("if (require.main === module) { start() }").definitions
    assert ("start()", 1) not in module.references
    assert (script.name, script.references) == ("__main__", (("start()", 1),))


def test_a_broken_file_gives_what_could_be_read():
    found = facts("function before() {}\nconst = ;\nfunction after() {}")
    assert ([each.name for each in found.definitions[1:]], found.unparsed_line) == (["before", "after"], 2)


@pytest.mark.parametrize(
    ("code", "complete"),
    [
        pytest.param("a" + " + a" * 5000, True, id="sum"),
        pytest.param("a" + ".b()" * 5000, True, id="chain"),
        pytest.param("if (a) {}" + " else if (a) {}" * 5000, True, id="ladder"),
        pytest.param("[" * 5000 + "]" * 5000, False, id="arrays"),
        pytest.param("f(() => {" * 2000 + "})" * 2000, False, id="callbacks"),
    ],
)
def test_deep_nesting_is_read_or_reported(code, complete):
    found = facts(code + ";\nfunction after() {}", "javascript")
    assert (found.definitions[-1].name, found.definitions[-1].parent) == ("after", 0)
    assert found.unparsed_line == (0 if complete else 1)


def test_an_object_is_named_after_its_own_variable_only():
    found = facts("const tool = define({ run() { send({ done() {} }) } })")
    assert [each.name for each in found.definitions] == ["", "{tool}", "run", "{object}", "done"]
