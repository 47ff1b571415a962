"""Which HTTP route a test's name says that it is about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mouse.model.routes import METHODS, Operation

Words = tuple[str, ...]
Match = tuple[int, int, str | None]  # its length, its exactness, and None for no such route

_LONGEST_NAME = 500
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LEVEL = re.compile(r"::| [>\u203a] |#")
_ARGUMENTS = re.compile(r"(?<=\w)\[.*\]")
_PROSE = re.compile(rf"\b({'|'.join(METHODS)})[\s:>\u203a-]+['\"`]?(/[^\s?#'\"`,;)\]]*)", re.I)
_PARAMETER = re.compile(r"\{([^{}]*)\}")
_PLACEHOLDER = re.compile(r"[:<{$]")
_PREFIX = re.compile(r"^(/api)?(/v\d+)?(?=/.)")
_OPENERS = {"test", "tests", "it", "should"}
_NO_ROUTE, _LOOSE, _REWORDED, _EXACT = range(4)


class RouteMatcher:
    """The longest match wins, and two that are as good are none."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self._known: dict[str, str | None] = {}
        self._by_path: defaultdict[Words, list[tuple[int, Operation]]] = defaultdict(list)
        self._by_id: defaultdict[Words, set[str]] = defaultdict(set)
        self._by_shape: defaultdict[tuple[str, int], list[tuple[int, list[str], str]]]
        self._by_shape = defaultdict(list)
        for operation in operations:
            if name := _words(operation.operation_id):
                self._by_id[name].add(operation.route)
            others = {
                _PREFIX.sub("", operation.path),
                *(b + operation.path for b in operation.bases),
            }
            for path in {operation.path, *others}:
                is_own = path == operation.path
                steps = _steps(path)
                self._by_shape[operation.method, len(steps)].append(
                    (is_own, steps, operation.route)
                )
                for exactness, words in _wordings(steps):
                    self._by_path[words].append((2 * exactness + is_own, operation))
        self._longest = max(map(len, (*self._by_path, *self._by_id)), default=0)
        self._first_words = {words[0] for words in self._by_id}

    def route_of(self, name: str) -> str | None:
        """`name` is the test's own, after those of the classes or groups that it is in."""
        if name not in self._known:
            self._known[name] = self._find(name[:_LONGEST_NAME])
        return self._known[name]

    def _find(self, name: str) -> str | None:
        if said := _PROSE.findall(name):
            routes = {self._at(method.lower(), path.rstrip(".:")) for method, path in said}
            return routes.pop() if len(routes) == 1 else None
        for level in reversed(_LEVEL.split(_ARGUMENTS.sub("", name))):
            if matches := list(self._matches(_words(level))):
                return _best(matches)
        return None

    def _at(self, method: str, path: str) -> str | None:
        given = _steps(path)
        return _best(
            [
                (sum("{" not in step for step in steps), is_own, route)
                for is_own, steps, route in self._by_shape.get((method, len(given)), ())
                if all(map(_fits, steps, given))
            ]
        )

    def _matches(self, words: Words) -> Iterator[Match]:
        start = next((at for at, word in enumerate(words) if word not in _OPENERS), 0)
        for at, word in enumerate(words):
            ends = range(at + 1, min(len(words), at + 1 + self._longest) + 1)
            if word in METHODS:
                for path in (words[start:at], *(words[at + 1 : end] for end in ends)):
                    for exactness, operation in self._by_path.get(path, ()):
                        if operation.method == word:
                            yield len(path) + 1, exactness, operation.route
                        elif exactness >= 2 * _REWORDED:  # which rules a shorter path out
                            yield len(path) + 1, _NO_ROUTE, None
            if word in self._first_words:
                for end in ends:
                    if end - at > 1 or at == start:  # one word could be there by chance
                        for route in self._by_id.get(words[at:end], ()):
                            yield end - at, 2 * _EXACT + 1, route


def _best(matches: list[Match]) -> str | None:
    best = max((match[:2] for match in matches), default=None)
    routes = {match[2] for match in matches if match[:2] == best}
    return routes.pop() if len(routes) == 1 else None


def _words(text: str) -> Words:
    return tuple(_WORD.findall(_HUMP.sub(" ", text).lower()))


def _steps(path: str) -> list[str]:
    return [step for step in path.split("/") if step]


def _fits(step: str, given: str) -> bool:
    if "{" not in step:
        return step.lower() == given.lower()
    head, *_, tail = _PARAMETER.split(step) if "}" in step else (step, "")
    return bool(_PLACEHOLDER.match(given) or given.startswith(head)) and given.endswith(tail)


def _wordings(steps: list[str]) -> set[tuple[int, Words]]:
    """For `/pets/{pet_id}`: pets pet id, pets by id, pet by pet id and so on, and just pets."""
    if not steps:
        return {(_REWORDED, ("root",))}
    singular = [
        step.removesuffix("s") if "{" in following else step
        for step, following in zip(steps, [*steps[1:], ""], strict=True)
    ]
    found = {(_EXACT, _words("/".join(steps)))}
    for path in ("/".join(steps), "/".join(singular)):
        short = _PARAMETER.sub(lambda name: f"{{{''.join(_words(name[1])[-1:])}}}", path)
        for text in (path, short):
            found |= {(_REWORDED, _words(text.replace("{", word))) for word in (" ", " by ")}
        found.add((_LOOSE, _words(_PARAMETER.sub(" ", path))))
    return {(exactness, words) for exactness, words in found if words}
