from tests.contract.stack import Behaviour, Stack
from tests.harness import Project
from tests.ruby import projects

_BODIES = projects.bodies(lambda actual, expected: f"expect({actual}).to eq({expected})")


def _prepare(project: Project) -> None:
    projects.need_ruby()
    project.write(
        {
            ".rspec": "--require spec_helper --fail-fast -f progress -f json --out report.json\n",
            "spec/spec_helper.rb": """
                RSpec.configure { |config| config.example_status_persistence_file_path = "seen" }
            """,
        }
    )


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    examples = "".join(f'  it "{each}" do\n    {_BODIES[each]}\n  end\n' for each in behaviours)
    examples += f"  after {{ {projects.CLEAN_UP} }}\n" if "cleans" in behaviours else ""
    return f"spec/{name}_spec.rb", f'RSpec.describe "{name}" do\n{examples}end\n'


def _remove_tool(project: Project) -> str:
    projects.leave_only_ruby(project)
    return "gem install rspec"


STACK = Stack(
    runner="rspec",
    language="ruby",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("spec/broken_spec.rb", "def (:\n"),
    remove_tool=_remove_tool,
    startup_s=3,
)
