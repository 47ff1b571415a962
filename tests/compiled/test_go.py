"""What `go test` does beyond the shared contract."""

import errno
from collections.abc import Callable

import pytest

from mouse.model.jobs import Job, job_for
from mouse.runners.go import GO
from mouse.runners.go.command import GoCommand
from mouse.runners.process.supervision import remainder
from tests.compiled.support import affected, named, paste, run, runner_of, verdicts
from tests.contract.stacks.go import MODULE, prepare
from tests.harness import Project, counts

_ZOO = """
    package zoo

    import ("fmt"; "net"; "testing")

    func TestWaits(t *testing.T) { t.Parallel() }
    func TestTable(t *testing.T) {
        t.Run("sum (1+1)", func(t *testing.T) {
            t.Log("about to add")
            t.Errorf("got 3\\nwant 2")
        })
        t.Run("later", func(t *testing.T) { t.Skip() })
    }
    func TestPanics(t *testing.T) {
        t.Run("inside", func(t *testing.T) {
            var prices map[int]int
            prices[1] = 1
        })
    }
    func TestPort(t *testing.T) {
        first, _ := net.Listen("tcp", "127.0.0.1:0")
        _, err := net.Listen("tcp", first.Addr().String())
        t.Fatal(err)
    }
    func TestRaces(t *testing.T) {
        count, done := 0, make(chan bool)
        go func() { count++; done <- true }()
        count++
        <-done
    }
    func Example() {
        fmt.Println(1)
        // Output: 2
    }
"""
_LEAKY = """
    package leaky
    import ("os"; "testing")
    func TestMain(m *testing.M) { m.Run(); println("a goroutine leaked"); os.Exit(1) }
    func TestFine(t *testing.T) {}
"""


@pytest.fixture
def project(make_project: Callable[..., Project]) -> Project:
    project = make_project("café [1]")
    prepare(project)
    return project


def test_each_way_to_fail_is_placed_and_can_be_run_again(project: Project) -> None:
    project.write({"zoo/zoo_test.go": _ZOO, "leaky/main_test.go": _LEAKY})
    runner = runner_of(project, "go")

    result = run(runner)

    failed = """TestTable TestTable/sum_(1+1) TestPanics TestPanics/inside TestPort TestRaces Example
        example.invalid/shop/leaky"""
    assert verdicts(result) == dict.fromkeys(failed.split(), "failed") | {
        "TestWaits": "passed",
        "TestFine": "passed",
        "TestTable/later": "skipped",
    }
    errors = {each.name: each.error_info for each in result.outcomes if each.error_info}
    assert {
        name: (error_info.message, error_info.line) for name, error_info in errors.items()
    }.items() >= {
        "TestTable/sum_(1+1)": ("got 3\nwant 2", 9),
        "TestPanics/inside": ("panic: assignment to entry in nil map", 16),
        "Example": ("got:\n1\nwant:\n2", 30),
        "example.invalid/shop/leaky": ("a goroutine leaked", None),
    }.items()
    assert errors["TestPort"].causes[0].errno == errno.EADDRINUSE
    assert errors["TestRaces"].message == "a data race was detected"

    subtest = named(result, "TestTable/sum_(1+1)").target
    assert verdicts(run(runner, job_for([subtest]))).keys() == {"TestTable", "TestTable/sum_(1+1)"}
    pasted = paste(project, runner.rerun_command([subtest]))
    assert ("want 2" in pasted, "TestPort" in pasted) == (True, False)


def test_a_change_runs_the_packages_that_it_affects(project: Project) -> None:
    def testing(package: str, imports: str, body: str) -> str:
        header = f'package {package}\nimport ("testing"; {imports})\n'
        return f"{header}func TestIt(t *testing.T) {{ {body} }}\n"

    money = '"example.invalid/shop/money"'
    project.write(
        {
            "money/a.go": 'package money\nimport _ "embed"\n//go:embed rates.md\nvar Rates string\n',
            "money/rates.md": "1",
            "cart/a_test.go": testing("cart", money, "_ = money.Rates"),
            "docs/a_test.go": testing("docs", '"os"', 'os.ReadFile("../README.md")'),
            "tool/a.go": f"package tool\nimport {money}\nvar _ string = money.Rates\n",
            "README.md": "",
        }
    )
    assert counts(project.run("--all")) == (2, 0, 0)

    for path in ("money/a.go", "money/rates.md"):
        said = affected(project, path)
        assert ("cart/a_test.go" in said, "docs/a_test.go" in said) == (True, False)
    assert "README.md" in affected(project, "README.md")

    project.replace("money/a.go", "Rates string", "Rates []byte")
    [error] = project.run("money/a.go")["errors"]
    assert (error["type"], error["file"], error["line"]) == ("build_failure", "tool/a.go", 3)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('import "fmt"\nfunc F() { fmt.Printf("%d", "x") }', "wrong type string"),
        ('import _ "example.invalid/gone"', "run `go get example.invalid/gone`"),
    ],
)
def test_vet_and_a_missing_module_fail_the_build(project: Project, source: str, words: str) -> None:
    project.write({"a_test.go": f"package shop\n{source}\n"})

    result = run(runner_of(project, "go"))

    assert (result.build_status, result.errors[0].file) == ("fail", "a_test.go")
    assert words in result.errors[0].message


