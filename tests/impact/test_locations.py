import pytest

from mouse.impact.locations import Locator
from mouse.model.ids import is_within, names_in

PYTHON = """\ufeffimport pytest\r
class TestA(Base):\r
    @pytest.mark.parametrize("x", ["é::"])\r
    async def test_b(self, x): pass\r
\x0c\r
def test_b(): pass\r
"""
TYPESCRIPT = """describe("a > b", () => {
  it('it\\'s', () => {});
  test.each([1, 2])("adds %i to $name", () => {});
  test("twice", () => {});
  test("twice", () => {});
  for (const n of ns) test(`n is ${n}`, () => {});
});
describe(Cart, () => {
  test.skip("empty", () => {});
});
"""
RUBY = "describe Cart do\n  it 'adds' do\n  end\n  it 'adds up' do\n  end\n  def test_adds_none\n"


@pytest.mark.parametrize(
    ("file", "text", "rest", "line"),
    [
        ("a.py", PYTHON, "::TestA::test_b[é::]", 4),
        ("a.py", PYTHON, "::TestA::test_inherited", 2),
        ("a.py", PYTHON, "::test_b #2", 6),
        ("a.py", PYTHON, "::test_gone", None),
        ("a.py", "def (", "", 1),
        ("a.ts", TYPESCRIPT, " > a > b > it's", 2),
        ("a.ts", TYPESCRIPT, " › a > b › adds 2 to x [web]", 3),
        ("a.ts", TYPESCRIPT, " > a > b > twice", 4),
        ("a.ts", TYPESCRIPT, " > a > b > twice #2", 5),
        ("a.ts", TYPESCRIPT, " > a > b > n is 3", 6),
        ("a.ts", TYPESCRIPT, " > Cart > empty", 9),
        ("a_test.go", "func TestA(t) {}\nfunc TestA_b(t) {}", "::TestA_b/sub_test", 2),
        ("a_test.go", 'var s = "b c"\nfunc TestA(t) {\n t.Run("b c")', "::TestA/b_c", 3),
        ("lib.rs", "fn parse() {}\nmod parse {\nfn ok() {}", "::parse::ok", 3),
        ("a_spec.rb", RUBY, "[1:2] Cart adds up", 4),
        ("a_test.rb", RUBY, "::CartTest#test_adds_none", 6),
        ("a.feature", "Feature: Cart\n  Scenario: Empty cart", "::Empty cart", 2),
    ],
)
def test_a_test_is_found_by_its_id(file: str, text: str, rest: str, line: int | None) -> None:
    found = Locator(file, text.encode()).find(file + rest)

    assert (found and found.line) == line


def test_a_group_ends_at_a_separator() -> None:
    assert all(
        is_within(f"a.py::test_a{rest}", "a.py::test_a") for rest in ("", "[1]", "::b", " #2")
    )
    assert not any(is_within(f"a.ts > sums{rest}", "a.ts > sums") for rest in ("_b", " up"))
    assert names_in("a.py::A::b[c::d]", "a.py") == ["A", "b[c::d]"]
