"""Edits that change no code: modes, links, folders, ignored files, prose and line numbers."""

from collections.abc import Sequence

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Mode, Replace, Setup, Shell, Step

_PYTEST = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "mouse.toml": "retries = 0\n",
    "tests/test_other.py": "def test_other():\n    pass\n",
}


def _pytest(
    name: str, check: str, files: Changes, *steps: Step, imports: str = "os", in_ci: bool = False
) -> Setup:
    test = f"import {imports}\n\ndef test_it():\n    assert {check}\n"
    return Setup(
        name=name,
        runner="pytest",
        command="python -m pytest -p no:cacheprovider",
        toolchain=toolchains.python,
        steps=[Step({**_PYTEST, "tests/test_it.py": test, **files}, passes=True), *steps],
        in_ci=in_ci,
    )


def _mocha(
    name: str,
    check: str,
    files: Changes,
    *steps: Step,
    scripts: str = '"test": "mocha"',
    writes: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    project = {
        "package.json": f'{{"scripts": {{{scripts}}}, "devDependencies": {{"mocha": "*"}}}}',
        "mouse.toml": "retries = 0\n",
        "test/it.js": f"const fs = require('fs');\nit('holds', () => require('assert')({check}));",
    }
    return Setup(
        name=name,
        runner="mocha",
        command="npm test",
        toolchain=toolchains.node,
        steps=[Step({**project, **files}, passes=True), *steps],
        writes=writes,
        in_ci=in_ci,
    )


def _go(name: str, body: str, files: Changes, *steps: Step) -> Setup:
    test = (
        f'package a\n\nimport (\n"os"\n"testing"\n)\n\nfunc TestIt(t *testing.T) {{\n{body}\n}}\n'
    )
    project = {"go.mod": "module a\n\ngo 1.19\n", "mouse.toml": "retries = 0\n", "a_test.go": test}
    return Setup(
        name=name,
        runner="go",
        command="go test -count=1 ./...",
        toolchain=toolchains.system,
        steps=[Step({**project, **files}, passes=True), *steps],
    )


def _breaks(changes: Changes) -> Step:
    return Step(changes, passes=False)


def _fixes(changes: Changes) -> Step:
    return Step(changes, passes=True)


_FAILING = "def test_new():\n    assert False\n"
_LINE = "import sys\n\ndef line():\n    return sys._getframe().f_lineno\n"

SETUPS = [
    _pytest(
        "inputs: a script loses its executable bit",
        "os.system('./run.sh') == 0",
        {"run.sh": "#!/bin/sh\n"},
        _breaks({"run.sh": Mode(0o644)}),
        _fixes({"run.sh": Mode(0o755)}),
        in_ci=True,
    ),
    _pytest(
        "inputs: a test checks a module's executable bit",
        "os.access('tool.py', os.X_OK)",
        {"tool.py": "#!/usr/bin/env python3\n"},
        _breaks({"tool.py": Mode(0o644)}),
    ),
    _pytest(
        "inputs: a private key becomes readable",
        "os.stat('key').st_mode & 0o077 == 0",
        {"key": "secret", "mode": Shell("chmod 600 key")},
        _breaks({"key": Mode(0o644)}),
        in_ci=True,
    ),
    _pytest(
        "inputs: a link points to another folder with the same files",
        "os.readlink('current') == 'v1'",
        {"v1/a.txt": "a", "v2/a.txt": "a", "link": Shell("ln -s v1 current")},
        _breaks({"link": Shell("ln -sfn v2 current")}),
        in_ci=True,
    ),
    _pytest(
        "inputs: an empty folder vanishes",
        "os.path.isdir('uploads')",
        {"uploads/": ""},
        _breaks({"uploads": None}),
        _fixes({"uploads/": ""}),
        in_ci=True,
    ),
    _pytest(
        "inputs: an ignored folder that a test looks for appears",
        "not os.path.exists('plugins')",
        {".gitignore": "plugins/\n"},
        _breaks({"plugins/": ""}),
    ),
    _pytest(
        "inputs: an ignored .env appears",
        "not os.path.isfile('.env') or 'DEBUG' not in open('.env').read()",
        {".gitignore": ".env\n"},
        _breaks({".env": "DEBUG=1\n"}),
        _fixes({".env": "QUIET=1\n"}),
        in_ci=True,
    ),
    _pytest(
        "inputs: an ignored override that a test looks for appears",
        "not os.path.exists('local/settings.json')",
        {".gitignore": "local/\n"},
        _breaks({"local/settings.json": "{}"}),
    ),
    _pytest(
        "inputs: a file joins an ignored folder that a test lists",
        "len(glob.glob('cases/*.txt')) == 1",
        {".gitignore": "cases/\n", "cases/a.txt": "a"},
        _breaks({"cases/b.txt": "b"}),
        _fixes({"cases/a.txt": None}),
        imports="glob",
        in_ci=True,
    ),
    _pytest(
        "inputs: a test file is force-added under an ignored name",
        "True",
        {".gitignore": "lib/\n"},
        _breaks({"tests/lib/test_new.py": _FAILING, "git": Shell("git add -f tests/lib")}),
        _fixes({"tests/lib/test_new.py": Replace("False", "True")}),
        in_ci=True,
    ),
    _pytest(
        "inputs: an ignored conftest.py appears",
        "'BROKEN' not in os.environ",
        {".gitignore": "conftest.py\n"},
        _breaks({"tests/conftest.py": "import os\nos.environ['BROKEN'] = '1'\n"}),
    ),
    _pytest(
        "inputs: a raw string loses its prefix",
        "app.DIGITS",
        {
            "pytest.ini": "[pytest]\npythonpath = .\nfilterwarnings = error\n",
            "app.py": 'DIGITS = r"\\d+"\n',
        },
        _breaks({"app.py": Replace('r"', '"')}),
        imports="app",
        in_ci=True,
    ),
    _pytest(
        "inputs: a comment moves a line that a test expects",
        "app.line() == 4",
        {"app.py": _LINE},
        _breaks({"app.py": Replace("def", "# Why.\ndef")}),
        imports="app",
        in_ci=True,
    ),
    _pytest(
        "inputs: only a subprocess reads the README",
        "os.system('grep -q Usage README.md') == 0",
        {"README.md": "Usage"},
        _breaks({"README.md": "Use"}),
        in_ci=True,
    ),
    _pytest(
        "inputs: only a subprocess reads a comment",
        "os.system('grep -q Copyright app.py') == 0",
        {"app.py": "# Copyright\n"},
        _breaks({"app.py": "# Nobody's\n"}),
    ),
    _pytest(
        "inputs: a doctest in the README",
        "True",
        {"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md\n", "README.md": ">>> 1 + 1\n2\n"},
        _breaks({"README.md": Replace("2", "3")}),
    ),
    _pytest(
        "inputs: an empty folder shadows a missing package",
        "importlib.util.find_spec('extras') is None",
        {},
        _breaks({"extras/": ""}),
        imports="importlib.util",
    ),
    _mocha(
        "inputs: Mocha lists an ignored folder",
        "fs.readdirSync('cases').length === 1",
        {".gitignore": "cases/\n", "cases/a.txt": "a"},
        _breaks({"cases/more/": ""}),
    ),
    _mocha(
        "inputs: an ignored .mocharc appears",
        "!global.broken",
        {".gitignore": ".mocharc.json\n", "broken.js": "global.broken = true;"},
        _breaks({".mocharc.json": '{"require": "./broken.js"}'}),
    ),
    _mocha(
        "inputs: the test script moves to another runner and back",
        "true",
        {"check.js": "process.exit(1);"},
        _breaks({"package.json": Replace('"test": "mocha"', '"test": "node check.js"')}),
        _fixes({"package.json": Replace('"test": "node check.js"', '"test": "mocha"')}),
        in_ci=True,
    ),
    _mocha(
        "inputs: a pre-script stamps a source file on every run",
        "require('../stamp.js') && require('../app.js')",
        {
            "app.js": "module.exports = true;",
            "stamp.js": "module.exports = 1;",
            "gen.js": "require('fs').writeFileSync('stamp.js', `module.exports = ${Date.now()};`);",
        },
        _breaks({"app.js": Replace("true", "false")}),
        scripts='"pretest": "node gen.js", "test": "mocha"',
        writes=["stamp.js"],
    ),
    _go(
        "inputs: Go checks a script's mode",
        'if s, _ := os.Stat("run.sh"); s.Mode()&0100 == 0 {\nt.Fail()\n}',
        {"run.sh": "#!/bin/sh\n"},
        _breaks({"run.sh": Mode(0o644)}),
    ),
    _go(
        "inputs: Go lists an ignored folder",
        'if found, _ := os.ReadDir("testdata"); len(found) != 1 {\nt.Fail()\n}',
        {".gitignore": "testdata/\n", "testdata/a.txt": "a"},
        _breaks({"testdata/b.txt": "b"}),
    ),
]
