"""`mouse lsp`, through pytest-lsp's client."""

import re
from collections.abc import Callable

import pytest
from lsprotocol import types as lsp

from mouse.daemon.client import Client
from tests.editors.support import (
    PYTHON,
    TYPESCRIPT,
    Sample,
    editor,
    folder,
    hover,
    lenses,
    titles,
    until,
)
from tests.harness import Project

pytestmark = pytest.mark.asyncio

UNSTABLE = """
    import os, pathlib

    def test_flaky():
        marker = pathlib.Path(os.environ["MARKER"])
        assert marker.exists() or marker.touch()

    def test_needs_a_package():
        import not_installed_anywhere

    def test_loud():
        raise ValueError("[click](command:workbench.action.quit) **now** \\x1b[2J")
"""


@pytest.mark.parametrize("sample", [PYTHON, TYPESCRIPT], ids=["python", "typescript"])
async def test_from_green_to_red_and_back(
    make_project: Callable[..., Project], sample: Sample
) -> None:
    project = make_project("a prójekt")
    sample.write(project)
    source, test = ((project.root / path).as_uri() for path in (sample.source, sample.test))
    before = project.tree()
    async with editor(project) as client:

        async def has_function_lenses() -> bool:
            return [re.sub(" file", "", t) for _, t in await titles(client, source)] == [
                "1 test",
                "no test runs this",
            ]

        await until(has_function_lenses)
        (line, result), *actions = await titles(client, test)
        assert (line, actions) == (4, [(4, "Run"), (4, "Debug")])
        assert re.fullmatch(r"passed in \d+ ms", result)

        sample.edit(project, "a + b", "a - b")

        [blame] = await until(lambda: client.diagnostics.get(source))
        [failure] = await until(
            lambda: [d for d in client.diagnostics[test] if d.related_information]
        )
        text = sample.files[sample.test].splitlines()[4]
        start, end = len(text) - len(text.lstrip()), len(text.encode("utf-16-le")) // 2
        assert failure.range == lsp.Range(lsp.Position(4, start), lsp.Position(4, end))
        assert (failure.severity, "-1" in failure.message) == (lsp.DiagnosticSeverity.Error, True)
        assert failure.related_information[0].location == lsp.Location(source, blame.range)
        assert blame.related_information[0].location == lsp.Location(test, failure.range)
        assert blame.range.start.line == 1

        async def has_evidence() -> bool:
            return "Run again: fail" in (await hover(client, test, 5)).value

        await until(has_evidence)
        assert (await titles(client, source))[0][1].endswith(" failing")
        assert (await titles(client, test))[0][1].startswith("failed in")
        assert await hover(client, test, 1) is None

        # Unsaved lines move the mark, and a save that has not been tested dates it.
        unsaved = "\n\n" + sample.files[sample.test]
        client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(test, "", 1, unsaved))
        )
        await until(lambda: client.diagnostics[test][0].range.start.line == 6)
        assert (await titles(client, test))[0][0] == 6
        project.mouse("pause")
        sample.edit(project, "a - b", "a + b")
        await until(
            lambda: client.diagnostics[test][0].message.startswith("(before the latest change)")
        )
        project.mouse("resume")

        await until(lambda: not (client.diagnostics[test] or client.diagnostics[source]))
        run = (await lenses(client, test))[1].command
        answer = await client.workspace_execute_command_async(
            lsp.ExecuteCommandParams(run.command, run.arguments)
        )
        assert answer == {"status": "pass", "message": "1 passed"}
        kinds = {p.kind for reports in client.progress_reports.values() for p in reports}
        assert {"begin", "end"} <= kinds
    await until(lambda: Client(project.root).pid is None)
    assert project.tree() == before


async def test_classes_untrusted_text_and_several_folders(
    make_project: Callable[..., Project],
) -> None:
    one, other = make_project("one"), make_project("other")
    one.write({"test_a.py": UNSTABLE})
    one.environ["MARKER"] = str(one.root.parent / "marker")
    other.write({"test_b.py": "def test_b():\n    assert False\n"})
    link = other.root.with_name("link")
    link.symlink_to(other.root)
    first, second = (one.root / "test_a.py").as_uri(), (link / "test_b.py").as_uri()
    async with editor(one, one.root, link) as client:
        expected = {"flaky_candidate": 2, "environment_issue": 2, "real_failure": 1}
        await until(
            lambda: {d.code: d.severity for d in client.diagnostics.get(first, ())} == expected
        )
        loud = await hover(client, first, 11)
        assert (loud.kind, "[click]" in loud.value, "\x1b" in loud.value) == (
            "plaintext",
            True,
            False,
        )
        assert not any("test_" in title for _, title in await titles(client, first))
        await until(lambda: client.diagnostics.get(second))

        change = lsp.WorkspaceFoldersChangeEvent(added=[], removed=[folder(link)])
        client.workspace_did_change_workspace_folders(lsp.DidChangeWorkspaceFoldersParams(change))

        await until(lambda: not client.diagnostics[second] and Client(other.root).pid is None)
        one.mouse("stop")
        await until(
            lambda: all("before the latest" in d.message for d in client.diagnostics[first])
        )
        assert Client(one.root).pid is None
        client.text_document_did_save(
            lsp.DidSaveTextDocumentParams(lsp.TextDocumentIdentifier(first))
        )
        await until(lambda: Client(one.root).pid)


async def test_a_project_that_cannot_be_tested_gets_one_message(project: Project) -> None:
    home = project.root.with_name("home")
    home.mkdir()
    project.write({"mouse.toml": "retries = [", "test_a.py": "def test_a(): pass"})
    project.environ["HOME"] = str(home)
    async with editor(project, project.root, home) as client:
        await until(lambda: len(client.messages) == 2)
        assert "is not watched" in client.messages[0].message
        assert "mouse.toml" in client.messages[1].message
        assert not await lenses(client, "untitled:1")
