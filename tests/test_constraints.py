from importlib.metadata import distributions
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

CONSTRAINTS = Path(__file__).parents[1] / "constraints.txt"


def test_every_pinned_package_installs_on_the_oldest_supported_python() -> None:
    pinned = {
        canonicalize_name(line.partition("==")[0]) for line in CONSTRAINTS.read_text().split()
    }
    needs = {
        each.name: SpecifierSet(each.metadata.get("Requires-Python") or "")
        for each in distributions()
        if canonicalize_name(each.name) in pinned
    }

    assert needs
    assert [name for name, versions in needs.items() if "3.11.0" not in versions] == []
