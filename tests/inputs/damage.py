"""Strategies that damage a real sample, or make noise."""

import json
import os
import re
from functools import partial, reduce

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

# Set FUZZ_EXAMPLES for a longer search, with a new seed each time.
fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 40)),
    derandomize="FUZZ_EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

_DEEP = 3000
_VALUES = [
    None,
    True,
    -1,
    1.5,
    10**30,
    "",
    "\0",
    "\ud800",
    "../x",
    "x" * 5000,
    [],
    [[]],
    {},
    {"": 1},
]
WORDS = [
    *(json.dumps(value).encode() for value in _VALUES),
    *rb"""' " \ \ud800 \u0000 # $ ${ * ** [ ] { } ( ) < > & ; : :: , = ! ? % / - -- ... ` |""".split(),
    *b"nan inf 1e999 0 999999999 !!int !!timestamp &a *a <<: 2024-13-45 &#0; \xc2\xb2".split(),
    *(
        b"",
        b" ",
        b"\t",
        b"\n",
        b"\r",
        b"\r\n",
        b"\f",
        b"\0",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\xe2\x80\xa8",
    ),
    b"9" * 5000,
    *(
        start * _DEEP + end * _DEEP
        for start, end in [(b"[", b"]"), (b"(", b")"), (b"<a>", b"</a>")]
    ),
    b'{"a":' * _DEEP + b"1" + b"}" * _DEEP,
]
_TOKEN = re.compile(rb'("[^"\n]*"|\w+|.)', re.S)


def damaged(*samples: str) -> st.SearchStrategy[bytes]:
    """One of the samples with a few errors, and now and then mere noise."""
    each = (_with_damage([*filter(None, _TOKEN.split(sample.encode()))]) for sample in samples)
    faulty = st.one_of(*each)
    noise = st.binary(max_size=60) | st.lists(st.sampled_from(WORDS), max_size=8).map(b"".join)
    return st.integers(0, 7).flatmap(lambda number: noise if number == 7 else faulty)


def _with_damage(tokens: list[bytes]) -> st.SearchStrategy[bytes]:
    error_info = st.tuples(
        st.sampled_from(range(len(tokens))),
        st.sampled_from([1, 1, 1, 0, 3, 20, len(tokens)]),
        st.sampled_from(WORDS) | st.sampled_from(tokens),
    )
    return st.lists(error_info, min_size=1, max_size=3).map(partial(_applied, tokens))


def _applied(tokens: list[bytes], errors: list[tuple[int, int, bytes]]) -> bytes:
    def replaced(so_far: list[bytes], error_info: tuple[int, int, bytes]) -> list[bytes]:
        at, lost, word = error_info
        return [*so_far[:at], word, *so_far[at + lost :]]

    return b"".join(reduce(replaced, errors, tokens))
