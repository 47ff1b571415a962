"""Which tests the `known_flaky` setting names."""

import re
from collections.abc import Iterable


def is_listed(test_id: str, patterns: Iterable[str]) -> bool:
    """Only `*` and `?` are special, since ids hold brackets.

    A file, class or function also stands for the tests and parameters within it.
    """
    return any(re.fullmatch(_expression(pattern), test_id, re.DOTALL) for pattern in patterns)


def _expression(pattern: str) -> str:
    wildcards = {"*": ".*", "?": "."}
    parts = (wildcards.get(each, re.escape(each)) for each in re.sub(r"\*+", "*", pattern))
    return "".join(parts) + r"(::.*|\[.*\])?"
