"""A Rust package with only integration tests, and no Cargo.lock."""

import shutil

from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.harness import Project, need

_FIRST_TIME = 'std::fs::create_dir(std::env::var("MARKER").unwrap()).is_ok()'
_SLEEP = "std::thread::sleep(std::time::Duration::from_secs(600))"
_BODIES = {
    "passes": "",
    "fails": f"assert_eq!(1, 2); // {FAILING_LINE}",
    "skipped": "",
    "hangs": _SLEEP,
    "crashes": "std::process::exit(3)",
    "flaky": f"assert!(!{_FIRST_TIME})",
    "cleans": """fn marker(name: &str) -> std::path::PathBuf {
        format!("{}.{name}", std::env::var("MARKER").unwrap()).into()
    }
    struct Guard;
    impl Drop for Guard { fn drop(&mut self) { std::fs::write(marker("cleaned"), "").unwrap() } }
    let _guard = Guard;
    std::fs::write(marker("began"), "").unwrap();
    while marker("hold").exists() { std::thread::sleep(std::time::Duration::from_millis(10)) }""",
    "tardy": f"if {_FIRST_TIME} {{ {_SLEEP} }}",
}


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    tests = (
        f"#[test]{'#[ignore]' * (each == 'skipped')}\nfn {each}() {{\n    {_BODIES[each]}\n}}\n"
        for each in behaviours
    )
    return f"tests/{name}.rs", "".join(tests)


def manifest(name: str) -> str:
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'


def need_rust(project: Project) -> None:
    need(shutil.which("cargo"), "Rust")
    project.environ |= {"CARGO_PROFILE_DEV_DEBUG": "false", "RUST_BACKTRACE": "0"}  # for speed


def _prepare(project: Project) -> None:
    need_rust(project)
    library = "[lib]\ntest = false\ndoctest = false\n"
    project.write({"Cargo.toml": manifest("shop") + library, "src/lib.rs": ""})


def _remove_tool(project: Project) -> str:
    project.environ["PATH"] = str(project.root.parent / "nowhere")
    return "cargo is not installed"


STACK = Stack(
    runner="cargo",
    language="rust",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("tests/broken.rs", "fn 1() {}\n"),
    remove_tool=_remove_tool,
    is_compiled=True,
    build_output=("target",),
    startup_s=6,
)
