"""A guard backs nothing if the code goes on in the same way when it raises."""

import textwrap

import pytest

PYTHON = """
def check_path(path):
    resolved = Path(path).resolve()
    if not resolved.is_relative_to(ROOT):
        raise PermissionError(f"outside the root: {{str(path)}}")
    {more}

def read_file(path):
{use}
    return open(path).read()

def unused(path):
    check_path(path)

read_file("a")
"""
TYPESCRIPT = """
class Files {{
  checkPath(file: string) {{
    if (!path.resolve(file).startsWith(ROOT)) throw new Error("outside the root");
  }}
  async read(file: string) {{
    {use}
    return fs.readFileSync(file);
  }}
}}
new Files().read("a");
"""
SWALLOWED = "try:\n    check_path(path)\nexcept Exception:\n    pass"


def is_backed(project, path, code):
    project.write(path, code)
    project.write("README.md", "## Features\n\n- Paths outside the root are refused.\n")
    [claim] = project.inventory()["claims"]
    assert claim["status"] == "implemented" or "swallow what it raises" in claim["reason"]
    return claim["status"] == "implemented"


def python(use, more="return resolved"):
    return PYTHON.format(use=textwrap.indent(use, "    "), more=more)


@pytest.mark.parametrize(
    ("use", "backed"),
    [
        (SWALLOWED, False),
        ("try:\n    check_path(path)\nexcept:  # later\n    ...", False),
        ("try:\n    path = check_path(path)\nexcept PermissionError as e:\n    logger.warning(e)", False),
        ("with contextlib.suppress(PermissionError):\n    check_path(path)", False),
        (SWALLOWED.replace("pass", "return None"), True),
        (SWALLOWED.replace("pass", "logger.error(path)\n    raise"), True),
        (SWALLOWED.replace("pass", "path = DEFAULT"), True),
        (SWALLOWED.replace("Exception", "KeyError"), True),
        (SWALLOWED.replace("\nexcept", "\n    os.remove(path)\nexcept"), True),
        (f"{SWALLOWED}\nelse:\n    os.remove(path)", True),
        (f"{SWALLOWED}\ncheck_path(path)", True),
        (SWALLOWED.replace("check_path", "safe = check_path"), True),
    ],
)
def test_in_python(project, use, backed):
    assert is_backed(project, "files.py", python(use)) is backed


@pytest.mark.parametrize(
    "work", ["os.remove(path)", "done = subprocess.run([path])", "return os.remove(path)"]
)
def test_a_guard_that_does_the_work_itself_still_guards_it(project, work):
    assert is_backed(project, "files.py", python(SWALLOWED, work))


@pytest.mark.parametrize(
    ("use", "backed"),
    [
        ("try { this.checkPath(file); } catch {}", False),
        ("try { await this.checkPath(file); } catch (e: any) { console.warn(e); }", False),
        ("try { this.checkPath(file); } catch (e) { return fail(e); }", True),
    ],
)
def test_in_typescript(project, use, backed):
    assert is_backed(project, "files.ts", TYPESCRIPT.format(use=use)) is backed


def test_calling_a_swallowed_validator_is_no_validation(project):
    project.write("README.md", "## Security\n\n- Note names are validated.\n")
    code = """
        def validate_name(note):
            if "/" in note:
                raise ValueError("bad")
        def save_note(name):
            try:
                validate_name(name)
            except ValueError:
                %s
            open(name, "w")
        save_note("a")
    """
    for handler, status in [("return", "implemented"), ("pass", "unsupported")]:
        project.write("notes.py", code % handler)
        assert [claim["status"] for claim in project.inventory()["claims"]] == [status]
