// Shows the feed's results as test runs, which is what draws the marks in the gutter.
import * as vscode from "vscode";
import { type Chosen, isOutdated, isSettled, type Update } from "./feed";
import { messageOf } from "./messages";
import { type Leaf, Tree } from "./tree";

export interface Actions {
  run(chosen: Chosen, token: vscode.CancellationToken): Promise<unknown>;
  debug(chosen: Chosen): Promise<void>;
}

export class Explorer {
  readonly trees = new Map<string, Tree>();
  private readonly controller = vscode.tests.createTestController("mouse", "Mouse");

  constructor(private readonly actions: Actions) {
    const { Run, Debug } = vscode.TestRunProfileKind;
    this.controller.createRunProfile("Run", Run, (request, token) => this.run(request, token), true);
    this.controller.createRunProfile("Debug", Debug, (request) => this.debug(request), true);
  }

  take(update: Update): void {
    const tree = this.trees.get(update.root) ?? new Tree(this.controller, update);
    this.trees.set(update.root, tree);
    const hasSettled = isSettled(update) && !isSettled(tree.latest);
    const changed = new Set(tree.take(update));
    const leaves = [...tree.leaves.values()];
    if (hasSettled || changed.size) {
      // Only the latest run's messages stand beside the code, so every failure is in each.
      const shown = leaves.filter((leaf) => hasSettled || changed.has(leaf) || leaf.test.failure);
      const request = new vscode.TestRunRequest(shown.map(({ item }) => item));
      this.report(this.controller.createTestRun(request, "Mouse", false), tree, shown);
    }
    const outdated = leaves.filter(({ test }) => isOutdated(test, update));
    if (outdated.length) this.controller.invalidateTestResults(outdated.map(({ item }) => item));
  }

  close(root: string): void {
    this.trees.get(root)?.dispose();
    this.trees.delete(root);
  }

  dispose(): void {
    this.controller.dispose();
  }

  private report(run: vscode.TestRun, tree: Tree, leaves: Leaf[]): void {
    for (const { item, test } of leaves) {
      const { failure, duration_ms: duration } = test;
      const message = failure && messageOf(failure, failure.file ? tree.uriOf(failure.file) : undefined);
      if (message && failure.classification === "real_failure") run.failed(item, message, duration);
      else if (message) run.errored(item, message, duration);
      else if (test.result === "fail") run.failed(item, [], duration);
      else if (test.result === "skip") run.skipped(item);
      else run.passed(item, duration);
    }
    run.end();
  }

  private leavesOf(tree: Tree, request: vscode.TestRunRequest): Leaf[] {
    return tree.leavesUnder(request.include ?? [tree.top], request.exclude ?? []);
  }

  /** The results come by the feed, like those of a save. This run only shows that it goes on. */
  private async run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    for (const tree of this.trees.values()) {
      const leaves = this.leavesOf(tree, request);
      if (!leaves.length || token.isCancellationRequested) continue;
      const run = this.controller.createTestRun(request, "Mouse", false);
      for (const { item } of leaves) run.started(item);
      try {
        await this.actions.run(tree.chosen(leaves), token);
      } finally {
        this.report(run, tree, this.leavesOf(tree, request));
      }
    }
  }

  /** The first of them that fails, or else the first. */
  private async debug(request: vscode.TestRunRequest): Promise<void> {
    const tests = [...this.trees].flatMap(([root, tree]) =>
      this.leavesOf(tree, request).map(({ test }) => ({ root, test })),
    );
    const first = tests.find(({ test }) => test.failure) ?? tests[0];
    if (first) await this.actions.debug({ root: first.root, tests: [first.test.test_id], suite: first.test.suite });
  }
}
