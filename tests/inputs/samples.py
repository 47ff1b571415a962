"""Valid input for each parser."""

import json

from mouse.runners.process.messages import VERSION


def _lines(*objects: object) -> str:
    return "".join(f"{json.dumps(each)}\n" for each in objects)


SETTINGS = """python = "python3"
ignore = ["data/**", "!data/[a-c].txt"]
retries = 1
full_interval = 30.5
bridges = ["mqtt://localhost:1883/shop", "board.jsonl"]

[llm]
model = "small"

[[suite]]
name = "unit"
directory = "api"
command = "pytest -m 'not slow'"
env = { PORT = 8000, NAME = "café" }

[[suite]]
type = "e2e"
after = ["unit"]
"""
REQUEST_YAML = """working_directory: /
command: "pytest -q"
language: python
retry_backoff_ms: [10, 20]
options:
  timeout: 30
  retry_count: 2
  filter: café
"""
REQUEST_JSON = _lines({"working_directory": "/", "max_retries": 1, "options": {"runner": "jest"}})
DOTENV = """# for tests
export HOST=localhost
URL="http://${HOST}:${PORT:-80}/\\n"
NAME='café' # accented
"""
GITIGNORE = "# built\n*.log\n!keep.log\n/build/\ndocs/**/*.[oa]\n\\#x\\ \n[[:digit:]]?\ncafé\n"
OPENAPI_YAML = """openapi: "3.0.0"
servers:
  - url: https://example.invalid/v1
paths:
  /pets/{id}:
    get: {operationId: showPet, summary: café}
  /owners:
    $ref: "#/shared/a~1b"
shared:
  a/b:
    post: {}
"""
OPENAPI_JSON = _lines({"swagger": "2.0", "basePath": "/v1", "paths": {"/pets": {"get": {}}}})
TSCONFIG = """{
  // café
  "extends": ["./base", "ui/tsconfig"],
  "references": [{"path": "./src"}],
  "compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"],},},
}
"""
SCRIPT = """export A=1 && cross-env B="x y" c8 -r lcov npm run unit -- 'a b' "$A" test/*.js 2>&1"""
PACKAGE = _lines(
    {
        "name": "ui",
        "main": "dist/cart.js",
        "exports": {".": {"import": "./src/cart.ts"}, "./*": "./src/*.ts"},
        "imports": {"#cart": "./src/cart.ts"},
        "scripts": {"test": "run-s lint unit", "unit": "NODE_ENV=test mocha 'test/**' --bail"},
        "devDependencies": {"mocha": "^10", "ui": "file:."},
        "packageManager": "pnpm@9",
    }
)
PYTHON = '''# coding: utf-8
"""Café."""
from . import prices
import os.path as paths

RATE = 3

class Cart(Base):
    if RATE:
        @cached
        async def total(self, tax=0):
            return mock.patch("shop.tax") + RATE

def test_total():
    assert Cart().total() == 3
'''
TYPESCRIPT = """import type { Item } from "@/cart";
import { sum } from "#cart";
const prices = require("ui/cart"), url = new URL("./a.txt", import.meta.url);
vi.mock("./tax", () => ({ rate: 3 }));
export class Cart { total(items: Item[]): number { return sum(items) + import(`./${name}`); } }
"""
VUE = '<template><p src="./a"/></template>\n<script lang="ts">\nimport a from "./cart"\n</script>\n'
RUBY = """require "json"
require_relative "../lib/prices"
autoload :Tax, File.expand_path("tax", __dir__)
module Shop
  class Cart < Base::Model
    RATE = 3
    def self.total(items) = items.sum { |item| "#{item}" }
  end
end
RSpec.describe Shop::Cart do
  it("adds") { expect(1).to eq(1) }
end
"""
JAVA = "// café\npackage shop.cart;\n\nclass CartTest {\n  @Test\n  void adds() {}\n}\n"
GO = 'package shop\n\nimport "testing"\n\n// café\nfunc TestAdds(t *testing.T) {\n}\n'
POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <artifactId>shop</artifactId><modules><module>.</module></modules>
  <dependencyManagement><dependencies><dependency><artifactId>junit</artifactId></dependency>
  </dependencies></dependencyManagement>
  <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId></plugin></plugins></build>
