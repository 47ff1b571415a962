"""`go test`."""

from collections.abc import Mapping, Sequence

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step

_MODULE = "module example.invalid/shop\n\ngo 1.21\n"
_BREAK = {"cart.go": Replace("return 1", "return 2")}


def _test(body: str, *imports: str, name: str = "It", package: str = "shop", tag: str = "") -> str:
    constraint = f"//go:build {tag}\n\n" if tag else ""
    imported = "; ".join(f'"{each}"' for each in ("testing", *imports))
    header = f"{constraint}package {package}\n\nimport ({imported})\n\n"
    return f"{header}func Test{name}(t *testing.T) {{ {body} }}\n"


_CHECK = "if Total() != 1 { t.Fail() }"
_SHOP = {
    "go.mod": _MODULE,
    "cart.go": "package shop\n\nfunc Total() int { return 1 }\n",
    "cart_test.go": _test("Total()", name="Runs"),
}


def _setup(
    name: str,
    files: Changes,
    *steps: Step,
    command: str | None = None,
    variables: Mapping[str, str] = {},
    writes: Sequence[str] = (),
    not_checked: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    settings = {"mouse.toml": f'[[suite]]\ncommand = "{command}"\n'} if command else {}
    return Setup(
        name=name,
        runner="go",
        command=command or "go test ./...",
        toolchain=toolchains.system,
        steps=[Step({**_SHOP, **settings, **files}, passes=True), *steps],
        variables=variables,
        writes=writes,
        not_checked=not_checked,
        in_ci=in_ci,
    )


SETUPS = [
    _setup(
        "a test file that -race leaves out",
        {"plain_test.go": _test(_CHECK, tag="!race")},
        Step(_BREAK, passes=False),
        in_ci=True,
    ),
    _setup(
        "a test that fails or skips itself under -race",
        {
            "mode/on.go": "//go:build race\n\npackage mode\n\nconst Race = true\n",
            "mode/off.go": "//go:build !race\n\npackage mode\n\nconst Race = false\n",
            "skips_test.go": _test(
                f"if mode.Race {{ t.Skip() }}; {_CHECK}", "example.invalid/shop/mode"
            ),
            "checkptr_test.go": _test(
                "b := new([2]byte); sink = b; _ = *(*[64]*int)(unsafe.Pointer(b))",
                "unsafe",
                name="Casts",
            )
            + "var sink any\n",
        },
        Step(_BREAK, passes=False),
    ),
    _setup(
        "a test asks whether it is verbose",
        {
            "quiet_test.go": _test(f"if testing.Verbose() {{ t.Fail() }}; {_CHECK}", tag="unix"),
            "never_test.go": _test("t.Log(testing.Verbose()); t.Fail()", name="Never", tag="never"),
        },
        Step(_BREAK, passes=False),
    ),
    _setup(
        "vet, and a package with no tests that does not compile",
        {"cmd/main.go": 'package main\n\nimport "fmt"\n\nfunc main() { fmt.Printf("%d", 1) }\n'},
        Step({"cmd/main.go": Replace(", 1)", ", one)")}, passes=False),
        Step({"cmd/main.go": Replace(", one)", ", 1)")}, passes=True),
        Step({"cart_test.go": _test('t.Logf("%d", "x")')}, passes=False),
    ),
    _setup(
        "TestMain decides the exit code",
        {
            "main_test.go": _test(_CHECK, "os")
            + "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n"
        },
        Step(_BREAK, passes=True),
        Step({"cart.go": _SHOP["cart.go"], "main_test.go": Replace("Exit(0)", "Exit(3)")}, False),
    ),
    _setup(
        "an example and a fuzz seed",
        {
            "more_test.go": """
                package shop

                import ("fmt"; "testing")

                func ExampleTotal() {
                    fmt.Println(Total())
                    // Output: 1
                }
                func FuzzTotal(f *testing.F) {
                    f.Fuzz(func(t *testing.T, n int) { if n == 7 { t.Fail() } })
                }
            """
        },
        Step({"testdata/fuzz/FuzzTotal/seven": "go test fuzz v1\nint(7)\n"}, passes=False),
        Step({"testdata": None}, passes=True),
        Step(_BREAK, passes=False),
    ),
    _setup(
        "GOFLAGS has tags, a count, a skip and a launcher",
        {
            "twice_test.go": _test(
                'runs++; if os.Getenv("VIA") == "" || runs == 2 && Total() != 1 { t.Fail() }',
                "os",
                tag="slow",
            )
            + "var runs int\n",
            "broken_test.go": _test("t.Fail()", name="Broken"),
        },
        Step(_BREAK, passes=False),
        variables={"GOFLAGS": "-tags=slow -count=2 -skip=Broken '-exec=env VIA=launcher'"},
    ),
    _setup(
        "a command with -run, -shuffle, -failfast, -timeout and profiles",
        {"it_test.go": _test(_CHECK), "broken_test.go": _test("t.Fail()", name="Broken")},
        Step(_BREAK, passes=False),
        command="go test -run It -shuffle=on -failfast -timeout 1m"
        " -coverprofile=cover.out -cpuprofile cpu.out .",
    ),
    _setup(
        "a git-ignored go.work replaces a vendored module",
        {
            ".gitignore": "go.work\n",
            "go.mod": f"{_MODULE}\nrequire example.invalid/rate v1.0.0\n",
            "vendor/modules.txt": "# example.invalid/rate v1.0.0\n## explicit\nexample.invalid/rate\n",
            "vendor/example.invalid/rate/rate.go": "package rate\n\nconst Tax = 1\n",
            "fork/go.mod": "module example.invalid/rate\n",
            "fork/rate.go": "package rate\n\nconst Tax = 2\n",
            "tax_test.go": _test("if rate.Tax != 1 { t.Fail() }", "example.invalid/rate"),
        },
        Step({"vendor/example.invalid/rate/rate.go": Replace("= 1", "= 3")}, passes=False),
        Step({"vendor/example.invalid/rate/rate.go": Replace("= 3", "= 1")}, passes=True),
        Step({"go.work": "go 1.21\n\nuse (\n\t.\n\t./fork\n)\n"}, passes=False),
    ),
    _setup(
        "-mod=mod would rewrite go.mod",
        {
            "go.mod": f"{_MODULE}\nreplace example.invalid/rate => ./rate\n",
            "rate/go.mod": "module example.invalid/rate\n",
            "rate/rate.go": "package rate\n\nconst Tax = 1\n",
            "tax_test.go": _test("if rate.Tax != 1 { t.Fail() }", "example.invalid/rate"),
        },
        Step({"rate/rate.go": Replace("= 1", "= 2")}, passes=False),
        variables={"GOFLAGS": "-mod=mod"},
    ),
    _setup(
        "a nested module that the command leaves out",
        {"tools/go.mod": "module tools\n", "tools/a_test.go": _test("", package="tools")},
        Step({"tools/a_test.go": _test("t.Fail()", package="tools")}, passes=True),
        command="go test ./...",
        not_checked=["tools"],
    ),
    _setup(
        "a module in testdata has a failing test",
        {
            "testdata/bad/go.mod": "module bad\n",
            "testdata/bad/a_test.go": _test("t.Fail()", package="bad"),
        },
    ),
    _setup(
        "tests look for, list and write git-ignored files",
        {
            ".gitignore": "*.local\nplugins/\n*.tmp\n",
            "stat_test.go": _test(
                'if _, err := os.Stat("off" + ".local"); err == nil { t.Fail() }', "os"
            ),
            "list_test.go": _test(
                'if all, _ := os.ReadDir("plugins"); len(all) != 1 { t.Fail() }', "os", name="Lists"
            ),
            "write_test.go": _test(
                'os.WriteFile("a.tmp", nil, 0o600); os.Remove("a.tmp")', "os", name="Writes"
            ),
            "plugins/one": "",
        },
        Step({"off.local": ""}, passes=False),
        Step({"off.local": None}, passes=True),
        Step({"plugins/two": ""}, passes=False),
    ),
    _setup(
        "prose that is embedded, or read before the tests",
        {
            "help.go": 'package shop\n\nimport _ "embed"\n\n//go:embed HELP.md\nvar Help string\n',
            "HELP.md": "a",
            "README.md": "a",
            "help_test.go": _test("if Help != string(readme) { t.Fail() }", "os")
            + 'var readme, _ = os.ReadFile("README.md")\n',
        },
        Step({"README.md": "b"}, passes=False),
        Step({"HELP.md": "b"}, passes=True),
        Step({"HELP.md": "c"}, passes=False),
    ),
    _setup(
        "cgo includes a header from another folder",
        {
            "include/total.h": "#define TOTAL 1\n",
            "cart.go": """
                package shop

                // #include "include/total.h"
                import "C"

                func Total() int { return C.TOTAL }
            """,
            "it_test.go": _test(_CHECK),
        },
        Step({"include/total.h": Replace("1", "2")}, passes=False),
    ),
]
