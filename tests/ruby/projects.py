"""Ruby projects for tests."""

import shutil
from collections.abc import Callable

from tests.contract.stack import FAILING_LINE, Behaviour
from tests.harness import Project, need

RAKEFILE = """
    require "rake/testtask"
    Rake::TestTask.new { |task| task.libs << "test"; task.pattern = "test/**/*_test.rb" }
"""
_MARKED = 'ENV["MARKER"] + ".%s"'
CLEAN_UP = f"File.write({_MARKED % 'cleaned'}, '')"
_FIRST_TIME = '(!File.exist?(ENV["MARKER"]) && File.write(ENV["MARKER"], ""))'


def need_ruby() -> None:
    for program in ("ruby", "rspec", "rake", "bundle"):
        need(shutil.which(program), program)


def bodies(equal: Callable[[str, str], str]) -> dict[Behaviour, str]:
    return {
        "passes": equal("1 + 1", "2"),
        "fails": f"{equal('1 + 1', '3')} # {FAILING_LINE}",
        "skipped": "skip",
        "hangs": "sleep 600",
        "crashes": "exit!(3)",
        "flaky": equal(_FIRST_TIME, "false"),
        "tardy": f"sleep 600 if {_FIRST_TIME}",
        "cleans": f"File.write({_MARKED % 'began'}, ''); sleep 0.02 while File.exist?({_MARKED % 'hold'})",
    }


def gemfile(*gems: str) -> dict[str, str]:
    return {"Gemfile": "".join(f'gem "{name}"\n' for name in gems)}


def leave_only_ruby(project: Project) -> None:
    folder = project.root.parent / "only-ruby"
    folder.mkdir()
    (folder / "ruby").symlink_to(str(shutil.which("ruby")))
    project.environ["PATH"] = str(folder)
