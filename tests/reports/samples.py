"""Reports built from the models, with no run behind them."""

from typing import Any

from mouse.model import evidence
from mouse.model.report import Failure, RelatedChange, Report, SuiteReport, Summary

HOSTILE = (
    "<script>document.title='taken'</script><img src=x onerror=\"document.title='taken'\">"
    " ]]> &amp; ``` | [link](http://example.invalid) @someone \x1b[31m\x00\x1b]0;x\x07\ufffe\u202e"
    "\r\n# heading\n```\n</pre></svg><b>é"
)


def failure(number: int = 0, **fields: Any) -> Failure:
    given = {
        "test_id": f"tests/test_cart.py::test_{number}",
        "test_name": f"test_{number}",
        "suite": "unit",
        "file": "tests/test_cart.py",
        "line": 5,
        "rerun_command": f"pytest tests/test_cart.py::test_{number}",
        "error_message": "assert 1 == 2\n + where 1 = total()",
        "stack_trace": "",
        "output": "",
        "classification": "real_failure",
        "classification_reason": "It failed again, alone in a fresh process.",
        "confidence": 0.9,
        "category": "assertion",
        "related_changes": [RelatedChange(file="shop/money.py", line=2)],
        "import_chain": ["shop/money.py", "shop/cart.py", "tests/test_cart.py"],
        "suggestion": "Look at the change to shop/money.py:2 first.",
    }
    return Failure(**given | fields)


def report(failures: list[Failure], *, passed: int = 0, **fields: Any) -> Report:
    summary = Summary(total=len(failures) + passed, failed=len(failures), passed=passed)
    status = "fail" if failures else "pass"
    suite = SuiteReport(
        name=failures[0].suite if failures else "unit",
        type="unit",
        language="python",
        runner="pytest",
        test_command="pytest",
        status=status,
        exit_code=0,
        retry_count=0,
        summary=summary,
    )
    given = {"run_id": "20260105-093000-abcdef", "root": "/shop", "status": status}
    return Report(**given | {"summary": summary, "suites": [suite], "failures": failures} | fields)


def saying(text: str) -> Report:
    """With this text wherever a project or a model could put its own."""
    names = ("test_id", "test_name", "suite", "file", "rerun_command", "error_message", "route")
    names += ("stack_trace", "output", "classification_reason", "suggestion")
    opinion = {"root_cause": text, "suggestion": text, "fix_code": text, "confidence": 0.5}
    failed = failure(
        **dict.fromkeys(names, text),
        related_changes=[{"file": text, "line": 1}],
        import_chain=[text, f"{text}2", f"{text}3"],
        artifacts=[text],
        diagnosis=opinion,
    )
    flaky = dict.fromkeys(("test_id", "test_name", "file", "evidence"), text)
    return report(
        [failed],
        changed_files=[text],
        warnings=[text],
        errors=[{"type": "build_failure", "message": text, "context": text}],
        flaky_candidates=[flaky | {"pattern": "timeout"}],
        environment_issues=[dict.fromkeys(("issue", "impact", "suggestion"), text)],
        routes=[{"route": text, "status": "fail", "tests": 1}],
        coverage={
            "lines": 71.5,
            "branches": 90,
            "meets_threshold": False,
            "delta_from_threshold": -8.5,
            "uncovered_files": [
                {"file": text, "line_coverage": 50, "uncovered_lines": [1, 2, 3, 7]}
            ],
            "uncovered_changes": [{"file": text, "lines": [2, 3]}],
        },
        raw_output_excerpt=text,
        mouse_commentary=text,
        diagnosis_summary=text,
    )


def record(test_id: str, **fields: Any) -> evidence.TestRecord:
    given = {
        "suite": "unit",
        "test_id": test_id,
        "file": "t.py",
        "result": "pass",
        "duration_ms": 1,
    }
    return given | {"passed": 0, "failed": 0, "skipped": 0} | fields


def context(report: Report) -> evidence.ReportContext:
    tests = [
        record(f.test_id, suite=f.suite, file=f.file, failed=1, failure=evidence.failure_record(f))
        for f in report.failures
    ]
    return evidence.ReportContext(report, tests)
