"""`cargo test`."""

from collections.abc import Sequence

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step

_LIBRARY = "pub fn total() -> u8 { 1 }\n"
_CHECKED = f"{_LIBRARY}#[test]\nfn adds() {{ assert_eq!(total(), 1) }}\n"
_BREAK = {"src/lib.rs": Replace("{ 1 }", "{ 2 }")}


def _manifest(name: str, more: str = "") -> str:
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}\n'


def _setup(
    name: str,
    files: Changes,
    *steps: Step,
    command: str | None = None,
    not_checked: Sequence[str] = (),
    writes: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    settings = {"mouse.toml": f'[[suite]]\ncommand = "{command}"\n'} if command else {}
    shop = {".gitignore": "target\n", "Cargo.toml": _manifest("shop"), "src/lib.rs": _CHECKED}
    return Setup(
        name=name,
        runner="cargo",
        command=command or "cargo test",
        toolchain=toolchains.system,
        steps=[Step({**shop, **settings, **files}, passes=True), *steps],
        variables={"CARGO_PROFILE_DEV_DEBUG": "false"},
        writes=["target", *writes],
        not_checked=not_checked,
        in_ci=in_ci,
    )


SETUPS = [
    _setup(
        "default-members leaves a member out",
        {
            "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\ndefault-members = ["a"]\n',
            "a/Cargo.toml": _manifest("cart"),
            "a/src/lib.rs": _CHECKED,
            "b/Cargo.toml": _manifest("mail"),
            "b/src/lib.rs": _CHECKED,
        },
        Step({"b/src/lib.rs": Replace("{ 1 }", "{ 2 }")}, passes=True),
        not_checked=["mail"],
        in_ci=True,
    ),
    _setup(
        "the root is a package, so its members are left out",
        {
            "Cargo.toml": _manifest("shop", '[workspace]\nmembers = ["mail"]'),
            "mail/Cargo.toml": _manifest("mail"),
            "mail/src/lib.rs": _CHECKED,
            "mail/tests/sends.rs": "#[test]\nfn sends() {}\n",
        },
        Step({"mail/src/lib.rs": "does not compile"}, passes=True),
        Step(_BREAK, passes=False),
        not_checked=["mail"],
    ),
    _setup(
        "the project has its own runner",
        {
            ".cargo/config.toml": """
                [target.'cfg(all(unix, not(target_os = "none")))']
                runner = "env VIA=runner"
                [target.'cfg(windows)']
                runner = "false"
            """,
            "tests/via.rs": '#[test]\nfn via() { std::env::var("VIA").unwrap(); }\n',
        },
        Step(_BREAK, passes=False),
        in_ci=True,
    ),
    _setup(
        "a test sees its own arguments and variables",
        {
            ".cargo/config.toml": '[env]\n"shop.mode" = "test"\n',
            "tests/sees.rs": """
                #[test]
                fn sees() {
                    assert_eq!(std::env::args().count(), 1);
                    assert_eq!(std::env::var("shop.mode").unwrap(), "test");
                    for name in ["RUSTC_BOOTSTRAP", "RUST_TEST_NOCAPTURE", "RUSTDOC"] {
                        assert!(std::env::var(name).is_err(), "{name}");
                    }
                    assert_eq!(shop::total(), 1);
                }
            """,
            "src/lib.rs": _LIBRARY,
        },
        Step(_BREAK, passes=False),
    ),
    _setup(
        "a test runs a program with a dash in its name",
        {
            "src/bin/my-tool.rs": "fn main() { std::process::exit(0) }\n",
            "tests/cli.rs": """
                #[test]
                fn runs() {
                    let tool = std::env::var("CARGO_BIN_EXE_my-tool").unwrap();
                    assert!(std::process::Command::new(tool).status().unwrap().success());
                }
            """,
        },
        Step({"src/bin/my-tool.rs": Replace("(0)", "(1)")}, passes=False),
    ),
    _setup(
        "the README is a doctest, and an example must build",
        {
            "src/lib.rs": f'#![doc = include_str!("../README.md")]\n{_LIBRARY}',
            "README.md": "```\nassert_eq!(shop::total(), 1);\n```\n",
            "examples/demo.rs": "fn main() { shop::total(); }\n",
        },
        Step({"README.md": Replace(", 1)", ", 2)")}, passes=False),
        Step({"README.md": Replace(", 2)", ", 1)")}, passes=True),
        Step({"examples/demo.rs": Replace("total", "sum")}, passes=False),
    ),
    _setup(
        "harness = false, and a bench with --all-targets",
        {
            "Cargo.toml": _manifest("shop", '[[bench]]\nname = "own"\nharness = false'),
            "benches/own.rs": "fn main() { assert_eq!(shop::total(), 1) }\n",
            "src/lib.rs": _LIBRARY,
        },
        Step(_BREAK, passes=False),
        command="cargo test --all-targets",
    ),
    _setup(
        "one member turns another's feature on",
        {
            "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
            "a/Cargo.toml": _manifest("a", "[features]\ntax = []"),
            "a/src/lib.rs": _LIBRARY,
            "a/tests/tax.rs": '#[test]\n#[cfg(feature = "tax")]\nfn tax() { assert_eq!(1, 1) }\n',
            "b/Cargo.toml": _manifest(
                "b", '[dependencies]\na = { path = "../a", features = ["tax"] }'
            ),
            "b/src/lib.rs": _CHECKED,
        },
        Step({"a/tests/tax.rs": Replace("1, 1", "1, 2")}, passes=False),
    ),
    _setup(
        "should_panic, through an alias for --release",
        {
            ".cargo/config.toml": '[alias]\nt = "test --release"\n',
            "src/lib.rs": """
                #[test]
                #[should_panic(expected = "empty")]
                fn refuses() { debug_assert!(false); panic!("empty") }
            """,
        },
        Step({"src/lib.rs": Replace('panic!("empty")', 'panic!("full")')}, passes=False),
        command="cargo t",
    ),
    _setup(
        "--locked with a lock that is out of date",
        {"Cargo.lock": 'version = 4\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n'},
        Step({"Cargo.toml": Replace("0.1.0", "0.2.0")}, passes=False),
        command="cargo test --locked",
    ),
    _setup(
        "build.rs reads a git-ignored file and its variables",
        {
            ".gitignore": "target\n*.local\n",
            "build.rs": """
                fn main() {
                    println!("cargo:rerun-if-changed=off.local");
                    assert!(std::env::var("RUSTC_BOOTSTRAP").is_err());
                    assert!(!std::path::Path::new("off.local").exists());
                }
            """,
        },
        Step({"off.local": ""}, passes=False),
        writes=["Cargo.lock"],
    ),
    _setup(
        "a test program's exit code differs from its tests' results",
        {
            "tests/exits.rs": "#[test]\nfn quits() { std::process::exit(0) }\n",
        },
        Step(
            {
                "tests/exits.rs": """
                    extern "C" { fn atexit(hook: extern "C" fn()) -> i32; fn _exit(code: i32); }
                    extern "C" fn leak_check() { unsafe { _exit(3) } }
                    #[test]
                    fn passes() { unsafe { atexit(leak_check); } }
                """
            },
            passes=False,
        ),
    ),
    _setup(
        "a test reads prose by a computed name",
        {
            "docs/guide.md": "1",
            "tests/guide.rs": """
                #[test]
                fn guide() {
                    let file = format!("docs/{}.{}", "guide", "md");
                    assert_eq!(std::fs::read_to_string(file).unwrap(), "1");
                }
            """,
        },
        Step({"docs/guide.md": "2"}, passes=False),
    ),
]
