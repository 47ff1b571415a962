// The verdict and its depth in the status bar: that of the project which is worst off.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Update } from "./feed";
import type { Tree } from "./tree";

const WORST_FIRST = ["fail", "error", "unknown", "pass"];
const ICONS = { fail: "error", error: "warning", unknown: "circle-large-outline", pass: "pass" };

function wordsFor({ latest, leaves }: Tree): string {
  const failed = [...leaves.values()].filter(({ test }) => test.failure && test.result !== "pass").length;
  const isWaiting = latest.activity === "paused" || latest.activity === "stopped";
  const verdicts: Record<Update["status"], string> = {
    fail: failed ? `${failed} failed` : "failed",
    error: "error",
    unknown: isWaiting ? "no verdict" : "checking",
    pass: `${latest.summary.passed} passed`,
  };
  const depth = latest.verified === "none" ? "" : ` (${latest.verified})`;
  const notes = [...(isWaiting ? [latest.activity] : []), ...(latest.focus.length ? ["focused"] : [])];
  return [verdicts[latest.status] + depth, ...notes].join(", ");
}

export class StatusBar {
  private readonly item = vscode.window.createStatusBarItem("mouse", vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = "Mouse";
    this.item.command = "workbench.view.testing.focus";
  }

  show(trees: Tree[]): void {
    const rank = (tree: Tree) => WORST_FIRST.indexOf(tree.latest.status);
    const [worst] = trees.toSorted((one, other) => rank(one) - rank(other));
    if (!worst) {
      this.item.hide();
      return;
    }
    const { status } = worst.latest;
    this.item.text = `$(${ICONS[status]}) Mouse: ${wordsFor(worst)}`;
    this.item.backgroundColor = status === "fail" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    const lines = trees.flatMap((tree) => [
      `${basename(tree.latest.root)}: ${wordsFor(tree)}`,
      ...tree.latest.errors.map(({ message }) => message),
    ]);
    this.item.tooltip = lines.join("\n"); // a string, and so plain text
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
