"""How each runner prints its verdict. Patterns stay text until a runner's marks are seen."""


class Runner:
    """Every pattern is matched at the start of a line, after its indentation.

    `errors` are tried in order, and the first that matches at all is used. Their groups, and those of
    `tests`, are joined. `counts` holds the number of failures, in groups that are added up.
    A pattern that would be slow to fail begins by looking ahead for something that few lines have.
    """

    def __init__(
        self,
        name: str,
        marks: tuple[str, ...],
        *,
        errors: tuple[str, ...] = (),
        tests: str = "",
        counts: str = "",
        failed: str = "",
        passed: str = "",
        unbuilt: tuple[str, ...] = (),
    ) -> None:
        self.name, self.marks, self.errors, self.tests = name, marks, errors, tests
        self.counts, self.failed, self.passed, self.unbuilt = counts, failed, passed, unbuilt


_EXCEPTION = (
    r"((?:[a-z_][\w.]*\.)?(?:[A-Z]\w*)?(?:Error|Exception|Exit|Timeout|Exist)\b(?: \[\w+\])?(?::.*|$))"
)
_TYPESCRIPT = r"(?=.*TS\d)(?:(?:\S++ ){0,2}?(\S+?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+: .*)"
_EXPECTED = r"((?:Expected|Received)\b[^:\n]{0,30}:.*(?:\n *Received.*)?)"
_GO_ERROR = r"(?:vet: )?(\S+\.go):\d+:\d+: (.*)|(?=.*ycle not).*(import cycle not allowed)"
_GO_LINT = r"(\S+\.go):\d+(?::\d+)?: (.* \([a-z]\w+\))$"
_JAVA_ERROR = r"(?:\[ERROR\] |e: )?(?:/[^:\n]* )?(\S+\.(?:java|kt)):(?:\[\d+,\d+\]|\d+: error:|\d+:\d+) (.*)"
_DIAGNOSTIC = r"(\S+\.\w+)(?::\d+:\d+|\(\d+,\d+\)): (?:fatal )?error(?: \w+)?: (.*)"

