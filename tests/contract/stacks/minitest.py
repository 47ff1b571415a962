from tests.contract.stack import Behaviour, Stack
from tests.harness import Project
from tests.ruby import projects

_BODIES = projects.bodies(lambda actual, expected: f"assert_equal {expected}, {actual}")


def _prepare(project: Project) -> None:
    projects.need_ruby()
    helper = 'require "minitest/autorun"\n'
    project.write({"Rakefile": projects.RAKEFILE, "test/test_helper.rb": helper})


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    tests = "".join(f"  def test_{each}\n    {_BODIES[each]}\n  end\n" for each in behaviours)
    tests += f"  def teardown\n    {projects.CLEAN_UP}\n  end\n" if "cleans" in behaviours else ""
    source = f'require "test_helper"\nclass {name.title()}Test < Minitest::Test\n{tests}end\n'
    return f"test/{name}_test.rb", source


def _remove_tool(project: Project) -> str:
    project.write(projects.gemfile("rake", "minitest", "a-gem-that-is-not-installed"))
    return "bundle install"


STACK = Stack(
    runner="minitest",
    language="ruby",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("test/broken_test.rb", "def (:\n"),
    remove_tool=_remove_tool,
)
