"""Go, Rust, Java, Kotlin and C#: their facts, their links, and what their tests reach."""

import pytest

from stocktake.analyzers.coverage.evidence import CombinedEvidence
from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.testing.gaps import find_gaps


class Analysis:
    def __init__(self, project):
        self.project = project.load()
        self._external = project.external
        self.graph = CallGraph(self.project)
        self.tests = CombinedEvidence(self.project, self.graph, [])
        self.gaps = {gap.name for gap in find_gaps(self.project, self.graph, self.tests, [], [])}
        self.silent = [place.name for place in self.tests.without_assertions]

    def named(self, name):
        return next(each for each in self.graph.functions if self.graph.place(each).name == name)

    def callees(self, name):
        return {self.graph.place(each).name for each in self.graph.callees(self.named(name))}

    def external(self, name):
        return {dotted for dotted, _ in self._external(self.graph, self.named(name))}


def test_go_imports_resolve_through_every_go_mod(project):
    project.write("go.mod", "module example.com/app\n", newline="\r\n")
    project.write("lib/go.mod", 'module "example.com/lib/v2" // moved\n')
    for path in ("main.go", "internal/store/a.go", "lib/text/a.go"):
        project.write(path, "package a\n")
    resolve = project.load().resolve_module
    assert resolve("main.go", "example.com/app/internal/store") == "internal/store/"
    assert resolve("main.go", "example.com/lib/v2/text") == "lib/text/"
    assert resolve("lib/text/a.go", "example.com/app") == "./"
    assert resolve("main.go", "example.com/application") is None


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_go(project, newline):
    project.write("go.mod", "module example.com/app\n")
    project.write(
        "store/store.go",
        """
        package store

        type Saver interface { Save() }
        type base struct{}
        type Disk struct { *base }
        type Cloud struct{}

        func New() (*Disk, error) { return &Disk{}, nil }
        func init() { prepare() }
        """,
        newline,
    )
    project.write(
        "store/methods.go",
        """
        package store

        import "os/exec"

        func (b *base) Sync() { exec.Command("sync").Run() }
        func (d *Disk) Save() { d.Sync() }
        func (d *Disk) Wipe() { d.Sync() }
        func (d *Disk) String() string { return "disk" }
        func (c Cloud) Save() { prepare() }
        func prepare() { println() }
        """,
        newline,
    )
    project.write(
        "app.go",
        """
        package app

        import "example.com/app/store"

        func Run() {
            store, _ := store.New()
            keep(store)
            store.String()
        }
        func keep(s store.Saver) { s.Save() }
        func Later() { Run() }
        """,
        newline,
    )
    project.write(
        "app_test.go",
        """
        package app

        func TestRun(t *testing.T) { t.Run("a", func(t *testing.T) { Run(); t.Fatal("no") }) }
        func TestQuiet(t *testing.T) { if testing.Short() { t.Skip() }; Run() }
        func TestLater(t *testing.T) { t.Skip("not yet"); Later() }
        func Testament() { Later() }
        """,
        newline,
    )
    found = Analysis(project)
    assert found.gaps == {"Disk.Wipe", "Cloud.Save", "Later"}
    assert found.callees("Run") == {"New", "keep", "Disk.String"}
    assert found.callees("Disk.Save") == {"base.Sync"}
    assert "os/exec.Command" in found.external("base.Sync")
    assert (found.tests.test_count, found.silent) == (2, ["TestQuiet"])


def test_rust(project):
    project.write("Cargo.toml", '[package]\nname = "my-notes"\n')
    project.write("src/lib.rs", "pub mod store;\nmod disk;\npub use store::Store;\n")
    project.write(
        "src/disk.rs",
        """
        use crate::{store::{self, Store}};
        use std::fs;

        impl Store {
            pub fn remove(&self) { fs::remove_file(store::path()).unwrap(); }
            pub fn wipe(&self) { self.remove() }
        }
        pub trait Shout { fn shout(&self) -> String; }
        impl Shout for String { fn shout(&self) -> String { self.to_uppercase() } }
        """,
    )
    project.write(
        "src/store/mod.rs",
        """
        pub struct Store;
        impl Store {
            pub fn open() -> Result<Self> { Ok(Store) }
            pub fn path(&self) -> String { path() }
        }
        impl Drop for Store { fn drop(&mut self) { log() } }
        pub fn path() -> String { String::new().shout() }
        fn log() { println!("x") }
        fn count() -> u8 { 1 }
        fn slow() -> u8 { 2 }

        #[cfg(test)]
        mod tests {
            use super::*;
            fn unused_helper() { slow(); }
            #[test]
            fn counts() { assert_eq!(count(), 1); }
            #[tokio::test]
            #[ignore]
            async fn waits() { assert_eq!(slow(), 2); }
        }
        """,
    )
    project.write(
        "tests/api.rs",
        """
        use my_notes::Store;
        #[test]
        fn removes() { let store = Store::open().unwrap(); store.remove(); }
        """,
    )
    found = Analysis(project)
    assert found.gaps == {"Store.wipe", "Store.path", "slow"}
    assert found.callees("removes") >= {"Store.open", "Store.remove"}
    assert found.callees("Store.path") == {"path"}
    assert "std.fs.remove_file" in found.external("Store.remove")
    assert found.tests.test_count == 2


