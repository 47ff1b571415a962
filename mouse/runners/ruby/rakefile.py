"""Which of a Rakefile's tasks runs the tests, judged by its text: asking rake would run it."""

import re
from pathlib import Path

from mouse.runners.reading import text_of
from mouse.runners.ruby.project import RAKEFILES

_COMMENT = re.compile(r"^\s*#.*\n?", re.M)
_NAMESPACE = re.compile(r"^([ \t]*)namespace\b.*\bdo\b.*\n(?s:.*?)^\1end\b", re.M)
_TEST_TASK = re.compile(
    r"""^[^#\n]*(TestTask\.(new|create)[ (]*($|do\b|\{|\)|[:"']test\b(?!:\w)|test:)
        |\btask[ (]+([:"']test\b(?!:\w)|test:)|\bHoe\.spec|\bload_tasks\b)""",
    re.M | re.X,
)
_NAMED_TEST_TASK = re.compile(r"""\bTestTask\.(?:new|create)[ (]*[:"']?(\w+)""")
_RSPEC_TASK = re.compile(
    r"""\bRSpec::Core::RakeTask\.new[ (]*[:"']?(?P<name>(?!do\b)\w+)?["']?\)?(?P<rest>.*)"""
)
_TASK = re.compile(r"""\btask[ (]+[:"']?(?P<name>\w+)(?!\w|:\w)(?P<rest>.*)""")
_HAS_EFFECTS = re.compile(r"\bENV\[[^]]*]\s*(\|\|)?=(?![=~])|\.enhance\b|\bdotenv\b")


def _tasks(folder: Path) -> str:
    rakefiles = [folder / name for name in RAKEFILES if (folder / name).is_file()]
    parts = (file for home in ("rakelib", "tasks") for file in folder.glob(f"{home}/*.rake"))
    return "\n".join(map(text_of, [*rakefiles, *parts])) if rakefiles else ""


def has_only_rspec_tasks(folder: Path) -> bool:
    """If so, a task named `test` is another name for them."""
    tasks = _tasks(folder)
    return "RSpec" in tasks and "TestTask" not in tasks


def minitest_task(folder: Path) -> str | None:
    tasks = _tasks(folder)
    if _TEST_TASK.search(tasks):
        return None if has_only_rspec_tasks(folder) else "test"
    names = _NAMED_TEST_TASK.findall(_COMMENT.sub("", tasks))
    return names[0] if len(names) == 1 and not _NAMESPACE.search(tasks) else None


def rspec_task(folder: Path) -> str | None:
    """None if there is none, or if it does no more than `rspec`, which starts sooner."""
    text = _COMMENT.sub("", _tasks(folder))
    # Without its variables, the process of the specs would have no probe.
    if "RSpec::Core::RakeTask" not in text or "with_clean_environment" in text:
        return None
    top = _NAMESPACE.sub("", text)
    specs = [(each["name"] or "spec", each["rest"]) for each in _RSPEC_TASK.finditer(top)]
    others = [(each["name"], each["rest"]) for each in _TASK.finditer(top)]
    names = {name for name, _ in specs}

    def runs_specs(name: str) -> bool:
        needs = " ".join(rest for each, rest in others if each == name)
        return name in names or not {"spec", *names}.isdisjoint(re.findall(r"\w+", needs))

    wanted = ["spec", "rspec"] if "TestTask" in text else ["test", "spec", "rspec"]
    task = next(filter(runs_specs, [*wanted, "default"] if len(names) > 1 else wanted), None)
    task = task or next((name for name in names if runs_specs("default")), None)
    is_bare = len(specs) == 1 and not specs[0][1].partition("#")[0].strip()
    additions = [rest for name, rest in others if name in (task, *names)]
    is_an_alias = all(set(re.findall(r"\w{2,}", rest)) <= names for rest in additions)
    return None if is_bare and is_an_alias and not _HAS_EFFECTS.search(text) else task
