from tests.contract.stack import Stack
from tests.harness import Project
from tests.jvm import projects
from tests.jvm.toolchains import pom


def _prepare(project: Project) -> None:
    projects.use_maven(project)
    project.write({"pom.xml": pom("app")})


STACK = Stack(
    runner="maven",
    language="java",
    prepare=_prepare,
    test_file=projects.contract_file,
    broken_file=projects.BROKEN_FILE,
    remove_tool=lambda project: projects.without_programs(project, "mvn"),
    is_compiled=True,
    build_output=("target",),
    startup_s=10,
)
