"""What some files held at an earlier moment."""

from collections.abc import Mapping

Digests = Mapping[str, str | None]  # by path; None for a file that did not exist


def existing(digests: Digests) -> dict[str, str]:
    return {path: digest for path, digest in digests.items() if digest}
