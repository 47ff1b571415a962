// One project's tests in the Test Explorer: suites, files, groups and tests.
import { basename } from "node:path";
import { Range, type TestController, type TestItem, Uri } from "vscode";
import type { Chosen, Test, TestName, Update } from "./feed";

export interface Leaf {
  item: TestItem;
  test: Test;
}

const keyOf = (name: TestName) => JSON.stringify([name.suite, name.test_id]);

/** In a label, `$(name)` would be an icon. */
const asLabel = (text: string) => text.replaceAll("$(", "\\$(").replace(/\s+/g, " ");

export class Tree {
  readonly leaves = new Map<string, Leaf>();
  readonly top: TestItem;

  constructor(
    private readonly controller: TestController,
    public latest: Update,
  ) {
    this.top = controller.createTestItem(latest.root, asLabel(basename(latest.root)));
    controller.items.add(this.top);
  }

  /** Returns the tests that have changed. */
  take(update: Update): Leaf[] {
    this.latest = update;
    const removed = new Set(update.is_snapshot ? this.leaves.keys() : update.removed.map(keyOf));
    for (const test of update.tests) removed.delete(keyOf(test));
    for (const key of removed) this.remove(key);
    return update.tests.map((test) => this.put(test));
  }

  dispose(): void {
    this.controller.items.delete(this.top.id);
  }

  uriOf(file: string): Uri {
    return Uri.joinPath(Uri.parse(this.latest.uri), file);
  }

  leavesUnder(items: readonly TestItem[], excluded: readonly TestItem[]): Leaf[] {
    const isUnder = (item: TestItem | undefined, among: readonly TestItem[]): boolean =>
      item !== undefined && (among.includes(item) || isUnder(item.parent, among));
    return [...this.leaves.values()].filter(({ item }) => isUnder(item, items) && !isUnder(item, excluded));
  }

  /** As few names as stand for these tests: none for all, and a file's for all of its own. */
  chosen(leaves: Leaf[]): Chosen {
    const wanted = new Set(leaves);
    const others = [...this.leaves.values()].filter((leaf) => !wanted.has(leaf));
    const partial = new Set(others.map(({ test }) => test.file));
    const names = leaves.map(({ test }) => (test.file && !partial.has(test.file) ? test.file : test.test_id));
    return { root: this.latest.root, tests: others.length ? [...new Set(names)] : [] };
  }

  private put(test: Test): Leaf {
    const uri = test.file ? this.uriOf(test.file) : undefined;
    const groups = [test.suite, ...(test.file ? [test.file] : []), ...test.names.slice(0, -1)];
    let parent = this.top;
    for (const [depth, name] of groups.entries()) {
      parent = this.child(parent, JSON.stringify(name), name, depth ? uri : undefined);
    }
    const item = this.child(parent, keyOf(test), test.names.at(-1) ?? test.test_id, uri);
    item.range = test.line ? new Range(test.line - 1, 0, test.line - 1, 0) : undefined;
    const leaf = { item, test };
    this.leaves.set(keyOf(test), leaf);
    return leaf;
  }

  private child(parent: TestItem, id: string, label: string, uri: Uri | undefined): TestItem {
    const item = parent.children.get(id) ?? this.controller.createTestItem(id, asLabel(label), uri);
    if (!item.parent) parent.children.add(item);
    return item;
  }

  private remove(key: string): void {
    let item = this.leaves.get(key)?.item;
    this.leaves.delete(key);
    while (item?.parent && !item.children.size) {
      const { parent } = item;
      parent.children.delete(item.id);
      item = parent;
    }
  }
}