# Those that quote other programs' errors come before those programs.
RUNNERS = (
    Runner(
        "pytest",
        (" passed", " failed", " error in ", " errors in ", " error, ", "FAILED ", "ERROR ", "\nE  "),
        errors=(
            r"(?<!\nE)E {3}(?! )(.*)",
            r"E {4,}+([^+?-].*)",
            r"(?:FAILED|ERROR) \S+ - (.*)",
            r"\S+\.py:\d+: (\w+: .*|assert .*)",
        ),
        tests=r"(?:FAILED|ERROR) (\S+\.py\S*)|(\S+\.py::\S+) (?:FAILED|ERROR)",
        counts=r"=*+ ?(?=\d++ [a-z].* in [\d.]+ ?s)(?=(?:.*?\b(\d+) failed)?)(?=(?:.*?\b(\d+) errors?)?)",
        failed=r"=+ (?:FAILURES|ERRORS) =|ImportError while loading conf|\S+\.py:\d+: (?:in \w|\w*Error$)",
        passed=r"=*+ ?\d++ passed.* in [\d.]+ ?s",
        unbuilt=("during collection", "ERROR collecting", "while loading conftest"),
    ),
    Runner(
        "unittest",
        ("\nRan ", "FAILED (", "\nFAIL: ", "\nERROR: "),
        errors=(_EXCEPTION,),
        tests=r"(?:FAIL|ERROR): \w+ \(([\w.]+)\)",
        counts=r"FAILED \((?:failures=(\d+))?(?:, )?(?:errors=(\d+))?",
        passed=r"Ran [1-9]\d* tests? in .*+\s++OK\b",
        unbuilt=("_FailedTest",),
    ),
    Runner(
        "vitest",
        ("Test Files ", "⎯⎯", " FAIL  ", " Tests  ", " \u00d7 "),
        errors=(_EXCEPTION,),
        tests=r"FAIL  (\S+ > .*|\S+(?= \[ ))|\u00d7 (\S+\.[cm]?[jt]sx? > .*?)(?: \d+ms)?$",
        counts=r"Tests  +(\d+) failed",
        failed=r"Test Files +\d+ failed|Errors  +\d+ error",
        passed=r"(?:Tests|Test Files)  +\d+ passed",
        unbuilt=("Failed Suites",),
    ),
    Runner(
        "jest",
        ("Tests: ", "Test Suites: ", "● "),
        errors=(
            _TYPESCRIPT,
            rf"{_EXPECTED}|{_EXCEPTION}|(Cannot find module .*|thrown: .*)",
            r"● (?!Console).*\n\s*(.+)",
        ),
        tests=r"● (?!Console|Test suite failed|Validation|Deprecation|\S+\.service)(.*)",
        counts=r"Tests: +(\d+) failed",
        failed=r"Test Suites: +\d+ failed|● Test suite failed",
        passed=r"Tests: +(?:\d+ (?:skipped|todo), )*\d+ passed",
        unbuilt=("Test suite failed to run",),
    ),
    Runner(
        "playwright",
        (" \u203a ",),
        errors=(_EXCEPTION,),
        tests=r"(?:\d+\) )?(?:\[[^]\n]+\] \u203a )?(\S+):\d+:\d+ \u203a (.*[^ ─\n])[ ─]*$"
        r"(?=(?s:.*)failed$(?<=\d failed))",
        counts=r"(\d+) failed$",
        passed=r"\d+ passed \(",
    ),
    Runner(
        "bun test",
        (" fail\n", "(fail) "),
        errors=(rf"{_EXPECTED}|{_EXCEPTION}|error: (?!expect\(|script )(.*)", r"error: (?!script )(.*)"),
        tests=r"\(fail\) (.*?)(?: \[[\d.]+m?s\])?$",
        counts=r"(\d+) fail$",
        passed=r"0 fail$",
        unbuilt=("Unhandled error between tests",),
    ),
    Runner(
        "node:test",
        ("# fail ", "\u2139 fail ", "not ok "),
        errors=(r"error: (?!\|)(.*)|error: \|-?\n(.*\n(?:\s*\n)?.*)", _EXCEPTION + r"(\n\s*\n.* [!=]== .*)?"),
        tests=r"not ok \d+ - (.*)|✖ (.*) \([\d.]+ms\)",
        counts=r"[#\u2139] fail (\d+)",
        passed=r"[#\u2139] pass [1-9]",
    ),
    Runner(
        "go test",
        ("--- FAIL", "FAIL\t", "ok  \t", "--- PASS"),
        errors=(_GO_ERROR, r"(panic: .*)", r"Error: +\t(.*)", r"\w++(?<=_test)\.go:\d+: (.+)"),
        tests=r"--- FAIL: (\S+)",
        failed=r"FAIL\t",
        passed=r"ok  \t(?!.*no tests to run)|--- PASS.*\nPASS",
        unbuilt=("[build failed]", "[setup failed]"),
    ),
    Runner(
        "cargo test",
        ("test result: ", "... FAILED"),
        errors=(r"thread .* panicked at .*\n(.*(?:\n +left: .*\n +right: .*)?)", r"(Error: .*)"),
        tests=r"test (\S+) \.\.\. FAILED|---- (\S+) stdout",
        counts=r"test result: FAILED\. \d+ passed; (\d+) failed",
        passed=r"test result: ok\. [1-9]",
    ),
    Runner(
        "rustc",
        ("error[E", "could not compile", "Finished "),
        errors=(r"(error(?:\[E\d+\])?: (?!could not compile|aborting|test failed|process didn).*)",),
        counts=r"error: could not compile .* due to (\d+) previous",
        failed=r"error\[E\d+\]|error: could not compile",
        unbuilt=("error",),
    ),
    Runner(
        "maven",
        ("BUILD FAILURE", "BUILD SUCCESS", "[ERROR] ", "Tests run: "),
        errors=(_JAVA_ERROR, r"\[ERROR\]   \S+ (.*)", _EXCEPTION, r"\[ERROR\] (Failed to execute goal .*)"),
        tests=r"\[ERROR\]   (\w+\.[\w.]+)",
        counts=r"(?:\[\w+\] )?Tests run: \d+, Failures: (\d+), Errors: (\d+), Skipped: \d+$",
        failed=r"\[INFO\] BUILD FAILURE|\[ERROR\] (?:Failed to execute goal|COMPILATION ERROR)",
        passed=r"\[INFO\] BUILD SUCCESS",
        unbuilt=("COMPILATION ERROR", "Compilation failure"),
    ),
    Runner(
        "gradle",
        ("BUILD FAILED", "BUILD SUCCESSFUL", "> Task ", " tests completed"),
        errors=(_JAVA_ERROR, r"(?=(?>.* > )).* FAILED\n(.*)", r"\* What went wrong:\n(.*(?:\n> .*)?)"),
        tests=r"(\w\S* > .*) FAILED$",
        counts=r"\d+ tests? completed, (\d+) failed",
        failed=r"BUILD FAILED|> Task \S+ FAILED",
        passed=r"BUILD SUCCESSFUL",
        unbuilt=("Compilation failed", "Compilation error"),
    ),
    Runner("tsc", ("error TS",), errors=(_TYPESCRIPT,), counts=r"Found (\d+) error", failed=_TYPESCRIPT),
    Runner(
        "mypy",
        (": error: ", " source file"),
        errors=(r"(\S+\.pyi?):\d+(?::\d+)?: error: (.*)",),
        counts=r"Found (\d+) errors? in \d+ files? \(",
        failed=r"\S+\.pyi?:\d+(?::\d+)?: error: ",
        passed=r"Success: no issues found",
    ),
    Runner(
        "pyright",
        (" informations", " - error: "),
        errors=(r"(\S+):\d+:\d+ - error: (.*)",),
        counts=r"(\d+) errors?, \d+ warnings?, \d+ information",
        passed=r"0 errors, \d+ warnings?, \d+ information",
    ),
    Runner(
        "eslint",
        (" problem", "  error  "),
        errors=(r"\d+:\d+ +error +(.*)",),
        counts=r"✖ \d+ problems? \((\d+) error",
        failed=r"\d+:\d+ +error  ",
        passed=r"✖ \d+ problems? \(0 errors",
    ),
    Runner(
        "golangci-lint",
        (".go:", "0 issues."),
        errors=(_GO_LINT,),
        counts=r"(\d+) issues:$",
        failed=_GO_LINT,
        passed=r"0 issues\.$",
    ),
    Runner(
        "go build",
        (".go:", "import cycle"),
        errors=(_GO_ERROR,),
        failed=rf"(?!{_GO_LINT})(?:{_GO_ERROR})",
        unbuilt=(".go",),
    ),
    Runner(
        "linter",
        ("Found ", ".py:", "All checks passed", "Checked "),
        errors=(
            r"(\S+):\d+:\d+:? ([A-Z]+\d+:? .*|lint/\S+)",
            r"([A-Z]+\d+ .*|[a-z-]+: .*)\n *--> ([^:\n]+)",
            r"([^\s:]++)[:\d]*+ (format|parse|assist/\S+|organizeImports) .*━",
        ),
        counts=r"Found (?:\d+ errors? \(\d+ fixed, )?(\d+) (?:errors?\.|remaining)",
        failed=r"\S+\.py:\d+:\d+: [A-Z]+\d+|[A-Z]+\d+ .*\n *--> ",
        passed=r"All checks passed|Found \d+ errors? \(\d+ fixed, 0 remaining|Checked \d+ files? in",
    ),
    Runner(
        "compiler",  # C, C++, C#, Swift and others that print as these do
        (": error", ": fatal error"),
        errors=(_DIAGNOSTIC,),
        failed=_DIAGNOSTIC,
        unbuilt=(": error", ": fatal error"),
    ),
    Runner(
        "python",
        ("Traceback (most", "SyntaxError", "IndentationError"),
        # The last in the text. If there is none, the rest is passed over, not searched again from each line.
        errors=(rf"(?s:.*)\n{_EXCEPTION}|(?s:.*)", r"(?s:.*)\n  .*+\n(\w.*)|(?s:.*)"),
        failed=r'Traceback \(most|File ".*", line \d+$',
    ),
    Runner(
        "node",
        ("    at ",),
        errors=(_EXCEPTION, r"error: (.*)", r"(?=.*Error: ).*?\b(\w*Error: .*)"),
        failed=r"at .*:\d+:\d+\)?(?: \{)?$",
    ),
    Runner(
        "tests",  # Mocha, RSpec and home-made scripts
        (" failed", " failing", " failure", " passed", " passing"),
        errors=(rf"{_EXCEPTION}|(?:FAIL(?:ED)?|[✗✘❌]):? (.*)",),
        counts=r"(?=.*fail)(?:.{0,40}?\d+ (?:passed|examples?|tests?)[,;|] ?)? ?"
        r"(\d+) (?:failed|failing|failures?)(?:$|[,;.)]| \()",
        passed=r"(?:.{0,40} )?[1-9]\d*+ (?:passed|passing|examples?, 0 failures)(?:$|[,;.)]| \()",
    ),
)

# What a check prints when it never got as far as checking.
NO_VERDICT = (
    "no tests ran",
    "No tests found",
    "No test files found",
    "no tests to run",
    "Ran 0 tests",
    "did not match any test files",
    "file or directory not found",
    "command not found",
    ": not found",
    "can't open file",
    "no matches found: ",
    "error: pathspec ",
    "Missing script",
    "Could not read package.json",
    "could not find `Cargo.toml`",
    "go.mod file not found",
    "does not contain main module",
    "directory not found",
    "no POM in this directory",
    "No rule to make target",
)
