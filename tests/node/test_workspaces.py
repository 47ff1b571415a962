"""Workspaces: their suites, and the builds of the packages that their tests load."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from mouse.model.suite import Suite
from mouse.project.settings import Settings
from mouse.runners.detection import find_suites
from tests.harness import Project, counts, eventually, failed_ids
from tests.runners.environments import node_modules

_BUILD = """
const fs = require("node:fs");
const name = require("node:path").basename(process.cwd());
fs.appendFileSync(process.env.HOME + "/builds", name + " ");
fs.rmSync("dist", { recursive: true, force: true });
const source = fs.readFileSync("src/index.js", "utf8");
if (source.includes("broken")) {
  console.error("src/index.js:1: error: it is broken");
  process.exit(1);
}
fs.mkdirSync("dist");
// As a bundler would, so that the order of builds shows.
fs.writeFileSync("dist/index.js", `module.exports = ${eval(source.replace("require", "load"))};`);
function load(other) {
  return require(require("node:path").resolve("..", other));
}
"""
_TURBO = {"tasks": {"build": {"dependsOn": ["^build"], "outputs": ["dist/**"]}}}
_NX = {"build": {"dependsOn": ["^build"], "outputs": ["{projectRoot}/dist"], "cache": True}}
_AFTER_BUILDS = {"test": {"dependsOn": ["^build"]}}
_SETTINGS = {
    "turbo.json": json.dumps({"tasks": _TURBO["tasks"] | _AFTER_BUILDS}),
    "nx.json": json.dumps({"targetDefaults": _NX | _AFTER_BUILDS}),
}
_TEST = "packages/app/test/total.js > is 3"


def _package(name: str, *needs: str, **scripts: str) -> dict[str, str]:
    fields = {"name": name, "version": "1.0.0", "main": "dist/index.js", "scripts": scripts}
    manifest = fields | {"dependencies": dict.fromkeys(needs, "*")}
    return {f"packages/{name}/package.json": json.dumps(manifest)}


def _files(script: str | None, manager: str = "npm@10.0.0") -> dict[str, str]:
    """`app` tests `sum`, into which `one` is bundled."""
    root = {"name": "root", "workspaces": ["packages/*"], "packageManager": manager}
    return {
        "package.json": json.dumps(root | {"scripts": {"test": script} if script else {}}),
        ".gitignore": "node_modules\ndist\n.turbo\n.nx\n",
        "build.js": _BUILD,
        **_package("one", build="node ../../build.js"),
        **_package("sum", "one", build="node ../../build.js"),
        **_package("app", "sum", test="mocha"),
        "packages/one/src/index.js": "1",
        "packages/sum/src/index.js": "require('one') + 2",
        "packages/app/test/total.js": "it('is 3', () => require('assert').equal(require('sum'), 3));",
    }


def _suites(folder: Path, files: dict[str, str]) -> dict[str, Suite]:
    Project(folder, {}).write(files)
    return {suite.name: suite for suite in find_suites(folder, Settings(), files)}


def _install(project: Project, files: dict[str, str]) -> None:
    project.write(files)
    modules = project.root / "node_modules"
    modules.mkdir()
    for name in (".bin", "mocha", "jest", "vitest", "turbo", "nx", "pnpm", "yarn"):
        (modules / name).symlink_to(node_modules() / name)
    for name in ("one", "sum"):
        (modules / name).symlink_to(f"../packages/{name}")
    project.environ |= {"HOME": str(project.root.parent), "npm_config_update_notifier": "false"}
    project.environ["PATH"] += f"{os.pathsep}{node_modules()}/.bin"


def _builds(project: Project) -> list[str]:
    """Those since it was last asked."""
    log = project.root.parent / "builds"
    names = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def test_an_unused_config_hides_no_package(tmp_path):
    files = _files(None) | _package("app", **{"test:lib": "vitest"})
    files |= {"vitest.config.ts": "projects: ['packages/*']", "packages/app/a.test.ts": ""}

    suites = _suites(tmp_path, files)

    assert {name: (s.runner, s.when) for name, s in suites.items()} == {
        "packages/app": ("vitest", "save")
    }


@pytest.mark.parametrize(
    ("script", "builds"),
    [
        ("lerna run test", ["packages/one", "packages/sum"]),
        ("TZ=UTC turbo run test --parallel", ["packages/one", "packages/sum"]),
        ("turbo run test --only", ["packages/one", "packages/sum"]),
        ("TZ=UTC turbo run test", []),
        ("lerna run build && lerna run test", []),
    ],
)
def test_packages_are_built_for_a_task_runner_that_does_not_build_them(tmp_path, script, builds):
    suites = _suites(tmp_path, _files(script) | {"turbo.json": _SETTINGS["turbo.json"]})

    [given] = (suite.builds for suite in suites.values() if suite.when == "save")
    assert [each.name for each in given.in_order if each.key in given.declared] == builds


def test_a_root_script_that_only_lints_hides_no_package(tmp_path):
    suites = _suites(tmp_path, _files("eslint ."))

    assert {name: s.when for name, s in suites.items()} == {
        "command": "save",
        "packages/app": "save",
    }


@pytest.mark.parametrize(
    ("settings", "script", "others"),
    [
        ("turbo.json", "turbo run test", None),
        ("turbo.json", "turbo test --concurrency 2 --filter=./packages/*", None),
        ("turbo.json", "turbo run test --parallel", None),
        ("turbo.json", "turbo run build test", "npx turbo run build"),
        ("nx.json", "nx run-many -t test --exclude=docs/**", None),
        ("nx.json", "nx affected --targets=build,test", "npx nx run-many --targets=build"),
    ],
)
def test_a_task_runner_s_tests_become_suites(tmp_path, settings, script, others):
    suites = _suites(tmp_path, _files(script) | {settings: f"// a comment\n{_SETTINGS[settings]}"})

    app, rest = suites.pop("packages/app"), suites.pop("tasks", None)
    assert (app.runner, app.command, app.when, suites) == ("mocha", "npm test", "save", {})
    assert [build.name for build in app.builds.in_order if build.key in app.builds.required] == [
        "packages/one",
        "packages/sum",
    ]
    assert all(settings.partition(".")[0] in build.command for build in app.builds.in_order)
    assert (rest and (rest.command, rest.after)) == (others and (others, ("packages/app",)))


@pytest.mark.parametrize(
    ("script", "changes"),
    [
        ("turbo run test --filter=...[HEAD^1]", {}),
        ("turbo run test -- --grep a", {}),
        ("TZ=UTC turbo run test", {}),
        ("turbo run test || true", {}),
        ("node seed.js && turbo run test", {}),
        ("turbo run test", {"turbo.json": '{"tasks": {"test": {"dependsOn": ["//#seed"]}}}'}),
        ("turbo run test", {"turbo.json": "{"}),
        ("nx run-many -t test", {"turbo.json": "", "packages/one/project.json": "{}"}),
    ],
)
def test_tasks_that_are_not_understood_run_whole(tmp_path, script, changes):
    suites = _suites(tmp_path, _files(script) | _SETTINGS | changes)

    assert [name for name, suite in suites.items() if suite.when == "save"] == ["command"]


def test_the_build_of_a_package_without_tests_still_counts(tmp_path):
    files = _files("turbo run test") | _package("site", "sum", build="vite build")
    files["turbo.json"] = '{"tasks": {"build": {}, "test": {"dependsOn": ["^build", "build"]}}}'

    assert _suites(tmp_path, files)["tasks"].command == "npx turbo run build --filter=site"


@pytest.mark.parametrize(("script", "first"), [("lint test", []), ("test", ["^lint"])])
def test_a_task_that_rewrites_sources_is_left_out_and_named(tmp_path, script, first):
    files = _files(f"turbo run {script}") | _package("one", lint="eslint --fix .")
    files["turbo.json"] = json.dumps({"tasks": {"lint": {}, "test": {"dependsOn": first}}})

    (suite,) = _suites(tmp_path, files).values()

    assert [(o.what, o.why) for o in suite.omissions] == [("the task lint", "it rewrites sources")]
    assert not suite.builds.required


@pytest.mark.parametrize(
    ("path", "is_source"),
    [
        ("packages/sum/src/new.ts", True),
        ("packages/one/src/index.js", True),
        ("tsconfig.base.json", True),
        ("packages/sum/test/a.js", False),
        ("packages/app/src/a.js", False),
        ("packages/summary/src/a.js", False),
    ],
)
def test_what_a_package_is_built_from(tmp_path, path, is_source):
    *_, build = _suites(tmp_path, _files(None))["packages/app"].builds.in_order

    assert build.is_made_from(path) == is_source


def test_siblings_are_rebuilt_in_order_once_they_have_been_built(project: Project):
    _install(project, _files("npm test --workspaces --if-present"))

    unbuilt = project.wait()
    assert [f["classification"] for f in unbuilt["failures"]] == ["environment_issue"]
    command = unbuilt["environment_issues"][0]["suggestion"].split("`")[1]
    assert "packages/sum is missing" in project.mouse("doctor").out
    subprocess.run(command, shell=True, check=True, cwd=project.root, env=project.environ)
    eventually(lambda: project.wait()["status"] == "pass")
    _builds(project)

    project.write({"packages/one/src/index.js": "2"})
    assert (failed_ids(project.wait()), _builds(project)) == ({_TEST}, ["one", "sum"])

    project.write({"packages/sum/src/index.js": "broken"})
    (error,) = project.wait()["errors"]
    assert (error["file"], error["line"]) == ("packages/sum/src/index.js", 1)

    project.write({"packages/sum/src/index.js": "require('one') + 1"})
    assert (project.wait()["status"], _builds(project)) == ("pass", ["sum", "sum"])

    project.replace("packages/app/test/total.js", "it(", "it('is new', () => {}); it(")
    os.utime(project.root / "packages/one/src/index.js")
    assert (counts(project.wait("--full")), _builds(project)) == ((2, 0, 0), [])


@pytest.mark.parametrize(
    ("script", "settings", "manager"),
    [
        ("turbo run test", "turbo.json", "npm@10.0.0"),
        *(
            pytest.param(*case, marks=pytest.mark.thorough)
            for case in [
                ("turbo run build test", "turbo.json", "npm@10.0.0"),
                ("nx run-many -t build test", "nx.json", "npm@10.0.0"),
                ("npm run build -ws --if-present && npm test -w app", None, "npm@10.0.0"),
                ("pnpm -r build && pnpm -r test", None, "pnpm@10.34.10"),
                (
                    "yarn workspace one build && yarn workspace sum build && yarn workspace app test",
                    None,
                    "yarn@1.22.22",
                ),
            ]
        ),
    ],
)
def test_a_script_that_builds_first(project: Project, monkeypatch, script, settings, manager):
    files = _files(script, manager) | ({settings: _SETTINGS[settings]} if settings else {})
    files["package.json"] = files["package.json"].replace("{", '{"private": true, ', 1)
    files["package.json"] = files["package.json"].replace(
        '"packages/*"', '"packages/one", "packages/sum", "packages/app"'
    )
    if manager.startswith("pnpm"):
        files |= {"pnpm-workspace.yaml": "packages: ['packages/*']\nlinkWorkspacePackages: true\n"}
    _install(project, files | ({"package-lock.json": _lock()} if settings else {}))
    monkeypatch.setenv("PATH", project.environ["PATH"])

    first = project.wait()
    assert (first["status"], counts(first)) == ("pass", (1, 0, 0)), first["errors"]

    project.write({"packages/one/src/index.js": "2"})
    assert failed_ids(project.wait()) == {_TEST}

    project.write({"packages/one/src/index.js": "1"})
    shutil.rmtree(project.root / "packages/sum/dist")
    assert project.wait()["status"] == "pass"


def test_a_script_that_is_run_whole_and_skips_builds_tests_current_ones(project, monkeypatch):
    files = _files("turbo run test --only") | {"turbo.json": _SETTINGS["turbo.json"]}
    files["package.json"] = files["package.json"].replace("{", '{"private": true, ', 1)
    _install(project, files | {"package-lock.json": _lock()})
    monkeypatch.setenv("PATH", project.environ["PATH"])
    for name in ("one", "sum"):
        subprocess.run(["node", "../../build.js"], cwd=project.root / "packages" / name, check=True)
    assert project.wait()["status"] == "pass"

    project.write({"packages/one/src/index.js": "2"})

    assert project.wait()["status"] == "fail"


@pytest.mark.thorough
@pytest.mark.parametrize("runner", ["jest", "vitest", "node --test"])
def test_every_runner_shows_the_build_that_it_loads(project: Project, runner):
    imports = {"vitest": "import { test } from 'vitest'; import sum from 'sum';"}
    head = "const test = globalThis.test ?? require('node:test'), sum = require('sum');"
    test = f"{imports.get(runner, head)} test('is 3', () => {{ if (sum != 3) throw Error(); }});"
    files = _files(None) | _package("app", "sum", test=runner) | {"packages/app/a.test.js": test}
    del files["packages/app/test/total.js"]
    _install(project, files)

    (issue,) = project.wait()["environment_issues"]
    command = issue["suggestion"].split("`")[1]
    subprocess.run(command, shell=True, check=True, cwd=project.root, env=project.environ)
    eventually(lambda: project.wait()["status"] == "pass")

    project.write({"packages/one/src/index.js": "2"})
    assert project.wait("--likely")["status"] == "fail"


def _lock() -> str:
    """Task runners read the workspace's graph from it."""
    needs = {"one": {}, "sum": {"one": "*"}, "app": {"sum": "*"}}
    packages: dict[str, object] = {"": {"name": "root", "workspaces": ["packages/*"]}}
    for name, dependencies in needs.items():
        packages[f"packages/{name}"] = {"version": "1.0.0", "dependencies": dependencies}
        packages[f"node_modules/{name}"] = {"resolved": f"packages/{name}", "link": True}
    return json.dumps({"name": "root", "lockfileVersion": 3, "packages": packages})
