// The parts of the feed that the extension uses. docs/feed.md describes all of it.

export interface Failure {
  file: string;
  line: number | null;
  error_message: string;
  diff: string;
  classification: "real_failure" | "flaky_candidate" | "environment_issue";
}

export interface TestName {
  suite: string;
  test_id: string;
}

export interface Test extends TestName {
  file: string;
  line: number | null;
  names: string[];
  result: "pass" | "fail" | "flaky" | "skip";
  duration_ms: number;
  is_provisional: boolean;
  failure: Failure | null;
}

export interface Update {
  root: string;
  uri: string;
  status: "pass" | "fail" | "error" | "unknown";
  verified: "none" | "likely" | "settled" | "full";
  activity: string;
  summary: { passed: number };
  focus: string[];
  errors: { message: string }[];
  deferred_suites: string[];
  is_snapshot: boolean;
  tests: Test[];
  removed: TestName[];
}

/** The argument of the server's commands. */
export interface Chosen {
  root: string;
  tests: string[];
  suite?: string;
}

export const isSettled = (update: Update) => update.verified === "settled" || update.verified === "full";

export const isOutdated = (test: Test, update: Update) =>
  !test.is_provisional && (!isSettled(update) || update.deferred_suites.includes(test.suite));
