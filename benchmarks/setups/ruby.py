"""RSpec and minitest."""

from collections.abc import Sequence

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Mode, Replace, Setup, Step

_CART = {"lib/cart.rb": "module Cart\n  def self.total(price)\n    price * 2\n  end\nend\n"}
_BREAK: Changes = {"lib/cart.rb": Replace("price * 2", "price * 3")}
_FIX: Changes = {"lib/cart.rb": Replace("price * 3", "price * 2")}
_UNTESTED: Changes = {"lib/cart.rb": Replace("  end\n", "  end\n  def self.tax\n    1\n  end\n")}
_TOTAL = "Cart.total(1) == 2"
_SIMPLECOV = 'require "simplecov"\nSimpleCov.start { minimum_coverage 100 }\n'
_RSPEC_TASK = 'require "rspec/core/rake_task"\nRSpec::Core::RakeTask.new(:spec)'
_TEST_TASK = 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n'


def _spec(condition: str, name: str = "cart") -> str:
    return f"""
        require "cart"
        RSpec.describe "{name}" do
          it("holds") {{ expect({condition}).to be true }}
        end
    """


def _test(condition: str, name: str = "Cart") -> str:
    return f"""
        require "minitest/autorun"
        require "cart"
        class {name}Test < Minitest::Test
          def test_holds
            assert({condition})
          end
        end
    """


