"""Makes every check, whatever the earlier ones found."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path

from mouse.doctor import bridges, cluster, state, suites, unused_files, watching
from mouse.doctor.checks import Check
from mouse.model.errors import MouseError
from mouse.present.untrusted import plain
from mouse.project.secrets import Masker
from mouse.project.settings import Settings, load_settings
from mouse.project.tree import Tree
from mouse.project.variables import secret_sources, variables_for_tests


def examine(root: Path, environ: Mapping[str, str]) -> list[Check]:
    checks: list[Check] = []
    settings, variables = None, dict(environ)
    try:
        settings = load_settings(root, environ)
        checks.append(Check("settings", "ok", _sources(root, settings, environ)))
        variables = variables_for_tests(root, environ)
    except MouseError as error:
        checks.append(Check.of("settings", error))
    tree = Tree(root, *settings.bounds) if settings else Tree(root, ())
    checks += _guarded("unused file", unused_files.of_mouse(root))
    if settings:
        checks += _guarded("suites", suites.examine(tree, settings, variables))
    else:
        fix = "fix the settings first"
        checks.append(Check("suites", "warning", "not checked, nor are the bridges", fix))
    checks += _guarded("watch limit", watching.limit(tree))
    checks += _guarded("file system", watching.file_system(tree))
    checks += _guarded("state folder", state.folder(root))
    checks += _guarded("results", state.results(root))
    checks += _guarded("board", state.board(root))
    checks += _guarded("daemon", state.daemon(root))
    checks += _guarded("service", state.service(root))
    if settings:
        checks += _guarded("bridge", bridges.examine(root, settings, environ))
    if settings and settings.cluster:
        checks += _guarded("cluster", cluster.examine(settings.cluster, environ))
    mask = Masker(*secret_sources(environ, settings.suite if settings else ()), variables)
    return [replace(c, finding=mask(c.finding), fix=c.fix and mask(c.fix)) for c in checks]


def has_errors(checks: list[Check]) -> bool:
    return any(check.status == "fault" for check in checks)


def as_json(root: Path, checks: list[Check]) -> str:
    status = "fault" if has_errors(checks) else "ok"
    listed = [
        {"mend" if name == "fix" else name: value for name, value in asdict(check).items()}
        for check in checks
    ]
    answer = {"schema": 1, "root": str(root), "status": status, "checks": listed}
    return json.dumps(answer, indent=2)


def as_text(root: Path, checks: list[Check]) -> str:
    lines = [str(root)]
    for check in checks:
        finding = f"{check.suite}: {check.finding}" if check.suite else check.finding
        lines.append(f"{check.status:<9}{check.subject:<14}{' '.join(finding.splitlines())}")
        if check.fix:
            lines += (f"{'':<23}{line}" for line in f"fix: {check.fix}".splitlines())
    problems = sum(check.status == "fault" for check in checks)
    lines.append(f"{problems or 'No'} fault{'s' * (problems != 1)} found.")
    return plain("\n".join(lines))


def _guarded(subject: str, checks: Iterable[Check]) -> Iterator[Check]:
    try:
        yield from checks
    except Exception as error:  # a broken machine is what this command is for
        yield Check.of(subject, error)


def _sources(root: Path, settings: Settings, environ: Mapping[str, str]) -> str:
    overridden = {key for key in Settings.model_fields if environ.get(f"MOUSE_{key.upper()}")}
    sources = [f"MOUSE_{key.upper()}" for key in sorted(overridden)]
    if (root / "mouse.toml").exists():
        sources.insert(0, "mouse.toml")
    elif settings.model_dump(exclude_defaults=True).keys() - overridden - {"llm"}:
        sources.insert(0, "pyproject.toml [tool.mouse]")
    return f"from {', '.join(sources)}" if sources else "the defaults"
