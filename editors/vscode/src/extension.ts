// Starts `mouse lsp`, and hands its results to the Test Explorer and the status bar.
import * as vscode from "vscode";
import { ExecuteCommandRequest, HoverRequest, LanguageClient, type MarkupContent } from "vscode-languageclient/node";
import { debug } from "./debugging";
import { Explorer } from "./explorer";
import type { Chosen, Update } from "./feed";
import { StatusBar } from "./status";

let stop: (() => Promise<void>) | undefined;
let restarting = Promise.resolve();

function clientFor(program: string): LanguageClient {
  const client: LanguageClient = new LanguageClient(
    "mouse",
    "Mouse",
    { command: program, args: ["lsp"] },
    {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { results: true },
      middleware: {
        executeCommand: (command, words, next): unknown =>
          command === "mouse.debug" ? debug(program, words[0] as Chosen) : next(command, words),
        // As a code block, a diff keeps its columns, and no address in it becomes a link.
        provideHover: async (document, position, token) => {
          const at = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
          const hover = await client.sendRequest(HoverRequest.type, at, token);
          return hover && new vscode.Hover(codeBlock((hover.contents as MarkupContent).value));
        },
      },
    },
  );
  return client;
}

function codeBlock(text: string): vscode.MarkdownString {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return new vscode.MarkdownString(`${fence}text\n${text}\n${fence}`);
}

async function start(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("mouse");
  if (!vscode.workspace.isTrusted || !vscode.workspace.workspaceFolders || !settings.get("enabled")) return;
  const program = settings.get("path", "mouse");
  const client = clientFor(program);
  const statusBar = new StatusBar();
  const explorer = new Explorer({
    run: (chosen, token) =>
      client.sendRequest(ExecuteCommandRequest.type, { command: "mouse.run", arguments: [chosen] }, token),
    debug: (chosen) => debug(program, chosen),
  });
  client.onNotification("mouse/results", (update: Update | { root: string; is_closed: true }) => {
    if ("is_closed" in update) explorer.close(update.root);
    else explorer.take(update);
    statusBar.show([...explorer.trees.values()]);
  });
  stop = async () => {
    explorer.dispose();
    statusBar.dispose();
    if (client.isRunning()) await client.stop();
  };
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage("Mouse did not start. Install it, or give its path in the setting mouse.path.");
  }
}

function restart(): Promise<void> {
  restarting = restarting.then(deactivate).then(start);
  return restarting;
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("mouse.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("mouse") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const stopping = stop?.();
  stop = undefined;
  await stopping;
}