def test_java(project):
    project.write(
        "src/main/java/org/notes/Notes.java",
        """
        package org.notes;
        import java.nio.file.Files;
        import org.notes.io.*;
        import static org.notes.io.Disk.clean;

        public class Notes extends Base {
            private final Store store = new Disk();
            public void add(String name) { add(name(name), 1); }
            public void add(String name, int count) { store.save(); clean(); }
            public void remove(Path path) { Files.delete(path); new ProcessBuilder("sync").start(); }
        }
        class Base { String name(String raw) { return raw; } }
        """,
    )
    project.write(
        "src/main/java/org/notes/io/Disk.java",
        """
        package org.notes.io;
        public interface Store { void save(); }
        public class Disk implements Store {
            @Override public void save() { clean(); }
            public static void clean() { System.gc(); }
        }
        class Cloud implements Store { @Override public void save() { System.gc(); } }
        """,
    )
    project.write(
        "src/test/java/org/notes/NotesTest.java",
        """
        package org.notes;
        class NotesTest {
            Notes notes;
            @Mock org.notes.io.Cloud cloud;
            @BeforeEach void start() { notes = new Notes(); }
            @Test void adds() { notes.add("a"); verify(cloud).save(); cloud.save(); }
            @Disabled @Test void removes() { notes.remove(null); }
        }
        """,
    )
    found = Analysis(project)
    assert found.gaps == {"Notes.remove", "Cloud.save"}
    assert found.callees("Notes.add") == {"Notes.add", "Base.name"}
    assert found.external("Notes.remove") >= {
        "java.nio.file.Files.delete",
        "java.lang.ProcessBuilder().start",
    }
    assert (found.tests.test_count, found.silent) == (1, [])


def test_kotlin(project):
    project.write(
        "src/main/kotlin/Notes.kt",
        """
        package notes
        import text.slug

        class Notes(private val store: Store) {
            val size: Int
                get() = store.count()
            fun add(name: String) = name.slug().let { store.save(it) }
            fun wipe() { store.clear() }
            companion object {
                fun open() = Notes(Store())
            }
        }
        fun Notes.describe(): String = "has $size"
        """,
    )
    project.write(
        "src/main/java/notes/Store.java",
        """
        package notes;
        class Store { int count() { return 1; } void save(String s) { gc(); } void clear() { gc(); } }
        """,
    )
    project.write("src/main/kotlin/Text.kt", "package text\nfun String.slug() = lowercase()\n")
    project.write(
        "src/test/kotlin/NotesTest.kt",
        """
        package notes
        class NotesTest {
            @Test
            fun `adds a note`() {
                val notes = Notes.open()
                notes.add("a")
                assertEquals("has 1", notes.describe())
            }
            @Ignore
            @Test
            fun wipes() { Notes.open().wipe() }
        }
        """,
    )
    found = Analysis(project)
    assert found.gaps == {"Notes.wipe", "Store.clear"}
    assert "slug" in found.callees("Notes.add")
    assert found.callees("NotesTest.adds a note") >= {"Notes.open", "Notes.add", "describe"}
    assert (found.tests.test_count, found.silent) == (1, [])


def test_csharp(project):
    project.write(
        "App/Tools.cs",
        """
        namespace App.Tools;
        public partial class Notes(Store store) {
            public async Task<string> Add(string name) { await store.Save(); return Clean(name); }
            public void Remove(string path) => File.Delete(path);
            public void Wipe() { this.Remove("*"); }
        }
        """,
    )
    project.write(
        "App/Tools.Text.cs",
        """
        namespace App.Tools {
            partial class Notes { string Clean(string name) => name.Slug(); }
            static class Text { public static string Slug(this string text) => text.ToLower(); }
        }
        """,
    )
    project.write(
        "App/Store.cs",
        """
        namespace App;
        public class Store : IDisposable {
            public int Count { get; set; }
            public Task Save() { return Task.CompletedTask; }
            public void Dispose() { GC.Collect(); }
            public void Compact() { GC.Collect(); }
        }
        """,
    )
    project.write("App.Tests/Usings.cs", "global using App.Tools;\n")
    project.write(
        "App.Tests/NotesTests.cs",
        """
        namespace Checks;
        public class NotesTests {
            private readonly Notes _notes = new(new App.Store());
            [Fact] public async Task Adds() { Assert.Equal(nameof(Notes.Wipe), await _notes.Add("A")); }
            [Fact(Skip = "slow")] public void Removes() { _notes.Remove("a"); }
        }
        """,
    )
    found = Analysis(project)
    assert found.gaps == {"Notes.Remove", "Notes.Wipe", "Store.Compact"}
    assert found.callees("Notes.Add") == {"Store.Save", "Notes.Clean"}
    assert found.callees("Notes.Clean") == {"Text.Slug"}
    assert found.callees("Notes.Wipe") == {"Notes.Remove"}
    assert "System.IO.File.Delete" in found.external("Notes.Remove")
    assert found.tests.test_count == 1


