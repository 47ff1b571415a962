"""RSpec and minitest, beyond the shared contract."""

import subprocess

import pytest

from mouse.runners.ruby.minitest import MINITEST
from mouse.runners.ruby.rakefile import minitest_task, rspec_task
from mouse.runners.ruby.rspec import RSPEC
from tests.daemon.support import spawn
from tests.harness import Project, counts, eventually, failed_ids
from tests.impact.support import Watched
from tests.ruby.projects import RAKEFILE, gemfile, need_ruby


def pasted(project: Project, failure: dict) -> str:
    command = failure["rerun_command"]
    done = subprocess.run(
        command, shell=True, cwd=project.root, env=project.environ, capture_output=True, text=True
    )
    return done.stdout


def by_name(report: dict) -> dict[str, dict]:
    return {failure["test_name"]: failure for failure in report["failures"]}


def test_suites_are_found_by_what_their_tests_use(project: Project) -> None:
    files = {
        "a/Gemfile": "",
        "a/spec/x_spec.rb": "describe 'x'",
        "b/b.gemspec": "",
        "b/spec/x_spec.rb": "require 'minitest/autorun'",
        "c/Rakefile": "",
        "c/test/test_x.rb": "require 'test/unit'",
        "test/models/x_test.rb": "require 'test_helper'",
        "test/test_helper.rb": "\ufeffrequire 'rails/test_help'\r\n",
        "vendor/bundle/d/Gemfile": "",
        "vendor/bundle/d/spec/x_spec.rb": "",
    }
    project.write(files)

    assert RSPEC.detect(project.root, files) == ["a"]
    assert MINITEST.detect(project.root, files) == [".", "b"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("A=b bundle exec rspec --tag fast", [RSPEC]),
        ("bin/rails test", [MINITEST]),
        ("bundle exec rake test:unit", [MINITEST]),
        ("rake lint", []),
        ("rspec && rubocop", []),
    ],
)
def test_commands_are_recognised(command: str, expected: list) -> None:
    assert [kind for kind in (RSPEC, MINITEST) if kind.recognises(command)] == expected


def test_rspec_names_the_environment_and_sees_through_retries(project: Project) -> None:
    need_ruby()
    project.write(
        {
            "my app/.rspec": "",
            "my app/spec/gem_spec.rb": "require 'a_gem_that_is_not_installed'",
            "my app/spec/é [x]_spec.rb": """
                require "socket"
                RSpec.describe "café" do
                  it("needs a program") { spawn("a-program-that-is-not-installed") }
                  it "needs a port" do
                    TCPServer.new("127.0.0.1", TCPServer.new("127.0.0.1", 0).addr[1])
                  end
                  it("stages") { raise Errno::ECONNREFUSED }
                  it("is pending") { pending; raise "not yet" }
                  it "mocks files" do
                    expect(File).to receive(:read).once.and_return("x")
                    File.read("x")
                  end
                  context "with retries" do
                    around { |each| each.run; each.example.display_exception = nil; each.run }
                    it("hides") { expect(@tries = @tries.to_i + 1).to eq(2) }
                  end
                end
            """,
        }
    )

    report = project.run("--all", "--retries=0")

    failures = by_name(report)
    assert counts(report) == (2, 4, 1)
    assert {name: each["classification"] for name, each in failures.items()} == {
        "my app/spec/gem_spec.rb": "environment_issue",
        "needs a program": "environment_issue",
        "needs a port": "environment_issue",
        "stages": "real_failure",
    }
    assert [each["test_name"] for each in report["flaky_candidates"]] == ["hides"]
    assert "1 example, 1 failure" in pasted(project, failures["stages"])


def test_every_task_of_a_bundled_rake_runs_and_no_lock_is_written(project: Project) -> None:
    need_ruby()
    project.write(
        gemfile("rake", "minitest")
        | {
            "Rakefile": """
                require "rake/testtask"
                require "minitest/test_task"
                Rake::TestTask.new(:unit) { |task| task.pattern = "test/a_test.rb" }
                Minitest::TestTask.create(:more) { |task| task.test_globs = ["test/b_test.rb"] }
                task test: %i[unit more]
            """,
            "test/a_test.rb": """
                require "minitest/autorun"
                describe "a" do
                  it("isn't (1 + 1)") { flunk }
                  it("stubs") { File.stub(:read, "x") { assert_equal "x", File.read("y") } }
                end
                describe("a") { it("isn't (1 + 1)") { pass } }
            """,
            "test/b_test.rb": """
                class BTest < Minitest::Test
                  parallelize_me!
                  def test_one = pass
                  def test_nests
                    script = 'describe("inner") { it("fails") { flunk } }'
                    refute system("ruby", "-rminitest/autorun", "-e", script)
                  end
                end
            """,
        }
    )
    before = project.tree()

    report = project.run("--all", "--retries=0")

    assert (counts(report), report["errors"]) == ((4, 1, 0), [])
    assert failed_ids(report) == {"test/a_test.rb::a#test_0001_isn't (1 + 1)"}
    assert project.tree() == before
    assert "2 runs, 2 assertions, 1 failures" in pasted(project, report["failures"][0])


def test_minitest_without_rake_is_filtered_and_keeps_an_order(project: Project) -> None:
    need_ruby()
    project.write(
        {
            "test/test_state.rb": """
                class TestState < Minitest::Test
                  i_suck_and_my_tests_are_order_dependent!
                  def test_a_state_is_set = $set = true
                  def test_b_state_is_clean = refute(defined?($set))
                  def test_other = flunk
                end
            """
        }
    )

    report = project.run("--all", "--retries=1", "--filter=state_is")

    assert counts(report) == (1, 1, 0)
    assert [each["pattern"] for each in report["flaky_candidates"]] == ["order_dependent"]


