"""The feed of results for editors and other tools. docs/feed.md describes it."""

from pydantic import Field

from mouse.model.history import Result
from mouse.model.live import SuiteProgress
from mouse.model.report import Failure, RunError, Shape, Status, Summary, Verified

VERSION = 1


class FeedName(Shape):
    suite: str
    test_id: str


class FeedTest(FeedName):
    file: str  # empty for a suite's command as a whole
    line: int | None = None  # of its definition, in the file as it is saved
    names: list[str]  # of its classes or groups, and then its own; none for a whole file
    result: Result
    duration_ms: float
    is_provisional: bool = False  # of the files as they are, from a run with no verdict yet
    failure: Failure | None = None


class FeedUpdate(Shape):
    version: int = VERSION
    root: str
    status: Status = "unknown"
    verified: Verified = "none"
    activity: str = "stopped"
    summary: Summary = Field(default_factory=Summary)
    focus: list[str] = Field(default_factory=list)
    errors: list[RunError] = Field(default_factory=list)
    deferred_suites: list[str] = Field(default_factory=list)
    progress: list[SuiteProgress] = Field(default_factory=list)
    is_snapshot: bool = False  # `tests` has every test, and replaces all that came before
    tests: list[FeedTest] = Field(default_factory=list)
    removed: list[FeedName] = Field(default_factory=list)

    def is_outdated(self, test: FeedTest) -> bool:
        """Whether its result is for older code."""
        is_settled = self.verified in ("settled", "full")
        return not (test.is_provisional or (is_settled and test.suite not in self.deferred_suites))


class FunctionTests(Shape):
    """How many tests execute a function. It is private to one release."""

    name: str
    line: int
    tests: int = 0
    files: int = 0  # where only whole test files are known to execute it
    failing: int = 0
    runs_on_import: bool = False