@pytest.mark.parametrize(
    ("path", "start", "end"),
    [
        ("a.go", "package a\nfunc f() { x := ", " }"),
        ("a.rs", "fn f() { let x = ", "; }"),
        ("A.java", "class A { void f() { var x = ", "; } }"),
        ("a.kt", "fun f() { val x = ", " }"),
        ("A.cs", "class A { void f() { var x = ", "; } }"),
    ],
)
@pytest.mark.parametrize("code", ["g(" * 2000 + ")" * 2000, "g(1, ]"], ids=["deep", "broken"])
def test_code_that_cannot_be_read_in_full_is_reported(project, path, start, end, code):
    project.write(path, start + code + end + "\n")
    assert ("not-fully-parsed", path) in [
        (each["code"], each["path"]) for each in project.inventory()["diagnostics"]
    ]


def test_a_go_test_calls_the_handler_that_a_factory_gave_it(project):
    project.write("go.mod", "module example.com/app\n")
    project.write(
        "main.go",
        """
        package main

        import (
            "github.com/mark3labs/mcp-go/mcp"
            "github.com/mark3labs/mcp-go/server"
        )

        func Add() (mcp.Tool, server.ToolHandlerFunc) {
            return mcp.NewTool("add"), func(ctx context.Context, r mcp.CallToolRequest) (any, error) {
                return mcp.NewToolResultText("added"), nil
            }
        }

        func Wipe() (mcp.Tool, server.ToolHandlerFunc) {
            return mcp.NewTool("wipe"), func(ctx context.Context, r mcp.CallToolRequest) (any, error) {
                return mcp.NewToolResultText("wiped"), nil
            }
        }

        func main() {
            s := server.NewMCPServer("notes", "1")
            add, onAdd := Add()
            wipe, onWipe := Wipe()
            s.AddTool(add, onAdd)
            s.AddTool(wipe, onWipe)
            server.ServeStdio(s)
        }
        """,
    )
    project.write(
        "main_test.go",
        """
        package main

        func TestAdd(t *testing.T) {
            _, handler := Add()
            _, err := handler(nil, mcp.CallToolRequest{})
            require.NoError(t, err)
        }

        func TestWipeSchema(t *testing.T) {
            tool, _ := Wipe()
            assert.Equal(t, "wipe", tool.Name)
        }
        """,
    )
    vias = {tool["name"]: [test["via"] for test in tool["tests"]] for tool in project.inventory()["tools"]}
    assert vias == {"add": ["handler"], "wipe": []}


def test_a_tool_is_called_by_a_constant_under_the_projects_own_test_annotation(project):
    project.write(
        "src/main/java/app/Notes.java",
        """
        package app;
        import org.springaicommunity.mcp.annotation.McpTool;

        public class Notes {
            public static final String FIRST = "add";
            @McpTool(name = FIRST, description = "Add")
            public String put() { return "added"; }
            @McpTool(description = "Wipe")
            public String wipe() { return "wiped"; }
        }
        """,
    )
    project.write(
        "src/test/java/app/NotesTest.java",
        """
        package app;
        class NotesTest {
            @ServerTest
            void adds(Client client) { assertNotNull(client.callTool(Notes.FIRST)); }
        }
        """,
    )
    statuses = {tool["name"]: tool["status"] for tool in project.inventory()["tools"]}
    assert statuses == {"add": "tested", "wipe": "untested"}


def test_rust_macros_and_raw_names_are_followed(project):
    project.write("src/lib.rs", "mod macros;\nmod r#type;\n#[test]\nfn runs() { crate::shout!(); }\n")
    project.write(
        "src/macros.rs", "#[macro_export]\nmacro_rules! shout { () => { $crate::r#type::loud() }; }\n"
    )
    project.write("src/type.rs", "pub fn loud() -> u8 { 1 }\npub fn quiet() -> u8 { 0 }\n")
    assert Analysis(project).gaps == {"quiet"}


def test_csharp_calls_count_in_every_branch_of_a_directive(project):
    project.write(
        "A.cs",
        """
        class A {
            void Run() {
        #if NET
                Fast();
        #else
                Slow();
        #endif
            }
            void Fast() { }
            void Slow() { }
        }
        """,
    )
    assert Analysis(project).callees("A.Run") == {"A.Fast", "A.Slow"}
