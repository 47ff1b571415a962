"""What `go test -json` gets wrong about tests that misbehave."""

from tests.contract.stacks.go import prepare
from tests.harness import Project, counts, failed_ids

TESTS = """
    package shop

    import ("os"; "syscall"; "testing")

    func TestLongLine(t *testing.T) { os.Stdout.Write(make([]byte, 9000)) }
    func TestExits(t *testing.T) { syscall.Exit(0) }
    func TestAfter(t *testing.T) {}
"""


def test_an_exit_with_code_0_is_no_pass_and_a_long_line_no_crash(project: Project) -> None:
    prepare(project)
    project.write({"a_test.go": TESTS})
    report = project.run("--all", "--retries=0")
    assert (failed_ids(report), counts(report)) == ({"a_test.go::TestExits"}, (2, 1, 0))
