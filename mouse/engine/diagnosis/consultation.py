"""Asks a language model about each group of failures. Its answers decide nothing."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from mouse.diagnosis import client, questions
from mouse.diagnosis.questions import Request, UnusableAnswerError
from mouse.engine.diagnosis.excerpts import Excerpts
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.explanation import Explanation, Preview
from mouse.model.report import Diagnosis, Failure, Report
from mouse.present.phrases import counted
from mouse.project.llm import trusted_endpoint

Answer = TypeVar("Answer")


class Consultation:
    def __init__(
        self,
        workspace: Workspace,
        environ: Mapping[str, str],
        failures: Sequence[Failure],
        *,
        with_summary: bool = True,
        warnings: Sequence[str] = (),
    ) -> None:
        self._settings = workspace.settings.llm
        self._environ = environ
        self._failures = failures
        self._with_summary = with_summary and bool(failures)
        self._warnings = list(warnings)
        runtimes = {runtime.suite.name: runtime for runtime in workspace.runtimes}
        records = {
            (name, record.test_id): record
            for name, runtime in runtimes.items()
            for record in runtime.store.failing
        }
        groups = defaultdict(list)
        for failure in sorted(failures, key=_rank):
            groups[_cause_of(failure)].append(failure)
        self._groups = list(groups.values())
        self._excerpts = [
            Excerpts(workspace, runtimes[f.suite], f, records.get((f.suite, f.test_id)))
            for f, *_ in self._groups[: self._settings.max_groups]
        ]

    def preview(self) -> Preview:
        preview = Preview(requests=self._requests(), warnings=self._warnings + self._left_out())
        try:
            endpoint = trusted_endpoint(self._settings, self._environ)
            preview.url, preview.sends_key = f"{endpoint.url}/chat/completions", bool(endpoint.key)
        except MouseError as error:
            preview.warnings.append(f"Nothing would be sent: {error}.")
        return preview

    def explanation(self, announce: Callable[[str], None]) -> Explanation:
        replies = self._replies(announce)
        problems: dict[str, None] = {}

        def read(reader: Callable[[str], Answer], reply: client.Reply, lack: str) -> Answer | None:
            try:
                if isinstance(reply, str):
                    return reader(reply)
            except UnusableAnswerError as error:
                reply = error
            if str(reply) not in "".join(problems):
                problems[f"{lack}: {self._mask(str(reply))}."] = None
            return None

        diagnoses: dict[tuple[str, str], Diagnosis | None] = {}
        reader = partial(questions.read_diagnosis, mask=self._mask)
        for group, _, reply in zip(self._groups, self._excerpts, replies, strict=False):
            diagnosis = read(reader, reply, "No diagnosis, so the answer is triage's own")
            diagnoses[_cause_of(group[0])] = diagnosis
        summary = None
        if self._with_summary:
            summarize = partial(questions.read_summary, mask=self._mask)
            summary = read(summarize, replies[-1], "No summary")
        is_answered = bool(summary) or any(diagnoses.values())
        return Explanation(
            model=self._settings.model if is_answered else None,
            diagnosis_summary=summary,
            failures=[
                f.model_copy(update={"diagnosis": diagnoses.get(_cause_of(f))})
                for f in self._failures
            ],
            groups=[[failure.test_id for failure in group] for group in self._groups],
            warnings=[*self._warnings, *problems, *(self._left_out() if is_answered else ())],
        )

    def _replies(self, announce: Callable[[str], None]) -> list[client.Reply]:
        if not (requests := self._requests()):
            return []
        try:
            endpoint = trusted_endpoint(self._settings, self._environ)
        except MouseError as error:
            return [error] * len(requests)
        about = counted(len(self._excerpts), "group")
        announce(f"asking {self._settings.model} at {endpoint.url} about {about} of failures")
        return client.ask(endpoint, requests, self._settings.timeout)

    def _requests(self) -> list[Request]:
        """None depends on an answer, so a preview can show them all."""
        requests = [
            questions.diagnosis_request(self._settings, excerpts.sections())
            for excerpts in self._excerpts
        ]
        if self._with_summary:
            lines = [
                f"{counted(len(self._failures), 'test')} failed, "
                f"in {counted(len(self._groups), 'group')} with one cause each."
            ]
            lines += (
                f"- {counted(len(group), 'test')}, {group[0].classification}, {excerpts.headline()}"
                for group, excerpts in zip(self._groups, self._excerpts, strict=False)
            )
            requests.append(questions.summary_request(self._settings, "\n".join(lines)))
        return requests

    def _mask(self, text: str) -> str:
        return self._excerpts[0].mask(text)

    def _left_out(self) -> list[str]:
        if not (count := len(self._groups) - len(self._excerpts)):
            return []
        return [
            f"The model is not asked about {counted(count, 'more group')} of failures; "
            "name a test to `mouse explain`, or raise MOUSE_LLM_MAX_GROUPS."
        ]


def of_known_failures(
    workspace: Workspace, environ: Mapping[str, str], test: str | None
) -> Consultation:
    asyncio.run(workspace.load())
    if workspace.problem:
        raise workspace.problem
    records = [record for runtime in workspace.runtimes for record in runtime.store.failing]
    failures = [record.finding.failure for record in records if record.finding]
    failures.sort(key=_rank)
    if test is not None:
        exact = [failure for failure in failures if failure.test_id == test]
        if not (failures := exact or [f for f in failures if test in f.test_id]):
            raise MouseError(
                f"no test like {test!r} is known to fail", hint="give its id, or a part of it"
            )
    warnings = []
    if not workspace.revisions.latest:
        warnings.append("No test has run yet; `mouse run` runs them.")
    elif workspace.enqueued.differences():
        warnings.append("Files have changed since the last run; `mouse run` brings it up to date.")
    return Consultation(workspace, environ, failures, with_summary=test is None, warnings=warnings)


def diagnosed(
    workspace: Workspace,
    environ: Mapping[str, str],
    report: Report,
    announce: Callable[[str], None],
) -> Report:
    if not report.failures:
        return report
    found = Consultation(workspace, environ, report.failures).explanation(announce)
    report = report.model_copy(
        update={
            "failures": found.failures,
            "diagnosis_summary": found.diagnosis_summary,
            "warnings": report.warnings + found.warnings,
        }
    )
    workspace.runs.amend(report)
    return report


def _cause_of(failure: Failure) -> tuple[str, str]:
    return failure.classification, failure.group or failure.error_message


def _rank(failure: Failure) -> tuple[bool, str, int, str]:
    """Not the order of the run, so that a preview has the same groups as `run --diagnose`."""
    is_real = failure.classification == "real_failure"
    return not is_real, failure.file, failure.line or 0, failure.test_id
