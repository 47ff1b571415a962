"""What `cargo test` does beyond the shared contract."""

import errno
import os
from collections.abc import Callable

import pytest

from mouse.model.jobs import Job, job_for
from mouse.runners.cargo import CARGO
from mouse.runners.cargo.command import CargoCommand
from mouse.runners.cargo.config import holds, variable_for
from tests.compiled.support import affected, named, paste, run, runner_of, verdicts
from tests.contract.stacks.cargo import manifest, need_rust
from tests.harness import Project, counts

_ZOO = {
    "Cargo.toml": manifest("the-zoo") + '[[test]]\nname = "own"\nharness = false\n',
    "src/lib.rs": """
        /// ```
        /// assert_eq!(1, 2);
        /// ```
        pub mod cage;
        #[test]
        fn sees_no_nightly() { assert_ne!(option_env!("RUSTC_BOOTSTRAP"), Some("1")) }
    """,
    "src/cage.rs": """
        use std::{net::TcpListener, process::Command, sync::Barrier};
        static BOTH: Barrier = Barrier::new(2);
        fn meet() { if std::env::var("RUST_TEST_THREADS").unwrap() == "2" { BOTH.wait(); } }
        #[test]
        fn a_aborts() { meet(); std::process::abort() }
        #[test]
        fn a_bystander() { meet(); meet() }
        #[test]
        fn port() -> std::io::Result<()> {
            let first = TcpListener::bind("127.0.0.1:0")?;
            TcpListener::bind(first.local_addr()?).map(drop)
        }
        #[test]
        fn program() {
            Command::new("no-such-tool").status().unwrap();
        }
        #[test]
        #[should_panic]
        fn calm() {}
    """,
    "tests/own.rs": "fn main() { assert_eq!(std::env::args().count(), 1) }",
}
_DOCTEST = "src/lib.rs - cage (line 1)"


@pytest.fixture
def project(make_project: Callable[..., Project]) -> Project:
    project = make_project("café [1]")
    need_rust(project)
    return project


def test_each_way_to_fail_is_placed_and_can_be_run_again(project: Project) -> None:
    project.write(_ZOO)
    project.environ["RUST_TEST_THREADS"] = "2"
    runner = runner_of(project, "cargo")

    result = run(runner)

    failed = ["cage::a_aborts", "cage::port", "cage::program", "cage::calm", _DOCTEST]
    passed = ["cage::a_bystander", "sees_no_nightly", "own"]
    assert verdicts(result) == dict.fromkeys(failed, "failed") | dict.fromkeys(passed, "passed")
    port, program = named(result, "cage::port"), named(result, "cage::program")
    assert (port.file, port.error_info.line) == ("src/cage.rs", 9)
    assert port.error_info.causes[0].errno == errno.EADDRINUSE
    assert (program.error_info.line, program.error_info.causes[0].subject) == (15, "no-such-tool")
    assert "signal 6" in named(result, "cage::a_aborts").error_info.message
    assert "left: 1" in named(result, _DOCTEST).error_info.message
    assert not (project.root / "Cargo.lock").exists()

    for name in ("cage::calm", _DOCTEST):
        assert verdicts(run(runner, job_for([named(result, name).target]))) == {name: "failed"}
    assert verdicts(run(runner, Job(filter="nightly"))).get("sees_no_nightly") == "passed"
    assert "0 passed; 1 failed" in paste(project, runner.rerun_command([port.target]))