</project>
"""
JUNIT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.cart.CartTest" tests="2" failures="1">
  <testcase classname="shop.cart.CartTest" name="café" time="0.25"/>
  <testcase classname="shop.cart.CartTest" name="adds" file="src/cart.py" line="1">
    <failure type="AssertionError" message="3 != 4">at src/cart.py:2</failure>
  </testcase>
</testsuite>
"""
TAP = """TAP version 14
1..3
ok 1 - café
ok 2 - later # SKIP
# Subtest: cart
    not ok 1 - adds
      ---
      duration_ms: 1.5
      error: "3 != 4"
      at: {file: src/cart.py, line: 2}
      ...
    1..1
not ok 3 - cart
"""
LCOV = """TN:
SF:src/cart.py
FN:1,café
FNDA:1,café
DA:1,1
DA:2,0
BRDA:1,0,0,1
BRDA:1,0,1,-
end_of_record
SF:src/cart.ts
DA:1,0
end_of_record
"""
COBERTURA = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage line-rate="0.5"><sources><source>.</source></sources>
<class name="café" filename="src/cart.py">
  <methods><method name="add"><lines><line number="1" hits="1"/></lines></method></methods>
  <lines><line number="1" hits="1" condition-coverage="50% (1/2)"/><line number="2" hits="0"/></lines>
</class></coverage>
"""
_PLACE = {"start": {"line": 1}, "end": {"line": 2}}
ISTANBUL = _lines(
    {
        "src/cart.ts": {
            "statementMap": {"0": _PLACE},
            "fnMap": {"0": {"loc": _PLACE}},
            "branchMap": {"0": {"loc": _PLACE}},
            "s": {"0": 1},
            "f": {"0": 0},
            "b": {"0": [1, 0]},
        }
    }
)
JACOCO = """<report name="shop"><package name="shop/cart"><sourcefile name="CartTest.java">
<line nr="6" ci="1" cb="1" mb="1"/><counter type="METHOD" covered="1" missed="0"/>
</sourcefile></package></report>
"""
GO_PROFILE = "mode: set\nshop/cart_test.go:6.28,7.2 1 1\n"
GO_EVENTS = _lines(
    *(
        {"Package": "shop", **event}
        for event in (
            {"Action": "run", "Test": "TestAdds"},
            {"Action": "run", "Test": "TestAdds/twice"},
            {"Action": "output", "Test": "TestAdds/twice", "Output": "    cart_test.go:6: no\n"},
            {"Action": "fail", "Test": "TestAdds/twice", "Elapsed": 0.5},
            {"Action": "fail", "Test": "TestAdds", "Elapsed": 0.5},
            {"Action": "output", "Output": "FAIL\n"},
            {"Action": "fail"},
        )
    )
)
CARGO_OUTPUT = _lines(
    {
        "reason": "compiler-artifact",
        "package_id": "path+file:///shop#0.1.0",
        "manifest_path": "shop/Cargo.toml",
        "target": {"kind": ["lib"], "name": "shop", "src_path": "shop/src/lib.rs"},
        "profile": {"test": True},
        "filenames": ["shop/target/shop-1"],
        "executable": "shop/target/shop-1",
    },
    {"reason": "compiler-message", "message": {"level": "warning", "message": "x", "spans": []}},
    {"reason": "build-finished", "success": True},
) + (
    """     Running unittests src/lib.rs (target/shop-1)
{ "type": "suite", "event": "started", "test_count": 1 }
{ "type": "test", "event": "started", "name": "adds" }
{ "type": "test", "name": "adds", "event": "failed", "exec_time": 0.5, "stdout": "no" }
{ "type": "suite", "event": "failed" }
   Doc-tests shop
test src/lib.rs - add (line 3) ... ok
test result: ok. 1 passed
"""
)
_ADDS = {"test_id": "test_a.py::test_adds", "key": "test_a.py::test_adds#0"}
_PROBE_MESSAGES = (
    {"kind": "loading", "file": "test_a.py", "test_id": "test_a.py"},
    {"kind": "loaded"},
    {"kind": "collected", "count": 1},
    {"kind": "started", **_ADDS},
    {"kind": "wrote", "path": "out.txt"},
    {
        "kind": "finished",
        "outcome": {**_ADDS, "file": "test_a.py", "name": "test_adds", "failed": 1}
        | {"error_info": {"message": "3 != 4", "line": 2}},
    },
    {"kind": "done", "exit_code": 1},
)
PROBE_MESSAGES = _lines(*({"protocol": VERSION, **each} for each in _PROBE_MESSAGES))
EVENT = _lines({"id": "1", "agent": "ed", "event_type": "FILE_CHANGED", "data": {"file": "é.py"}})
