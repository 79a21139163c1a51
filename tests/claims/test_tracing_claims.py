import pytest

FILES = """
    import subprocess
    from pathlib import Path

    ROOT = Path("/srv")
    MAX_LINES = 200

    def check_path(path):
        if not Path(path).resolve().is_relative_to(ROOT):
            raise PermissionError("outside the root")

    def read_file(path):
        check_path(path)
        lines = Path(path).read_text().splitlines()
        return truncate(lines)

    def truncate(lines):
        return lines[:MAX_LINES]

    def store_file(path, text):
        # TODO: encrypt(text), so that files are encrypted at rest
        "Files are stored encrypted at rest. PDF is not supported."
        Path(path).write_text(text)

    def check_read_only(statement, read_only):
        if read_only and statement.startswith("write"):
            raise PermissionError("read-only mode")

    if __name__ == "__main__":
        store_file("b", read_file("a"))
"""


def trace(project, text, code=FILES, path="files.py"):
    project.write(path, code)
    project.write("README.md", f"## Features\n\n- {text}\n")
    [claim] = project.inventory()["claims"]
    return claim


def test_a_guard_that_runs_backs_its_claim(project):
    claim = trace(project, "Paths outside the root are refused.")
    assert (claim["kind"], claim["status"]) == ("security", "implemented")
    assert claim["code"][0] == {"path": "files.py", "line": 7, "name": "check_path"}
    assert "path containment" in claim["reason"]


def test_a_guard_in_typescript(project):
    code = """
        import path from "path";
        function checkPath(file: string, root: string) {
          if (!path.resolve(file).startsWith(root + path.sep)) throw new Error("outside the root");
        }
        checkPath(process.argv[2], "/srv");
    """
    claim = trace(project, "Paths outside the root are refused.", code, "main.ts")
    assert (claim["status"], claim["code"][0]["name"]) == ("implemented", "checkPath")


def test_a_guard_that_only_tests_call_backs_nothing(project):
    project.write(
        "tests/test_files.py",
        """
        from files import check_read_only
        def test_read_only_mode():
            assert check_read_only("read", True) is None
        """,
    )
    claim = trace(project, "Writes are refused in read-only mode.")
    assert (claim["status"], claim["code"][0]["name"]) == ("unsupported", "check_read_only")
    assert "nothing calls it" in claim["reason"]


def test_a_guard_whose_only_caller_is_dead_backs_nothing(project):
    claim = trace(project, "Paths outside the root are refused.", FILES.replace('read_file("a")', '"a"'))
    assert claim["status"] == "unsupported"
    assert "nothing calls it" in claim["reason"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Files are encrypted at rest.", "no code shows encryption"),
        (
            "`store_file` refuses paths outside the root.",
            "no code shows path containment in what `store_file`",
        ),
        ("Executable paths are refused.", "'Executable'"),
        ("Files are stored securely.", "names no mechanism"),
        ("Files are stored as PDF.", "'PDF'"),
        ("`read_file` caches the lines of a file.", "'caches'"),
        ("Files are truncated to 500 lines.", "not the number 500"),
    ],
)
def test_the_word_that_carries_a_claim_must_be_accounted_for(project, text, reason):
    claim = trace(project, text)
    assert claim["status"] == "unsupported"
    assert reason in claim["reason"]


def test_a_name_alone_is_no_mechanism(project):
    code = """
        def encrypt(files):
            return files
        print(encrypt("a"))
    """
    assert trace(project, "Files are encrypted at rest.", code)["status"] == "unsupported"


def test_a_feature_with_its_number(project):
    claim = trace(project, "Files are truncated to 200 lines.")
    assert (claim["kind"], claim["status"]) == ("feature", "implemented")
    assert "truncate" in [place["name"] for place in claim["code"]]


@pytest.mark.parametrize(("other", "status"), [("pass", "implemented"), ("os.system(name)", "unsupported")])
def test_one_shell_undoes_a_claim_of_none(project, other, status):
    code = f"""
        import os, subprocess
        def run_command(name):
            subprocess.run([name])
        def clean(name):
            {other}
        run_command(clean("x"))
    """
    assert trace(project, "Commands are run without a shell.", code)["status"] == status


@pytest.mark.parametrize(
    ("test", "status"),
    [
        ("def test_path_outside_root_is_refused():\n    assert not read_file('../x')", "tested"),
        ("def test_gives_lines():\n    assert read_file('x') == ['a']", "implemented"),
        ("def test_path_outside_root_is_refused():\n    assert True", "implemented"),
    ],
)
def test_a_test_must_reach_the_code_and_be_about_the_claim(project, test, status):
    project.write("tests/test_files.py", f"from files import read_file\n{test}\n")
    claim = trace(project, "Paths outside the root are refused.")
    assert claim["status"] == status
    assert [place["line"] for place in claim["tests"]] == ([2] if status == "tested" else [])


def test_code_in_tests_and_examples_backs_nothing(project):
    project.write("examples/demo.py", FILES)
    assert trace(project, "Paths outside the root are refused.", "x = 1\n")["status"] == "unsupported"


CLIENT = """
    import re, time
    from pathlib import Path

    class RateLimitError(Exception):
        pass

    def send_request(session, path, headers):
        # One more attempt would need a retry loop.
        response = session.get(Path(path).resolve(), headers=headers)
        if response.status == 401:
            raise PermissionError("unauthorized request")
        if response.status == 429:
            time.sleep(1)
            raise RateLimitError
        response.headers["Access-Control-Allow-Origin"] = "*"
        return re.sub(" +", " ", response.text)

    print(send_request(None, "a", {}))
"""