def _rspec(
    name: str,
    files: Changes,
    *steps: Step,
    command: str = "rspec",
    passes: bool = True,
    writes: Sequence[str] = (),
    not_checked: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    return Setup(
        name=name,
        runner="rspec",
        command=command,
        toolchain=toolchains.system,
        steps=[Step({**_CART, "spec/cart_spec.rb": _spec(_TOTAL), **files}, passes), *steps],
        writes=writes,
        not_checked=not_checked,
        in_ci=in_ci,
    )


def _minitest(
    name: str, files: Changes, *steps: Step, writes: Sequence[str] = (), in_ci: bool = False
) -> Setup:
    first = {**_CART, "Rakefile": _TEST_TASK, "test/cart_test.rb": _test(_TOTAL), **files}
    return Setup(
        name=name,
        runner="minitest",
        command="rake test",
        toolchain=toolchains.system,
        steps=[Step(first, passes=True), *steps],
        writes=writes,
        in_ci=in_ci,
    )


SETUPS = [
    _rspec(
        "a Rake task has rspec_opts and a pattern",
        {
            "Rakefile": f"""{_RSPEC_TASK} do |t|
                t.pattern = "{{spec,checks}}/*_spec.rb"
                t.rspec_opts = "--tag ~broken"
            end""",
            "spec/old_spec.rb": 'RSpec.describe("old", :broken) { it { raise } }',
            "checks/more_spec.rb": _spec("Cart.total(2) == 4", "more"),
        },
        Step({"lib/cart.rb": Replace("price * 2", "price + 1")}, passes=False),
        command="rake spec",
        in_ci=True,
    ),
    _rspec(
        "the spec task needs a task that generates code",
        {
            "Rakefile": f"""{_RSPEC_TASK}
                task(:rate) {{ ruby "tools/rate.rb" }}
                task spec: :rate
            """,
            ".gitignore": "rate.txt\n",
            "tools/rate.rb": 'File.write("rate.txt", "2")\n',
            "spec/cart_spec.rb": _spec('File.read("rate.txt") == "2"'),
        },
        Step({"tools/rate.rb": Replace('"2"', '"3"')}, passes=False),
        command="rake spec",
        writes=["rate.txt"],
    ),
    _rspec(
        "a Rake task ignores failures",
        {"Rakefile": f"{_RSPEC_TASK} {{ |t| t.fail_on_error = false }}"},
        Step(_BREAK, passes=True),
        Step({"Rakefile": Replace("false", "true")}, passes=False),
        command="rake spec",
    ),
    _rspec(
        "an ignored .rspec-local appears",
        {
            ".gitignore": ".rspec-local\n",
            ".rspec": "--format json --out report.json\n",
            "spec/strict.rb": 'RSpec.configure { |c| c.before { raise "strict" } }\n',
        },
        Step({".rspec-local": "--require strict\n"}, passes=False),
        Step({".rspec-local": None}, passes=True),
    ),
    _rspec(
        "SimpleCov has a minimum",
        {".rspec": "--require spec_helper\n", "spec/spec_helper.rb": _SIMPLECOV},
        Step(_UNTESTED, passes=False, needs_full=True),
        in_ci=True,
    ),
    _rspec(
        "the focus is taken off",
        {
            ".rspec": "--require spec_helper\n",
            "spec/spec_helper.rb": "RSpec.configure { |c| c.filter_run_when_matching :focus }\n",
            "spec/other_spec.rb": 'RSpec.describe "other" do\n  it("is") { 1 }\nend\n',
        },
        Step({"spec/other_spec.rb": Replace(" it(", " fit(")}, passes=True),
        Step(_BREAK, passes=True),
        Step({"spec/other_spec.rb": Replace(" fit(", " it(")}, passes=False),
    ),
    _rspec(
        "an after(:suite) hook fails",
        {
            ".rspec": "--require spec_helper\n",
            "spec/spec_helper.rb": "RSpec.configure { |c| c.after(:suite) { raise if $leak } }\n",
        },
        Step({"lib/cart.rb": Replace("price * 2", "$leak = price * 2")}, passes=False),
        Step({"lib/cart.rb": Replace("$leak = ", "")}, passes=True),
    ),
    _rspec(
        "a spec runs a script and looks for a file",
        {
            ".gitignore": "local.yml\n",
            "bin/check": "#!/bin/sh\n",
            "spec/cart_spec.rb": _spec('system("bin/check") && !File.exist?("local.yml")'),
        },
        Step({"bin/check": Mode(0o644)}, passes=False),
        Step({"bin/check": Mode(0o755)}, passes=True),
        Step({"local.yml": "a: 1\n"}, passes=False),
    ),
    _rspec(
        "a spec sees its arguments and variables",
        {"spec/cart_spec.rb": _spec('ARGV.empty? && !ENV["RUBYOPT"] && !ENV["MOUSE_RUBY_JOB"]')},
        Step({"spec/cart_spec.rb": Replace("ARGV.empty?", "ARGV.any?")}, passes=False),
    ),
    _minitest(
        "a prerequisite of the test task checks the README",
        {
            "Rakefile": f'{_TEST_TASK}task(:docs) {{ sh "grep Usage README.md" }}\ntask test: :docs',
            "README.md": "Usage\n",
        },
        Step({"README.md": Replace("Usage", "Use")}, passes=False),
        Step({"README.md": Replace("Use", "Usage")}, passes=True),
        in_ci=True,
    ),
    _minitest(
        "warnings are errors under the task's -w",
        {
            "Rakefile": _TEST_TASK.replace("|t|", '|t| t.ruby_opts << "-r./test/strict";'),
            "test/strict.rb": 'def Warning.warn(text, **) = (raise text if text.include?("cart.rb"))',
        },
        Step({"lib/cart.rb": Replace("    price", "    unused = 1\n    price")}, passes=False),
    ),
    _minitest(
        "an after_run hook sets the exit code",
        {"test/leaks_test.rb": 'require "minitest/autorun"\nMinitest.after_run { abort if $leak }'},
        Step({"lib/cart.rb": Replace("price * 2", "$leak = price * 2")}, passes=False),
        Step({"lib/cart.rb": Replace("$leak = ", "")}, passes=True),
    ),
    _minitest(
        "SimpleCov has a minimum",
        {"test/cart_test.rb": _SIMPLECOV + _test(_TOTAL)},
        Step(_UNTESTED, passes=False, needs_full=True),
    ),
    _minitest(
        "tests run in parallel",
        {"test/more_test.rb": _test(_TOTAL, "More").replace("def ", "parallelize_me!\ndef ")},
        Step(_BREAK, passes=False),
        Step(_FIX, passes=True),
    ),
    _minitest(
        "a test globs an ignored folder",
        {
            ".gitignore": "data/\n",
            "data/old/a.txt": "good",
            "test/cart_test.rb": _test('Dir["data/**/*.txt"].all? { |f| File.read(f) == "good" }'),
        },
        Step({"data/old/b.txt": "bad"}, passes=False),
    ),
    _minitest(
        "an optional, ignored settings file appears",
        {
            ".gitignore": "lib/local.rb\n",
            "test/cart_test.rb": 'begin\n  require "local"\nrescue LoadError\nend\n'
            + _test("!defined?(LOCAL)"),
        },
        Step({"lib/local.rb": "LOCAL = 1\n"}, passes=False),
    ),
]
