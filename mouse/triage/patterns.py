"""Why a test that is known to be flaky is so. Wording chooses the pattern, never the class."""

import re
from typing import NamedTuple

from mouse.model.report import Pattern
from mouse.triage.case import Case
from mouse.triage.categories import category_of


class Sign(NamedTuple):
    pattern: Pattern
    marks: re.Pattern[str]
    meaning: str
    suggestion: str


class Diagnosis(NamedTuple):
    pattern: Pattern
    evidence: str
    suggestion: str
    confidence: float


# The earlier outranks the later: a race often sleeps, and a shuffle is often timed.
_SIGNS = (
    Sign(
        "race_condition",
        re.compile(
            r"Thread\w*\(|threading\.|concurrent\.futures|multiprocessing\.|\w+PoolExecutor"
            r"|asyncio\.(gather|create_task|wait\b)|Promise\.(all|race|any)\b|new Worker\("
        ),
        "runs code concurrently",
        "Wait for the other thread or task, and lock what they share.",
    ),
    Sign(
        "random_seed",
        re.compile(
            r"\brandom\.\w+|\b(randint|shuffle|uuid4|urandom|Faker|default_rng)\b|@given|\.random\("
        ),
        "draws random values",
        "Fix the seed, and fix the case that it finds.",
    ),
    Sign(
        "network_dependent",
        re.compile(
            r"\b(socket|requests|httpx|aiohttp|urllib|axios)\.\w+|\b(urlopen|fetch|HTTPS?Connection)\("
        ),
        "uses the network",
        "Wait until the service is ready, or stand in for it.",
    ),
    Sign(
        "time_sensitive",
        re.compile(
            r"\b(now|utcnow|today|monotonic|perf_counter|time_ns|sleep|setTimeout)\("
            r"|time\.time\(|new Date\(\)"
        ),
        "depends on the clock",
        "Freeze or inject the clock, and wait on a condition instead of a delay.",
    ),
)
_ADVICE = {sign.pattern: sign.suggestion for sign in _SIGNS}
_SEED = re.compile(r"\bseed\W{1,4}(\d+)", re.IGNORECASE)
_FILE_ERRORS = re.compile(r"File(NotFound|Exists)Error|BlockingIOError|IsADirectoryError")


def explain(case: Case, sources: list[str]) -> Diagnosis:
    diagnosis = _from_the_error(case) or _from_the_source(case, sources)
    if len(messages := case.messages) > 1:
        differing = f" Its message differs between attempts: {messages[0]!r}, then {messages[1]!r}."
        return diagnosis._replace(evidence=(diagnosis.evidence + differing).strip())
    return diagnosis


def _from_the_error(case: Case) -> Diagnosis | None:
    category = category_of(case.error_info)
    error = case.error_info.message.partition("\n")[0][:100]
    if category == "timeout":
        passes = [a.outcome.duration_ms for a in case.attempts if not a.outcome.failed]
        took = f", and took {passes[0]:.0f} ms when it passed" if passes else ""
        advice = "Find what it waits for, or give it more time."
        return Diagnosis("timeout", f"It ran out of time ({error}){took}.", advice, 0.9)
    if category == "connection":
        advice = _ADVICE["network_dependent"]
        return Diagnosis("network_dependent", f"It met {error}.", advice, 0.9)
    if re.search(r"changed size during iteration|database is locked", error):
        return Diagnosis("race_condition", f"It met {error}.", _ADVICE["race_condition"], 0.85)
    if _FILE_ERRORS.match(error):
        advice = "Give the test a temporary folder of its own."
        return Diagnosis("intermittent", f"It depends on file I/O: {error}.", advice, 0.85)
    return None


def _from_the_source(case: Case, sources: list[str]) -> Diagnosis:
    for subject, texts in (("It", sources[:1]), ("Code that it uses", sources[1:])):
        for sign in _SIGNS:
            if mark := sign.marks.search("\n".join(texts)):
                evidence = f"{subject} {sign.meaning} (`{mark[0].rstrip('(.')}`)."
                seed = _SEED.search(f"{case.error_info.message}\n{case.error_info.output}")
                if sign.pattern == "random_seed" and seed:
                    evidence += f" It failed with the seed {seed[1]}."
                return Diagnosis(sign.pattern, evidence, sign.suggestion, 0.85)
    return Diagnosis("intermittent", "", "Look for what differs from one run to the next.", 0.8)
