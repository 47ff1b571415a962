from tests.contract.stack import Stack
from tests.harness import Project
from tests.jvm import projects


def _prepare(project: Project) -> None:
    projects.use_gradle(project)
    project.write({"build.gradle": projects.gradle_build()})


STACK = Stack(
    runner="gradle",
    marks=(projects.USES_GRADLE,),
    language="java",
    prepare=_prepare,
    test_file=projects.contract_file,
    broken_file=projects.BROKEN_FILE,
    remove_tool=lambda project: projects.without_programs(project, "gradle"),
    is_compiled=True,
    build_output=("build", ".gradle"),
    startup_s=12,
)
