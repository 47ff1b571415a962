"""What some edits have changed, in terms of a recording."""

from collections.abc import Collection
from dataclasses import dataclass, field

from mouse.model.edits import Edit


@dataclass(kw_only=True)
class Impact:
    segments: dict[str, str] = field(default_factory=dict)  # each with its reason
    inputs: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # that the edited code mentions
    changed_words: set[str] = field(default_factory=set)  # those of the lines that differ
    to_load: set[str] = field(default_factory=set)  # modules that may now fail at import
    by_imports: dict[Edit, str] = field(default_factory=dict)  # edits that fall back, and why
    # The edited modules as they were. Empty if an edit is to anything else.
    old_sources: dict[str, bytes] = field(default_factory=dict)

    def add_words(self, words: Collection[str]) -> None:
        """Of code that may have changed in any way."""
        self.words.update(words)
        self.changed_words.update(words)

    def add(self, other: "Impact") -> None:
        self.segments = other.segments | self.segments
        self.inputs |= other.inputs
        self.words |= other.words
        self.changed_words |= other.changed_words
        self.to_load |= other.to_load