def test_the_race_detector_is_for_cold_runs_and_flags_are_kept(project: Project) -> None:
    project.write({"a_test.go": "package shop\n"})
    runner = runner_of(project, "go", "go test -race -failfast -tags slow ./...")
    assert run(runner, Job(files=("other_test.go",))).complete

    cold, likely = (set(runner.invocation(Job(is_likely=it)).arguments) for it in (False, True))

    assert cold >= {"-race", "-tags=slow", "-failfast=false", "-count=1"}
    assert ("-race=false" in likely, "-race" in likely) == (True, False)
    assert runner_of(project, "go", "go test ./...").environment().command == "go test ./..."
    project.environ["CGO_ENABLED"] = "0"
    assert runner_of(project, "go").environment().command == "go test ./..."


def test_each_module_with_tests_is_a_suite_and_its_neighbours_are_followed(
    project: Project,
) -> None:
    beyond = project.root.parent / "beyond"
    files = {
        "go.work": "go 1.21\nuse (\n\t.\n\t./lib\n\t./app\n\t../beyond\n)\n",
        "lib/go.mod": MODULE.replace("shop", "lib"),
        "lib/a.go": "package lib\n",
        "app/go.mod": MODULE.replace("shop", "app"),
        "app/a_test.go": 'package app\nimport _ "example.invalid/lib"\n',
        "../beyond/go.mod": MODULE.replace("shop", "beyond"),
        "../beyond/a.go": "package beyond\n",
    }
    project.write(files)

    assert GO.detect(project.root, dict.fromkeys(list(files)[:5], "")) == ["app"]
    runner = runner_of(project, "go", "go test ./app/...")
    assert {unit.folder: unit.tests_use for unit in runner.units()} == {
        "lib": [],
        "app": ["example.invalid/lib"],
    }
    assert f"{beyond}/a.go" in runner.environment().fingerprint_paths


@pytest.mark.parametrize(
    "command", ["go vet ./...", "go test ./... | tee log", "go test $(go list)", "go test -fuzz=F"]
)
def test_a_command_that_is_more_than_go_test_is_left_to_the_shell(command: str) -> None:
    assert not GO.recognises(command)


def test_a_command_is_taken_apart() -> None:
    command = GoCommand.of("CGO_ENABLED=0 go test -v -run 'A|B$' ./a -update -args -x 1")

    assert command
    assert command.plain.variables == {"CGO_ENABLED": "0"}
    assert command.options() == ["-v", "-run=A|B$", "-update"]
    assert (command.packages, command.passed_on) == (["./a"], ["-args", "-x", "1"])


def test_of_the_run_under_the_race_detector_only_data_races_count(project: Project) -> None:
    racy = _ZOO[_ZOO.index("func TestRaces") : _ZOO.index("func Example")]
    header = 'package shop\nimport "testing"\n'
    project.write(
        {
            "on_test.go": "//go:build race\n\npackage shop\nconst race = true\n",
            "off_test.go": f"//go:build !race\n\n{header}const race = false\n"
            "func TestPlain(t *testing.T) {}\n",
            "a_test.go": f"{header}func TestDies(t *testing.T) {{ if race {{ panic(1) }} }}\n{racy}",
        }
    )
    runner = runner_of(project, "go")

    result = run(runner)

    assert verdicts(result) == {"TestDies": "passed", "TestRaces": "failed", "TestPlain": "passed"}
    assert "DATA RACE" in paste(project, runner.rerun_command([named(result, "TestRaces").target]))
    assert "-race" not in runner.rerun_command([named(result, "TestPlain").target])


@pytest.mark.parametrize("abort", ['panic("once")', "parent.FailNow()", "t.Fail()"])
def test_a_subtest_that_a_flaky_sibling_kept_from_starting_still_runs(
    project: Project, abort: str
) -> None:
    project.environ |= {"MARKER": str(project.root.parent / "marker"), "CGO_ENABLED": "0"}
    source = f"""
        package shop
        import ("os"; "testing")
        func TestBoth(parent *testing.T) {{
            ok := parent.Run("one", func(t *testing.T) {{
                if os.Mkdir(os.Getenv("MARKER"), 0o700) == nil {{ {abort} }}
            }})
            if !ok {{ return }}
            parent.Run("two", func(t *testing.T) {{ t.Error("broken") }})
        }}
    """
    project.write({"a_test.go": source})
    runner = runner_of(project, "go")

    first = run(runner)
    rest = run(runner, remainder(Job(), first.outcomes))

    assert (first.stopped_early, "TestBoth/two" in verdicts(first)) == (True, False)
    assert verdicts(rest) == {"TestBoth": "failed", "TestBoth/two": "failed"}

    (project.root.parent / "marker").rmdir()
    assert project.mouse("run", "--all").exit_code == 1


def test_a_parent_that_is_broken_after_its_flaky_subtest_fails(project: Project) -> None:
    project.environ |= {"MARKER": str(project.root.parent / "marker"), "CGO_ENABLED": "0"}
    source = """
        package shop
        import ("os"; "testing")
        func TestBoth(t *testing.T) {
            if t.Run("one", func(t *testing.T) {
                if os.Mkdir(os.Getenv("MARKER"), 0o700) == nil { t.Fail() }
            }) { t.Error("broken") }
        }
    """
    project.write({"a_test.go": source})

    answer = project.mouse("run", "--all")

    assert answer.exit_code == 1, answer.out


def test_a_compile_error_is_placed_in_a_file_that_asks_for_verbosity(project: Project) -> None:
    source = 'package shop\nimport "testing"\nfunc quiet() bool { return !testing.Verbose() }\n'
    project.write({"a_test.go": f"{source}var _ = gone\n"})

    [error] = run(runner_of(project, "go")).errors

    assert (error.file, error.line) == ("a_test.go", 4)