def test_a_change_runs_the_crates_that_it_affects(project: Project) -> None:
    no_doctests = "[lib]\ndoctest = false\n"
    project.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["cart", "mail"]\nresolver = "2"',
            "money/Cargo.toml": manifest("money") + no_doctests + "test = false",
            "money/build.rs": 'fn main() { println!("cargo:rerun-if-changed=../NOTES.md") }',
            "money/src/lib.rs": 'pub const RATE: &str = include_str!("../rate.md");',
            "money/rate.md": "1",
            "NOTES.md": "",
            "cart/Cargo.toml": manifest("cart") + '[dependencies]\nmoney.path = "../money"',
            "cart/tests/rate.rs": '#[test] fn rate() { assert_eq!(money::RATE, "1") }',
            "cart/tests/other.rs": "#[test] fn other() {}",
            "mail/Cargo.toml": manifest("mail") + no_doctests,
            "mail/src/lib.rs": "#[test] fn sends() {}",
        }
    )
    assert counts(project.run("--all")) == (3, 0, 0)

    for path in ("money/src/lib.rs", "money/rate.md", "NOTES.md"):
        said = affected(project, path)
        assert ("cart/tests/rate.rs" in said, "mail/src" in said) == (True, False), path
    assert counts(project.run("cart/tests/other.rs")) == (1, 0, 0)

    # Cargo alone would not notice this, nor leave a lock that is out of date alone.
    project.write({"money/rate.md": "2", "Cargo.lock": "version = 3\n"})
    os.utime(project.root / "money/rate.md", (1, 1))
    assert counts(project.run("--all", "--retries=0")) == (2, 1, 0)
    assert (project.root / "Cargo.lock").read_text() == "version = 3\n"


def test_a_missing_dependency_is_named_and_not_fetched(project: Project) -> None:
    project.environ["CARGO_HOME"] = str(project.root.parent / "empty")
    project.write({"Cargo.toml": manifest("shop") + '[dependencies]\nitoa = "1"', "src/lib.rs": ""})

    [error] = run(runner_of(project, "cargo")).errors

    assert error.message == "itoa is not installed; run `cargo fetch`"


def test_each_workspace_with_tests_is_a_suite(project: Project) -> None:
    files = {
        "core/Cargo.toml": '[workspace]\nexclude = ["apart"]',
        "core/a/Cargo.toml": manifest("a"),
        "core/a/src/lib.rs": "#[tokio::test] async fn a() {}",
        "core/a/tests/sample/Cargo.toml": "[workspace]",
        "core/a/tests/sample/src/lib.rs": "#[test] fn a() {}",
        "core/apart/Cargo.toml": manifest("apart"),
        "core/apart/tests/a.rs": "",
        "fuzz/Cargo.toml": "not toml",
        "fuzz/src/main.rs": "fn main() {}",
    }
    project.write(files)

    assert [*CARGO.detect(project.root, dict.fromkeys(files, ""))] == ["core", "core/apart"]


def test_a_command_keeps_all_but_what_would_hide_results() -> None:
    command = CargoCommand.of("cargo +beta test -q -F a --color always -- --nocapture --ignored")

    assert command
    assert command.typed(command.options, command.for_tests) == "cargo +beta test -F a -- --ignored"
    assert not any(map(CARGO.recognises, ["cargo nextest run", "cargo test && x", "cargo"]))


def test_a_rerun_has_the_features_and_the_runner_of_the_run(project: Project) -> None:
    host = paste(project, "cargo -vV").partition("host: ")[2].split()[0]
    project.environ[variable_for("target", host, "runner")] = "env VIA=runner"
    project.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"',
            "a/Cargo.toml": manifest("a") + "[features]\ntax = []",
            "a/src/lib.rs": """
                #[test]
                fn tax() { assert!(!cfg!(feature = "tax") || std::env::var("VIA").is_err()) }
            """,
            "b/Cargo.toml": manifest("b")
            + '[dependencies]\na = {path = "../a", features = ["tax"]}',
            "b/src/lib.rs": "",
        }
    )
    runner = runner_of(project, "cargo")

    result = run(runner)

    assert verdicts(result) == {"tax": "failed"}
    assert "1 failed" in paste(project, runner.rerun_command([named(result, "tax").target]))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("cfg(unix)", True),
        ("cfg(all())", True),
        ('cfg(all(unix, target_os = "none"))', False),
        ('cfg(any(windows, not(target_os="none"),))', True),
        ('cfg(not(target_os = "linux"))', False),
    ],
)
def test_a_runners_condition_is_read_as_cargo_reads_it(condition: str, expected: bool) -> None:
    assert holds(condition, ["unix", 'target_os="linux"']) == expected
