"""The scripts through which cargo starts each test program, and rustdoc."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from mouse.runners.cargo.config import variable_for
from mouse.runners.cargo.members import Members
from mouse.runners.cargo.plan import Plan, spellings_of
from mouse.runners.gate import SHELL, restoring

_FOLDER = "MOUSE_CARGO"
_CAPTURE = '[ -z "${RUST_TEST_NOCAPTURE+set}" ] || RUST_TEST_NOCAPTURE=0'
# A doctest's program comes this way too, and has no list of sources beside it. Its counts
# are set aside, since cargo-llvm-cov leaves doctests out.
_RUNNER = """{first}
mouse_binary=$1 mouse_only= mouse_finished=
shift
if [ ! -f "${{mouse_binary%.wasm}}.d" ]; then
    {doctest}
    exec {launcher} "$mouse_binary" "$@"
fi
read -r mouse_sources < "${{mouse_binary%.wasm}}.d"
case "$mouse_sources " in
{cases}
esac
# These get no flag and no variable, and are read by the text that they print.
case "$(pwd -P)" in {untouched}) exec {launcher} "$mouse_binary" "$@";; esac
case "$mouse_sources " in {inspecting}) exec {launcher} "$mouse_binary" "$@";; esac
# Without libtest in it (harness = false), it would not understand the flags.
LC_ALL=C grep -qF RUST_TEST_TIME_INTEGRATION "$mouse_binary" || exec "$mouse_binary" "$@"
# To libtest any value allows JSON, and to a compiler that a test starts this one allows nothing.
export RUSTC_BOOTSTRAP="${{RUSTC_BOOTSTRAP:-0}}"
case " $* " in *" -Z"*) ;; *) set -- "$@" -Zunstable-options;; esac
case " $* " in *" --report-time "*) ;; *) set -- "$@" --report-time;; esac
if [ -n "$mouse_finished" ] && [ -z "$mouse_only" ]; then
    mouse_only=$("$mouse_binary" "$@" --list | sed -n 's/: test$//p' |
        grep -vxFf "$mouse_finished") || exit 0
fi
case " $* " in *" --exact "*) ;; *) mouse_only=${{mouse_only:+--exact $mouse_only}};; esac
exec "$mouse_binary" "$@" $mouse_only --format=json
"""
_RUSTDOC = """#!{shell}
case " $* " in *" --test "*)
{first}
case "$(cd "$CARGO_MANIFEST_DIR" && pwd -P)" in
{cases}
esac
esac
exec {rustdoc} "$@"
"""


class Scripts:
    def __init__(self, folder: Path, workspace: Path, plan: Plan, entry: str) -> None:
        self._folder, self._workspace, self._plan = folder, workspace, plan
        self._first = f"{entry}\n{_CAPTURE}"

    def variables(self, targets: Sequence[str]) -> dict[str, str]:
        """Those that make cargo use the scripts. They win over its files, and merge with none."""
        variables = {_FOLDER: str(self._folder), "RUSTDOC": str(self._folder / "rustdoc")}
        for number, target in enumerate(targets):
            # Cargo splits this at spaces, and the folder may have some.
            source = f'.${{IFS}}"${_FOLDER}/runner-{number}"'
            variables[variable_for("target", target, "runner")] = " ".join(
                [*SHELL, "-c", source, "sh"]
            )
        return variables

    def write_runners(
        self,
        launchers: Sequence[Sequence[str]],
        *,
        restored: Mapping[str, str | None],
        members: Members,
        doctest_profile: Path | None,
    ) -> None:
        """A launcher is the project's own runner, which may not pass flags or variables on."""
        profile = {"LLVM_PROFILE_FILE": str(doctest_profile)} if doctest_profile else {}
        cases = "\n".join(self._plan.program_cases(self._folder, self._workspace))
        inspecting = [
            f"*{shlex.quote(f' {name} ')}*"
            for file in members.inspecting_files
            for name in spellings_of(file, self._workspace)
        ]
        for number, launcher in enumerate(launchers):
            script = _RUNNER.format(
                first=f"{self._first}\n{restoring(restored)}",
                doctest=restoring(profile),
                launcher=shlex.join(launcher),
                cases=cases,
                inspecting="|".join(["''", *inspecting]),
                untouched="*"
                if launcher
                else "|".join(map(shlex.quote, ["", *members.inspecting_folders])),
            )
            (self._folder / f"runner-{number}").write_bytes(os.fsencode(script))

    def write_rustdoc(self, rustdoc: str) -> None:
        script = _RUSTDOC.format(
            shell=" ".join(SHELL),
            first=self._first,
            cases="\n".join(self._plan.doctest_cases()),
            rustdoc=shlex.quote(rustdoc),
        )
        (self._folder / "rustdoc").write_bytes(os.fsencode(script))
        (self._folder / "rustdoc").chmod(0o700)