def test_a_save_reaches_tests_that_never_required_the_file(project: Project) -> None:
    need_ruby()
    watched = Watched(
        project,
        {
            "lib/cart.rb": "class Cart\n  def total = 1\nend\n",
            "lib/loud.rb": "class String\n  def loud = upcase\nend\n",
            "spec/a_spec.rb": "require 'cart'\nrequire 'loud'\ndescribe('a') { it('is') {} }\n",
            "spec/b_spec.rb": "describe('b') { it('adds') { expect(Cart.new.total).to eq 1 } }\n",
            "spec/c_spec.rb": "describe('c') { it('shouts') { expect('a'.loud).to eq 'A' } }\n",
        },
    )

    assert watched.save({"spec/b_spec.rb": ("adds", "sums")}) == (set(), {"spec/b_spec.rb"})
    assert watched.trial({"lib/cart.rb": ("1", "2")}) == (
        {"spec/b_spec.rb[1:1] b sums"},
        {"spec/a_spec.rb", "spec/b_spec.rb"},
    )
    verdict = watched.save({"lib/loud.rb": ("upcase", "downcase")})
    assert verdict.failed == {"spec/c_spec.rb[1:1] c shouts"}


_SPECS = "RSpec::Core::RakeTask.new"


@pytest.mark.parametrize(
    ("rakefile", "rspec", "minitest"),
    [
        (f"{_SPECS}(:spec)\ntask default: %i[spec rubocop]\ntask test: :spec", None, None),
        (f"{_SPECS} do |t|\n  t.rspec_opts = '-t a'\nend", "spec", None),
        (f"{_SPECS}(:spec)\ntask :spec => :compile", "spec", None),
        (f"{_SPECS}(spec: :compile)", "spec", None),
        (f"ENV['MODE'] = 'a'\n{_SPECS}", "spec", None),
        (f"{_SPECS}(:spec)\ntask test: [:compile, :spec]", "test", None),
        (f"{_SPECS}(:a) {{}}\n{_SPECS}(:b) {{}}\ntask default: %i[a b]", "default", None),
        (f"namespace :slow do\n  {_SPECS}(:spec) {{ |t| t.pattern = 'x' }}\nend", None, None),
        (f"{_SPECS} {{}}\nRake::TestTask.new", "spec", "test"),
        ("Rake::TestTask.new(:spec) { |t| t.libs << 'spec' }", None, "spec"),
    ],
)
def test_the_rake_task_is_used_where_it_adds_anything(
    project: Project, rakefile: str, rspec: str | None, minitest: str | None
) -> None:
    project.write({"Rakefile": rakefile})

    assert (rspec_task(project.root), minitest_task(project.root)) == (rspec, minitest)


def test_a_failure_that_needs_the_rake_tasks_options_can_be_run_again(project: Project) -> None:
    need_ruby()
    project.write(
        {
            "mouse.toml": '[[suite]]\ncommand = "rake test"',
            "Rakefile": f"""
                require "rspec/core/rake_task"
                {_SPECS}(:test) {{ |t| t.rspec_opts = "-r ./strict --order rand" }}
            """,
            "strict.rb": "STRICT = true",
            "spec/a_spec.rb": """
                RSpec.describe "a" do
                  it("isn't (strict)") { expect(defined?(STRICT)).to be_nil }
                  it("is") {}
                end
            """,
        }
    )

    [failure] = project.run("--all", "--retries=0")["failures"]

    assert "1 example, 1 failure" in pasted(project, failure)


_MARK = 'def mark(name) = File.write("../#{name}", "")\nat_exit { mark "at_exit" }\n'
_HOLD = 'mark "began"; sleep 0.02 while File.exist?("../hold")'
_STOPPED = {
    "rspec": {
        "spec/a_spec.rb": f"""{_MARK}
            RSpec.configure {{ |config| config.after(:suite) {{ mark "suite" }} }}
            RSpec.describe "a" do
              after {{ mark "each" }}
              after(:all) {{ mark "all" }}
              it("holds") {{ {_HOLD} }}
              it("is next") {{ mark "next" }}
            end
        """
    },
    "minitest": {
        "Rakefile": RAKEFILE + """    Rake::Task[:test].enhance { File.write("../all", "") }""",
        "test/a_test.rb": f"""{_MARK}
            require "minitest/autorun"
            Minitest.after_run {{ mark "suite" }}
            class ATest < Minitest::Test
              i_suck_and_my_tests_are_order_dependent!
              def teardown = mark("each")
              def test_holds = ({_HOLD})
              def test_is_next = mark("next")
            end
        """,
    },
}


@pytest.mark.parametrize("runner", _STOPPED)
def test_a_stop_skips_the_next_test_and_every_hook_runs(project: Project, runner: str) -> None:
    need_ruby()
    project.write(_STOPPED[runner])
    marks = project.root.parent
    (marks / "hold").touch()
    project.mouse("start")
    with spawn(project, "wait", "--full") as waiter:
        try:
            eventually((marks / "began").exists)
            pausing = spawn(project, "pause")
            eventually(lambda: "clean up" in " ".join(project.status()["daemon"]["notes"]))
        finally:
            (marks / "hold").unlink()
            waiter.kill()
    pausing.communicate()

    names = ("next", "each", "all", "suite", "at_exit")
    assert tuple(name for name in names if (marks / name).exists()) == names[1:]