@pytest.mark.parametrize(
    "text",
    [
        "Unauthenticated requests are rejected.",
        "Requests are rate limited.",
        "Failed requests are retried.",
        "Symlinks are refused.",
        "All input is sanitized.",
        "Requests are protected against CSRF.",
        "Responses never include headers.",
    ],
)
def test_code_that_only_resembles_a_mechanism(project, text):
    assert trace(project, text, CLIENT)["status"] == "unsupported"


def test_a_live_setting_does_not_stand_in_for_a_dead_guard(project):
    code = (
        FILES
        + """
    def describe(read_only):
        if read_only:
            return register_tool("writes are refused in this mode")
    describe(True)
    """
    )
    assert "nothing calls it" in trace(project, "Writes are refused in read-only mode.", code)["reason"]


def test_a_guard_that_is_imported_under_another_name(project):
    project.write("main.py", "from files import check_path as ensure\nensure('a')\n")
    claim = trace(project, "Paths outside the root are refused.", FILES.replace('read_file("a")', '"a"'))
    assert claim["status"] == "implemented"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("return data", "unsupported"),
        ("return base64.b64encode(data)", "unsupported"),
        ("return Fernet(KEY).encrypt(data)", "implemented"),
    ],
)
def test_calling_a_function_named_encrypt_is_not_enough(project, body, status):
    code = f"""
        def encrypt(data):
            {body}
        def write_note(path, note):
            open(path, "wb").write(encrypt(note))
        write_note("a", b"b")
    """
    assert trace(project, "Notes are encrypted at rest.", code)["status"] == status


@pytest.mark.parametrize(
    ("body", "status"), [("return text", "unsupported"), ('return text.replace(KEY, "***")', "implemented")]
)
def test_a_redactor_that_hands_back_its_argument_backs_nothing(project, body, status):
    code = f"""
        function redactSecrets(text: string) {{ {body}; }}
        function remove(path: string) {{ console.log(redactSecrets(path)); }}
        remove("a");
    """
    assert trace(project, "Secrets are redacted from logs.", code, "main.ts")["status"] == status


ALLOW_LISTS = {
    "main.py": """
        def is_allowed_command(command):
            return command in ALLOWED_COMMANDS
        def run(command):
            %s
            subprocess.run([command])
        run("ls")
    """,
    "main.ts": """
        function isAllowedCommand(command: string) { return ALLOWED_COMMANDS.includes(command); }
        function run(command: string) { %s; execFile(command); }
        run("ls");
    """,
}


@pytest.mark.parametrize(
    ("path", "use", "ignored"),
    [
        ("main.py", "is_allowed_command(command)", True),
        ("main.py", "if not is_allowed_command(command): return", False),
        ("main.py", "require(is_allowed_command(command))", False),
        ("main.ts", "isAllowedCommand(command)", True),
        ("main.ts", "if (!isAllowedCommand(command)) return", False),
    ],
)
def test_a_check_whose_answer_is_ignored_backs_nothing(project, path, use, ignored):
    claim = trace(project, "Only commands on the allowlist can be run.", ALLOW_LISTS[path] % use, path)
    assert claim["status"] == ("unsupported" if ignored else "implemented")
    assert ("ignore what it returns" in claim["reason"]) is ignored


def test_a_timeout_of_none_is_no_time_limit(project):
    code = "def fetch(url):\n    return requests.get(url, timeout=None)\nfetch('a')\n"
    assert trace(project, "Requests have a timeout.", code)["status"] == "unsupported"


def test_requiring_a_valid_token_is_a_claim_of_authentication(project):
    claim = trace(project, "Every tool requires a valid token.")
    assert (claim["category"], claim["risk"], claim["status"]) == ("authentication", "high", "unsupported")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def check_path(path):", "def check_path(path):\n        return\n"),
        ("if not Path(path)", "if False and not Path(path)"),
    ],
)
def test_a_guard_that_is_switched_off_backs_nothing(project, old, new):
    claim = trace(project, "Paths outside the root are refused.", FILES.replace(old, new))
    assert claim["status"] == "unsupported"


@pytest.mark.parametrize(
    ("text", "path", "sound", "defeat"),
    [
        ("Commands never run through a shell.", "a.py", "subprocess.run([x])", "subprocess.getoutput(x)"),
        ("Commands never run through a shell.", "a.js", "cp.execFile(x)", "cp.execSync(x)"),
        ("TLS is enforced.", "a.py", "c = ssl.create_default_context()", "c.verify_mode = ssl.CERT_NONE"),
        (
            "Queries are parameterized.",
            "a.js",
            'db.query("SELECT a FROM b WHERE c = $1", [x])',
            'const sql = "SELECT a FROM b WHERE c = \'" + x',
        ),
    ],
)
def test_code_that_defeats_a_mechanism(project, text, path, sound, defeat):
    assert trace(project, text, f"{sound}\n", path)["status"] == "implemented"
    assert "goes against" in trace(project, text, f"{sound}\n{defeat}\n", path)["reason"]


def test_a_promise_of_three_words_is_a_claim(project):
    project.write("README.md", "## Security\n\n- Queries are read-only.\n- Secrets are redacted.\n")
    assert [claim["kind"] for claim in project.inventory()["claims"]] == ["security", "security"]


def test_a_reason_names_a_callback_by_its_place(project):
    code = 'setup();\nserver.on("run", (x) => cp.execFile(x));\n'
    assert trace(project, "Commands never run through a shell.", code, "a.js")["reason"].startswith(
        "`a.js:2`"
    )


def test_a_verdict_follows_an_edit_to_its_guard(project):
    text = "Paths outside the root are refused."
    assert trace(project, text)["status"] == "implemented"
    broken = FILES.replace("not Path(path).resolve().is_relative_to(ROOT)", "not path")
    assert trace(project, text, broken)["status"] == "unsupported"
    assert project.inventory() == project.inventory("--force")
