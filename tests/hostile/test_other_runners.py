"""The same kinds of misbehaviour in other runners, under a daemon whose memory is watched."""

import os
import re
from pathlib import Path

import pytest

from tests.contract.test_contract import STACKS
from tests.harness import Project

MIB = int(os.environ.get("FLOOD_MIB", 100))
_JAVASCRIPT = {
    "prints": "for (let n = 0; n < MIB; n++) console.log('x'.repeat(1 << 20)); throw Error('no')",
    "writes": "for (let n = 0; n < MIB * 256; n++) try { fs.writeSync(1, 'x'.repeat(4096)) } "
    "catch { n-- }; throw Error('no')",
    "says": "throw Error('x'.repeat(Math.min(MIB, 100) << 20))",
    "segfaults": "process.kill(process.pid, 'SIGSEGV'); await new Promise(() => {})",
    "exits": "process.exit(0)",
    "strays": "require('node:child_process').spawn('timeout', ['60', 'yes'], "
    "{ detached: true, stdio: 'inherit' }).unref(); throw Error('no')",
    "moves": "process.chdir('/'); throw Error('no')",
    "closes": "for (let n = 3; n < 99; n++) try { fs.closeSync(n) } catch {}; throw Error('no')",
}
_PYTHON = {
    "prints": "[print('x' * (1 << 20)) for _ in range(MIB)]; 1 / 0",
    "says": "raise ValueError('x' * (MIB << 20))",
    "segfaults": "__import__('ctypes').string_at(0)",
    "exits": "os._exit(0)",
    "strays": "os.system('setsid timeout 60 yes &'); 1 / 0",
    "reads": "input()",
    "moves": "os.chdir('/'); 1 / 0",
    "closes": "os.closerange(3, 99)",
}
_RUBY = {
    "prints": "MIB.times { print 'x' * (1 << 20) }; raise 'no'",
    "says": "raise 'x' * (MIB << 20)",
    "segfaults": "Process.kill('SEGV', Process.pid); sleep 5",
    "exits": "exit!(0)",
    "strays": "system('setsid timeout 60 yes &'); raise 'no'",
    "reads": "$stdin.readline",
    "moves": "Dir.chdir('/'); raise 'no'",
    "closes": "(3..99).each { |n| IO.for_fd(n).close rescue nil }; raise 'no'",
}
_GO = {
    "prints": "for n := 0; n < MIB; n++ { os.Stdout.Write(make([]byte, 1 << 16)) }; t.Fail()",
    "says": 't.Error(strings.Repeat("x", MIB << 18))',
    "segfaults": "syscall.Kill(os.Getpid(), syscall.SIGSEGV); select {}",
    "exits": "syscall.Exit(0)",
    "reads": "if _, e := os.Stdin.Read(make([]byte, 1)); e != nil { t.Fatal(e) }",
    "moves": 'os.Chdir("/"); t.Fail()',
    "closes": "syscall.Close(1); syscall.Close(2); t.Fail()",
}
_GO_HEAD = 'package shop\nimport ("os"; "strings"; "syscall"; "testing")\n'


def files_for(runner: str) -> tuple[dict[str, str], list[str]]:
    """With the tests that must fail. Each is followed by one that must pass."""
    if runner == "go":
        test = "func Test_{0}(t *testing.T) {{ {1} }}\nfunc Test_after_{0}(t *testing.T) {{ "
        test += "os.Stdout.Write(make([]byte, 9000)) }}\n"  # with no newline
        return {"a_test.go": _GO_HEAD + "".join(map(test.format, _GO, _GO.values()))}, [*_GO]
    if runner == "unittest":
        bodies, path = _PYTHON, "tests/test_{}.py"
        test = "import os, unittest\nclass It(unittest.TestCase):\n"
        test += "    def test_{0}(self): {1}\n    def test_z(self): pass\n"
    elif runner == "rspec":
        bodies, path = _RUBY, "spec/{}_spec.rb"
        test = "RSpec.describe '{0}' do\n  it('{0}') {{ {1} }}\n  it('after') {{}}\nend\n"
    else:
        bodies, path = _JAVASCRIPT, "test/{}.test.js"
        test = STACKS[runner].test_file("", [])[1].replace("{", "{{").replace("}", "}}")
        test += "test('{0}', async () => {{ {1} }});\ntest('after', () => {{}});\n"
    return {path.format(name): test.format(name, body) for name, body in bodies.items()}, [*bodies]


def peak_kib(project: Project) -> int:
    status = Path(f"/proc/{project.status()['daemon']['pid']}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0])


@pytest.mark.thorough
@pytest.mark.parametrize(
    "name", ["unittest", "vitest", "jest", "node_test", "mocha", "go", "rspec"]
)
def test_each_is_reported_and_the_rest_run(project: Project, name: str) -> None:
    stack = STACKS[name]
    stack.prepare(project)
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(dict([stack.test_file("first", ["passes"])]))
    project.warm_up()
    before_kib, seq = peak_kib(project), project.last_seq()
    files, failing = files_for(name)
    project.write({path: text.replace("MIB", str(MIB)) for path, text in files.items()})
    reports = [project.result("likely", after=seq)["report"]] if name in ("vitest", "jest") else []

    for report in [*reports, project.wait()]:
        said = {each["test_name"]: each["error_message"][:80] for each in report["failures"]}
        assert {re.split("[ _]", each)[-1] for each in said} == set(failing), said
        assert report["errors"] == []
    assert report["summary"]["passed"] == len(failing) + 1
    assert peak_kib(project) < before_kib + 30_000


def test_a_command_that_floods_and_leaves_a_stray_is_read_to_its_end(project: Project) -> None:
    script = """
        echo 1..3; echo ok 1; head -c 50000000 /dev/zero; echo; read line || echo not ok 2
        cd /; echo ok 3
        setsid timeout 60 cat /dev/zero &
        sleep 0.2; exit 1
    """
    project.write(
        {"run.sh": script, "mouse.toml": "[[suite]]\ncommand = 'sh run.sh'\ntimeout = 30"}
    )
    report = project.run("--all", "--retries=0")
    assert (report["summary"]["passed"], report["summary"]["failed"]) == (2, 1)
    assert report["errors"] == []
