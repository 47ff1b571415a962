// Starts `mouse debug` in a terminal, and for Node attaches VS Code's own debugger to it.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import * as vscode from "vscode";
import type { Chosen } from "./feed";

const NODE_TEST = /\.[cm]?[jt]sx?( [>›] |$)/;
const ATTACH_PATIENCE_MS = 60_000;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function debug(program: string, { root, tests, suite }: Chosen): Promise<void> {
  const port = await freePort();
  const words = ["-C", root, "debug", `--port=${port}`, ...(suite ? [`--suite=${suite}`] : []), "--", ...tests];
  // VS Code replaces variables in a task's arguments, and `${command:...}` would run a command.
  if (words.some((word) => word.includes("${"))) {
    void vscode.window.showWarningMessage("This test's id holds `${`. Give it to `mouse debug` in a terminal.");
    return;
  }
  const execution = new vscode.ProcessExecution(program, words, { cwd: root });
  const task = new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, "debug", "Mouse", execution, []);
  task.presentationOptions = { focus: true, clear: true, echo: false };
  await vscode.tasks.executeTask(task);
  if (tests.some((test) => NODE_TEST.test(test))) {
    const target = { address: "127.0.0.1", port, timeout: ATTACH_PATIENCE_MS, continueOnAttach: true };
    await vscode.debug.startDebugging(undefined, { type: "node", request: "attach", name: "Mouse", ...target });
  }
}
