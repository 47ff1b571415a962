"""Files as people and other systems save them give the clean file's result, or name the cause."""

import re
from pathlib import Path

import pytest

import mouse
from blackboard.errors import BlackboardError
from mouse.impact.languages import language_of
from mouse.model.errors import MouseError
from mouse.model.outcomes import RunResult
from mouse.project.settings import Settings
from mouse.runners.detection import find_suites
from tests.inputs import parsers, samples
from tests.inputs.parsers import FILES, RESULTS, saved

FORMS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}
# What a tool writes for Mouse alone has one form.
SAVED = sorted({*FILES, *RESULTS} - {"script", "profile", "cargo", "go.jsonl", "probe.jsonl"})


def read(name: str, root: Path, content: bytes) -> object:
    result = (FILES | RESULTS)[name][0](root, content)
    if isinstance(result, RunResult):
        return [(o.test_id, o.file, o.passed, o.failed, o.skipped) for o in result.outcomes]
    return result


@pytest.mark.parametrize("name", SAVED)
def test_the_result_is_the_clean_files(name: str, root: Path) -> None:
    sample = (FILES | RESULTS)[name][1]
    clean = read(name, root, sample.encode())

    differing = [form for form in FORMS if read(name, root, FORMS[form](sample)) != clean]

    assert clean
    assert differing == []


@pytest.mark.parametrize("codec", ["latin-1", "utf-16"])
@pytest.mark.parametrize("name", ["mouse.toml", "test.env", "request.yaml", "payload.json"])
def test_another_encoding_is_read_or_named(name: str, codec: str, root: Path) -> None:
    sample = FILES[name][1].replace(r"\u00e9", "é")
    if (name, codec) == ("request.yaml", "utf-16"):
        assert read(name, root, sample.encode(codec)) == read(name, root, sample.encode())
    else:
        with pytest.raises((MouseError, BlackboardError), match=r"(?i)utf-8"):
            read(name, root, sample.encode(codec))


def test_python_with_lone_carriage_returns_and_form_feeds_is_scanned_alike() -> None:
    python = language_of("cart.py")
    clean = python.scan("cart.py", samples.PYTHON.encode())

    for text in (
        samples.PYTHON.replace("\n", "\r"),
        samples.PYTHON.replace("\nclass", "\n\fclass"),
    ):
        assert python.scan("cart.py", text.encode()) == clean
    assert clean.has_subclasses


def runners_in(folder: Path, manifest: bytes) -> list[str]:
    files = {"package.json": manifest, "test/cart.test.js": b"", "test_cart.py": b"import pytest"}
    for path, content in files.items():
        saved(folder / path, content)
    return sorted(each.runner for each in find_suites(folder, Settings(), dict.fromkeys(files, "")))


def test_a_manifest_is_read_as_npm_reads_it_and_a_broken_one_hides_no_suite(tmp_path: Path) -> None:
    manifest = '{"author": "José", "scripts": {"test": "mocha"}}'

    assert runners_in(tmp_path, manifest.encode("latin-1")) == ["mocha", "pytest"]
    with pytest.raises(MouseError, match=r"package\.json cannot be read \(.*line 1"):
        runners_in(tmp_path, manifest.replace("}}", "},}").encode())


@pytest.mark.parametrize("name", ["lcov.info", "cobertura.xml", "junit.xml"])
def test_paths_in_reports_may_have_backslashes(name: str, root: Path) -> None:
    sample = (FILES | RESULTS)[name][1]

    from_windows = read(name, root, sample.replace("src/", "src\\").encode())

    assert from_windows == read(name, root, sample.encode())


@pytest.mark.parametrize(
    ("report", "counts"),
    [
        (
            '<testsuite xmlns="urn:x"><testcase name="a"><failure/></testcase></testsuite>',
            (0, 1, 0),
        ),
        ('<j:testsuite xmlns:j="urn:x"><j:testcase name="a"/></j:testsuite>', (1, 0, 0)),
        ('<testsuite name="s"><testcase name="a"/><error>no set-up</error></testsuite>', (1, 1, 0)),
        ('<testsuite><testcase name="a"><error/></testcase><error/></testsuite>', (0, 1, 0)),
        ('<testsuite><testcase name="a" status="FAILED"/></testsuite>', (0, 1, 0)),
        ('<testsuite><testcase name="a" status="untested"/></testsuite>', (0, 0, 1)),
        (
            '<testsuites><testcase><skipped type="todo"/><failure/></testcase></testsuites>',
            (0, 0, 1),
        ),
        ('<testsuite><testsuite><testcase name="a"/></testsuite></testsuite>', (1, 0, 0)),
    ],
)
def test_dialects_of_junit(report: str, counts: tuple[int, ...], root: Path) -> None:
    *tests, _command = parsers.junit(root, report.encode(), exit_code=0).outcomes

    assert (
        tuple(map(sum, zip(*((t.passed, t.failed, t.skipped) for t in tests), strict=True)))
        == counts
    )


def test_a_time_may_have_a_decimal_comma(root: Path) -> None:
    result = parsers.junit(root, samples.JUNIT.replace("0.25", "0,25").encode())

    assert result.outcomes[0].duration_ms == 250


@pytest.mark.parametrize("kind", ["bomb", "external"])
@pytest.mark.parametrize("name", [name for name in SAVED if name.endswith(".xml")])
def test_xml_with_entities_is_refused(name: str, kind: str, root: Path, tmp_path: Path) -> None:
    parse, sample = (FILES | RESULTS)[name]
    private = saved(tmp_path / "private", b"hidden words")
    layers = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(9))
    entities = {"bomb": f'{layers}<!ENTITY e9 "x">', "external": f'<!ENTITY e0 SYSTEM "{private}">'}
    body = re.sub(r"<[?!].*\n", "", sample).replace("</", "&e0;</", 1)

    try:
        result = parse(root, f"<!DOCTYPE top [{entities[kind]}]>{body}".encode())
    except MouseError as error:
        result = error

    assert "hidden words" not in str(result)
    if isinstance(result, RunResult):
        assert "EntitiesForbidden" in result.errors[0].message
    else:
        assert isinstance(result, MouseError) or result == ([], [])


def test_only_the_safe_library_parses_xml() -> None:
    sources = (file.read_text() for file in Path(mouse.__file__).parent.rglob("*.py"))
    imports = (re.findall(r"(?:from|import) l?xml\b.*", source) for source in sources)

    named = {name for found in imports for line in found for name in re.findall(r"\w+", line)}

    assert named <= {
        *("from", "xml", "etree", "ElementTree", "import"),
        *("Element", "SubElement", "TreeBuilder", "indent", "tostring"),
    }
