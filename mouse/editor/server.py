"""`mouse lsp`: takes the editor's messages to the project that each concerns."""

import asyncio
import logging
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pydantic import ValidationError
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from blackboard.errors import BlackboardError
from blackboard.location import find_project
from mouse.editor import texts
from mouse.editor.commands import Chosen, debug_command, run_tests
from mouse.editor.documents import path_of
from mouse.editor.lenses import DEBUG, RUN, FileView
from mouse.editor.project import Project
from mouse.model.errors import MouseError
from mouse.project.names import checked_root

_LENS_DELAY_S = 0.1  # a save brings several updates, and its first failure goes first


class Server(LanguageServer):
    def __init__(self, root: Path | None) -> None:
        """`root` is the project, if the user has named one. Otherwise the editor's folders say."""
        # Whole texts, since pygls would apply changes to lines that also end at a form feed.
        super().__init__("mouse", version("mouse-watcher"), lsp.TextDocumentSyncKind.Full)
        self._named_root = root
        self._lens_timer: asyncio.TimerHandle | None = None
        self.projects: dict[Path, Project] = {}
        self.sends_results = False
        self.root_uri: str | None = None  # of an editor that has no workspace folders

    def follow_folders(self) -> None:
        uris = [*self.workspace.folders] or filter(None, [self.root_uri])
        folders = [folder for folder in map(path_of, uris) if folder and folder.is_dir()]
        wanted = {find_project(folder): folder for folder in reversed(folders)}
        if root := self._named_root:
            wanted = {root: next((f for f in folders if f.resolve().is_relative_to(root)), root)}
        for root in self.projects.keys() - wanted.keys():
            self.projects.pop(root).close()
        for root in wanted.keys() - self.projects.keys():
            try:
                self._open(root, wanted[root])
            except (MouseError, BlackboardError) as error:
                self.say(str(error), lsp.MessageType.Warning)

    def project_of(self, uri: str) -> tuple[Project, str] | None:
        """The innermost that has the file, and the file's path in it."""
        projects = sorted(self.projects.values(), key=lambda each: -len(each.root.parts))
        found = ((project, project.documents.file_of(uri)) for project in projects)
        return next(((project, file) for project, file in found if file), None)

    def chosen(self, argument: object) -> tuple[Project, Chosen]:
        try:
            chosen = Chosen.model_validate(argument)
            return self.projects[Path(chosen.root)], chosen
        except (ValidationError, KeyError):
            raise JsonRpcInvalidParams(
                "give the `root` of an open project, and its `tests`"
            ) from None

    def say(self, text: str, kind: lsp.MessageType = lsp.MessageType.Info) -> None:
        self.window_show_message(
            lsp.ShowMessageParams(kind, texts.for_a_notification(f"Mouse: {text}"))
        )

    def _open(self, root: Path, folder: Path) -> None:
        # An editor that is started there would have every test on the machine run.
        if Path.home().resolve().is_relative_to(root) and not self._named_root:
            raise MouseError(f"{root} is not watched", hint="open a project's own folder")
        project = Project(
            self, checked_root(root), folder, self._outdate_lenses, sends_results=self.sends_results
        )
        self.projects[root] = project
        for document in self.workspace.text_documents.values():
            project.documents.opened(document.uri)

    def _outdate_lenses(self) -> None:
        def refresh() -> None:
            self._lens_timer = None
            self.workspace_code_lens_refresh(None)

        workspace = self.client_capabilities.workspace
        is_supported = workspace and workspace.code_lens and workspace.code_lens.refresh_support
        if is_supported and not self._lens_timer:
            self._lens_timer = asyncio.get_running_loop().call_later(_LENS_DELAY_S, refresh)


def serve(root: Path | None) -> None:
    logging.getLogger("pygls").setLevel(logging.ERROR)  # it warns of every late cancellation
    server = Server(root)
    _follow_the_editor(server)
    _answer_requests(server)
    server.start_io()


def _follow_the_editor(server: Server) -> None:
    @server.feature(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        options = params.initialization_options
        server.sends_results = isinstance(options, dict) and options.get("results") is True
        server.root_uri = None if params.workspace_folders else params.root_uri

    @server.feature(lsp.INITIALIZED)
    def initialized(_: lsp.InitializedParams) -> None:
        server.follow_folders()

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_: lsp.DidChangeWorkspaceFoldersParams) -> None:
        server.follow_folders()

    @server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: lsp.DidOpenTextDocumentParams) -> None:
        for project in server.projects.values():
            project.documents.opened(params.text_document.uri)
            project.publish_diagnostics()

    @server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: lsp.DidCloseTextDocumentParams) -> None:
        for project in server.projects.values():
            project.documents.closed(params.text_document.uri)
            project.publish_diagnostics()

    @server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: lsp.DidChangeTextDocumentParams) -> None:
        if found := server.project_of(params.text_document.uri):
            project, file = found
            if any(project.problems.in_file(file)) or project.problems.errors:
                project.publish_diagnostics()

    @server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: lsp.DidSaveTextDocumentParams) -> None:
        if found := server.project_of(params.text_document.uri):
            found[0].saved()


def _answer_requests(server: Server) -> None:
    def view_of(document: lsp.TextDocumentIdentifier) -> tuple[Project, FileView] | None:
        if not (found := server.project_of(document.uri)):
            return None
        project, file = found
        return project, FileView(project.results, project.documents, file)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
    async def lenses(params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
        if not (found := server.project_of(params.text_document.uri)):
            return []
        project, file = found
        functions = await project.functions(file)
        return list(FileView(project.results, project.documents, file).lenses(functions))

    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        found = view_of(params.text_document)
        return found and found[1].hover(params.position.line, found[0].problems)

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)
    def actions(params: lsp.CodeActionParams) -> list[lsp.Command]:
        # Editors also ask at every move of the cursor, only to show a light bulb.
        is_unasked = params.context.trigger_kind == lsp.CodeActionTriggerKind.Automatic
        found = None if is_unasked or params.context.only else view_of(params.text_document)
        return found[1].actions(params.range.start.line, found[0].problems) if found else []

    @server.command(RUN)
    async def run(*arguments: Any) -> dict[str, str]:
        project, chosen = server.chosen(arguments[0] if arguments else None)
        status, line = await run_tests(project.root, chosen)
        await project.refresh()
        if status == "error" or not server.sends_results:
            server.say(line, lsp.MessageType.Info if status == "pass" else lsp.MessageType.Warning)
        return {"status": status, "message": line}

    @server.command(DEBUG)
    def debug(*arguments: Any) -> None:
        """A debugger needs a terminal, which only the editor can give. See docs/editors.md."""
        _, chosen = server.chosen(arguments[0] if arguments else None)
        server.say(f"in a terminal, run: {debug_command(chosen)}")
