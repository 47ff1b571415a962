"""Files that are for people to read or look at."""

import re

_PROSE = re.compile(
    r"""\.(md|markdown|rst|adoc)$
    # Native libraries open pictures unobserved, so one that lies among tests is data.
    | ^(?!(.*/)?(tests?|testing|test_?data|fixtures)/).*\.(png|jpe?g|gif|svg|ico|webp|pdf)$
    | (^|/)(readme|licen[cs]e|copying|notice|authors|contributors|changes|changelog|history|todo
        |notes|codeowners)(\.txt)?$
    | (^|/)docs?/.*\.txt$
    | (^|/)\.(gitignore|gitattributes|editorconfig|mailmap)$""",
    re.IGNORECASE | re.VERBOSE,
)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))
