"""What is selected in a Ruby suite, whose files share one namespace."""

from dataclasses import dataclass, replace

import pytest

from mouse.impact.reach import reach
from mouse.impact.ruby import Ruby
from mouse.impact.ruby.requires import REQUIRES, entries_of, scan
from mouse.impact.source_cache import unseen_edit
from mouse.model.outcomes import SESSION, Usage
from mouse.model.sources import Span
from mouse.model.suite_index import SuiteIndex
from tests.impact.test_isolated import WHOLE, Layout, names
from tests.impact.test_javascript import graph_of


def model(name: str, body: str = "1") -> str:
    return f"module Shop\n  class {name}\n    def value\n      {body}\n    end\n  end\nend\n"


def spec(required: str, body: str = "1") -> str:
    return f"require '{required}'\ndescribe 'it' do\n  it('works') {{ {body} }}\nend\n"


PROJECT = {
    "lib/cart.rb": f"require_relative 'tax'\n{model('Cart')}",
    "lib/tax.rb": model("Tax"),
    "lib/user.rb": model("User"),
    "lib/extras.rb": model("User", "2"),
    "lib/line_item.rb": model("LineItem"),
    "script.rb": "require 'cart'\nputs 1\n",
    "cart.spec.rb": spec("cart"),
    "user.spec.rb": spec("user", "Shop::User"),
    "extras.spec.rb": spec("extras"),
    "item.spec.rb": spec("line_item"),
    "borrowing.spec.rb": spec("set", "Shop::Cart; build(:line_items)"),
}
BODY = ("1", "3")


@dataclass
class RubyLayout(Layout):
    isolates_files: bool = False

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return path.endswith(".spec.rb")


def selected(
    path: str, change: tuple[str, str] | str | None, others: dict[str, str], **usage: Usage
) -> str:
    project = PROJECT | others
    tests = {file: Usage() for file in project if file.endswith(".spec.rb")}
    index = SuiteIndex(
        layout=RubyLayout(),
        directory=".",
        patterns=[],
        test_files=set(tests),
        unobserved=set(),
        usage=tests | {SESSION: usage.get("session", Usage())},
        spawning_modules=set(),
        links=set(),
        belongs_elsewhere=lambda path: False,
    )
    if "cart" in usage:
        index = replace(index, usage={**index.usage, "cart.spec.rb": usage["cart"]})
    new = project[path].replace(*change) if isinstance(change, tuple) else change
    with graph_of(project) as (graph, tree):
        before = dict(tree.digests)
        tree.put(path, new)
        graph.update(tree.digests)
        edit = unseen_edit(path, before, tree.digests)
        if new and path in project:
            edit = Ruby().compare(path, project[path].encode(), "", new.encode())
        return names(reach([edit], lambda: graph, index))


@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        ("lib/tax.rb", BODY, "borrowing cart"),
        ("lib/extras.rb", ("2", "3"), "extras user"),
        ("lib/line_item.rb", BODY, "borrowing item"),
        ("user.spec.rb", ("works", "runs"), "user"),
        ("script.rb", BODY, ""),
        ("new.spec.rb", spec("cart"), "new"),
        ("new.spec.rb", spec("ostruct"), WHOLE),
        ("new.spec.rb", spec("cart") + "class String; def size; end; end", WHOLE),
        ("cart.spec.rb", None, WHOLE),
        ("cart.spec.rb", ("require 'cart'", ""), WHOLE),
        ("cart.spec.rb", ("  it(", "  fit("), WHOLE),
        ("lib/cart.rb", ("Cart", "Basket"), WHOLE),
        ("lib/tax.rb", ("def value", "Rates.add(self); def value"), WHOLE),
        ("lib/tax.rb", ("def value", "def ("), WHOLE),
    ],
)
def test_an_edit_reaches_those_who_require_or_mention_it(path, change, expected) -> None:
    assert selected(path, change, {}) == expected


def test_taking_an_effect_away_reason_to_run_all() -> None:
    others = {"lib/tax.rb": "$rate = 1\n" + model("Tax")}

    assert selected("lib/tax.rb", ("$rate = 1", ""), others) == WHOLE


def test_reflection_can_come_by_any_class() -> None:
    others = {"finding.spec.rb": spec("set", "Shop.const_get(name)")}

    assert selected("lib/tax.rb", BODY, others) == "borrowing cart finding"


@pytest.mark.parametrize(
    "loading", ["Zeitwerk::Loader.new", "Class.new(Rails::Application)", 'require "a/#{name}"']
)
def test_autoloading_reason_to_run_all_but_for_an_edit_to_a_test(loading: str) -> None:
    others = {"lib/user.rb": model("User", loading)}

    assert selected("lib/tax.rb", BODY, others) == WHOLE
    assert selected("cart.spec.rb", ("works", "runs"), others) == "cart"


def test_what_was_seen_loaded_outranks_the_graph() -> None:
    assert selected("lib/tax.rb", BODY, {}, session=Usage(modules={"lib/cart.rb"})) == WHOLE
    assert selected("script.rb", BODY, {}, cart=Usage(modules={"script.rb"})) == WHOLE


@pytest.mark.parametrize(
    "source",
    [
        "require 'a/b'",
        "\ufeffrequire_relative('../a/b.rb')\r\n",
        "def f = load('./a/b.rb')",
        "Shop.autoload :B, 'a/b'",
        "require File.expand_path('../../a/b', __FILE__)",
        "require File.join(File.dirname(__FILE__), '..', 'a', 'b')",
        "require File.dirname(__FILE__) + '/a/b'",
        'require "#{__dir__}/a/b"',
    ],
)
def test_requires_are_read(source: str) -> None:
    found = scan(source.encode())

    assert (entries_of(found, REQUIRES), found.imports_anything) == ({"a/b"}, False)


@pytest.mark.parametrize(
    ("source", "has_effects"),
    [
        ("class A < B\n include C\n attr_reader :d\n private\n E = [1].freeze\nend", False),
        ("P = Struct.new(:x) do\n def y = Z.go\nend", False),
        ("class ATest < T\n setup { A.go }\n def test_a = A.go\nend", False),
        ("RSpec.describe A do\n [1].each { |n| it(n.to_s) { A.go } }\nend", False),
        ("def helper = 1", True),
        ("class A < B\n register :a\nend", True),
        ("class A < B\n register\nend", True),
        ("ALL << 1", True),
        ("ENV['A'] = 'b'", True),
        ("def Time.now = 0", True),
        ("class << Time\n def now = 0\nend", True),
        ("String.include(Loud)", True),
        ("shared_examples('a') {}", True),
        ("describe(A) { it('a', :focus) {} }", True),
    ],
)
def test_what_loading_does_to_others_is_seen(source: str, has_effects: bool) -> None:
    assert scan(source.encode()).has_global_hooks is has_effects


def test_methods_are_placed() -> None:
    assert Ruby().spans("a.rb", model("Cart").encode()) == [Span("Cart.value", 3, 5)]
