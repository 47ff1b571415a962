"""Go, Ruby, Java and Rust. The figures are those that each tool gives when it is run by hand."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from mouse.runners.jvm.jacoco_plugin import Plugin, local_repository
from mouse.runners.jvm.poms import reactor
from tests.contract.stacks import cargo, go
from tests.harness import Project, counts, need
from tests.jvm import projects
from tests.jvm.toolchains import JACOCO, pom
from tests.measuring.shop import figures
from tests.ruby.projects import need_ruby
from tests.runners import environments

GO = {
    "go.mod": "module example.com/shop\n",
    "cart.go": """
        package shop

        import "example.com/shop/tax"

        func Total(price int) int {
            if price < 0 {
                // A refund.
                price = -price
                return price
            }
            return price + tax.On(price)
        }
    """,
    "cart_test.go": 'package shop\nimport "testing"\nfunc TestTotal(t *testing.T) { Total(1) }\n',
    "tax/tax.go": "package tax\n\nfunc On(price int) int {\n\treturn price / 5\n}\n",
}
CART_RB = """
    module Cart
      def self.total(price)
        if price.negative?
          0
        else
          price
        end
      end

      # :nocov:
      def self.debug
        puts "cart"
      end
      # :nocov:
    end
"""
JAVA = {
    "src/main/java/ex/Cart.java": """
        package ex;
        public class Cart {
            static int total(int price) {
                if (price < 0) {
                    return 0;
                }
                return price;
            }
        }
    """,
    "src/test/java/ex/CartTest.java": """
        package ex;
        public class CartTest { @org.junit.Test public void totals() { Cart.total(1); } }
    """,
}
RUST = {
    "Cargo.toml": cargo.manifest("shop"),
    "src/lib.rs": """
        pub fn total<T: Copy + Into<i64>>(prices: &[T]) -> i64 {
            if prices.is_empty() {
                return 0;
            }
            prices.iter().map(|price| (*price).into()).sum()
        }

        /// ```
        /// shop::refund();
        /// ```
        pub fn refund() {}
    """,
    "tests/cart.rs": "#[test]\nfn totals() { shop::total(&[1u8]); shop::total(&[1i32]); }\n",
}


@pytest.fixture
def project(make_project: Callable[..., Project]) -> Project:
    return make_project("café [1]")


def measured(project: Project, *, output: tuple[str, ...] = ()) -> tuple[object, ...]:
    """Statements, branches, functions, lines, and the lines that did not run."""
    before = {*project.root.rglob("*")}
    report = project.run("--coverage")
    made = {path.relative_to(project.root).parts[0] for path in {*project.root.rglob("*")} - before}
    assert made <= {*output}
    return tuple(figures(report).values())


def test_go_counts_statements_across_the_packages_that_the_command_names(project: Project) -> None:
    go.prepare(project)
    suite = '[[suite]]\ncommand = "go test -race -coverpkg=./... ."\n'
    project.write(GO | {"mouse.toml": suite})

    assert measured(project) == (60.0, None, None, None, {"cart.go": [8, 9]})


def test_ruby_measures_by_itself(project: Project) -> None:
    need_ruby()
    test = """
        require "minitest/autorun"
        require_relative "../lib/cart"
        class CartTest < Minitest::Test
          def test_total; assert_equal 1, Cart.total(1); end
        end
    """
    project.write({"lib/cart.rb": CART_RB, "test/cart_test.rb": test})

    assert measured(project) == (None, 50.0, 50.0, 71.4, {"lib/cart.rb": [4, 12]})


def test_simplecov_chooses_what_counts_and_writes_nothing(project: Project) -> None:
    need_ruby()
    need(subprocess.run(["ruby", "-rsimplecov", "-e", ""]).returncode == 0, "SimpleCov")
    helper = """
        require "simplecov"
        SimpleCov.start do
          enable_coverage :branch
          track_files "lib/*.rb"
          add_filter "old"
          minimum_coverage 50
        end
    """
    project.write(
        {
            ".rspec": "--require spec_helper",
            "lib/cart.rb": CART_RB,
            "lib/old.rb": "puts 1\n",
            "lib/tax.rb": "RATE = 2\n",
            "spec/spec_helper.rb": helper,
            "spec/cart_spec.rb": 'require "cart"\nRSpec.describe(Cart) { it { Cart.total(1) } }',
        }
    )

    assert measured(project) == (None, 50.0, None, 66.7, {"lib/cart.rb": [4], "lib/tax.rb": [1]})


def _maven(project: Project) -> None:
    projects.use_maven(project)
    project.write({"pom.xml": pom("shop", junit=4), "target/jacoco.exec": "of an earlier run"})


def _gradle(project: Project) -> None:
    projects.use_gradle(project)
    repository = environments.location(environments.MAVEN) / "repository"
    jacoco = f"""
        apply plugin: 'jacoco'
        jacoco.toolVersion = '{JACOCO}'
        repositories {{ maven {{ url = uri('{repository}') }} }}
        jacocoTestReport.dependsOn test
    """
    project.write({"build.gradle": projects.gradle_build(junit=4, more=jacoco)})


@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    "prepare", [_maven, pytest.param(_gradle, marks=[pytest.mark.thorough, projects.USES_GRADLE])]
)
def test_jacoco(make_project: Callable[..., Project], prepare: Callable[[Project], None]) -> None:
    project = make_project("the shop")
    prepare(project)
    project.write(JAVA)

    found = measured(project, output=("target", "build", ".gradle"))

    assert found == (None, 50.0, 50.0, 50.0, {"src/main/java/ex/Cart.java": [2, 5]})


def test_maven_takes_jacocos_version_and_settings_from_a_parent(project: Project) -> None:
    parent = (
        "<parent><groupId>ex</groupId><artifactId>base</artifactId><version>1</version></parent>"
    )
    project.write(
        {
            "pom.xml": pom("shop", more=parent),
            ".mvn/maven.config": "-Dmaven.repo.local=my jars -o\r\n",
            "my jars/ex/base/1/base-1.pom": """
                <project><properties><jacoco.version>0.8.1</jacoco.version></properties>
                <build><plugins><plugin><artifactId>jacoco-maven-plugin</artifactId>
                <version>${jacoco.version}</version><executions><execution><id>unit</id>
                <goals><goal>report</goal></goals></execution></executions>
                </plugin></plugins></build></project>
            """,
        }
    )

    plugin = Plugin(reactor(project.root, "."), local_repository(project.root, [], {}))

    assert plugin.goal("report") == "org.jacoco:jacoco-maven-plugin:0.8.1:report@unit"
    assert not plugin.is_installed


def test_cargo_llvm_cov_is_named_if_missing_and_else_measures(project: Project) -> None:
    cargo.need_rust(project)
    project.write(RUST)
    if not shutil.which("cargo-llvm-cov"):
        answer = project.mouse("run", "--coverage", "--json")
        assert (answer.exit_code, counts(answer.report)) == (2, (2, 0, 0))
        assert "cargo install cargo-llvm-cov" in answer.out

    tools = Path(environments.program(environments.LLVM_COV, "cargo-llvm-cov")).parent
    project.environ |= {
        "PATH": f"{project.environ['PATH']}:{tools}",
        "LLVM_COV": f"{tools}/llvm-cov-22",
        "LLVM_PROFDATA": f"{tools}/llvm-profdata-22",
    }

    found = measured(project, output=("target",))

    assert found == (None, None, 66.7, 75.0, {"src/lib.rs": [3, 11]})
