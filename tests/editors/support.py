"""A Python and a TypeScript project that break and mend alike, and a client for the server."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from lsprotocol import types as lsp
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

from tests.harness import PATIENCE_S, Project
from tests.node import plain

Value = TypeVar("Value")


class Sample(NamedTuple):
    """In both, the sum is on line 2 of the source, and the assertion on line 5 of the test."""

    source: str
    test: str
    files: dict[str, str]

    def write(self, project: Project) -> None:
        if self.source.endswith(".ts"):
            plain.install(project, "vitest", "vitest")
        for path, text in self.files.items():
            (project.root / path).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))

    def edit(self, project: Project, old: str, new: str) -> None:
        file = project.root / self.source
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


PYTHON = Sample(
    "prices.py",
    "test_é prices.py",
    {
        "prices.py": "def total(a, b):\n    return a + b\n\ndef unused():\n    pass\n",
        "test_é prices.py": "from prices import total\n\n\n"
        'def test_total():\n    assert ["🐭", total(2, 3)] == ["🐭", 5]\n',
    },
)
TYPESCRIPT = Sample(
    "prices.ts",
    "é prices.test.ts",
    {
        "prices.ts": "export function total(a: number, b: number) {\n  return a + b;\n}\n"
        "export function unused() {\n  return 0;\n}\n",
        "é prices.test.ts": 'import { expect, test } from "vitest";\n'
        'import { total } from "./prices";\n\n'
        'test("total", () => {\n  expect(["🐭", total(2, 3)]).toEqual(["🐭", 5]);\n});\n',
    },
)


async def until(condition: Callable[[], Value]) -> Value:
    deadline = time.monotonic() + PATIENCE_S
    while True:
        value = condition()
        if value := await value if asyncio.iscoroutine(value) else value:
            return value
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.05)


def folder(path: Path) -> lsp.WorkspaceFolder:
    return lsp.WorkspaceFolder(path.as_uri(), path.name)


@asynccontextmanager
async def editor(project: Project, *folders: Path) -> AsyncIterator[LanguageClient]:
    command = [*project.command()[:-2], "lsp"]
    client = await ClientServerConfig(command, server_env=project.environ).start()
    client.feature(lsp.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
    capabilities = client_capabilities("visual-studio-code")
    folders = list(map(folder, folders or [project.root]))
    await client.initialize_session(lsp.InitializeParams(capabilities, workspace_folders=folders))
    try:
        yield client
    finally:
        await client.shutdown_session()
        await client.stop()


async def lenses(client: LanguageClient, uri: str) -> list[lsp.CodeLens]:
    return await client.text_document_code_lens_async(
        lsp.CodeLensParams(lsp.TextDocumentIdentifier(uri))
    )


async def titles(client: LanguageClient, uri: str) -> list[tuple[int, str]]:
    return [(lens.range.start.line + 1, lens.command.title) for lens in await lenses(client, uri)]


async def hover(client: LanguageClient, uri: str, line: int) -> lsp.MarkupContent | None:
    params = lsp.HoverParams(lsp.TextDocumentIdentifier(uri), lsp.Position(line - 1, 4))
    found = await client.text_document_hover_async(params)
    return found and found.contents
