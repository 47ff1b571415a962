"""What some edits have changed, in terms of a recording."""

from dataclasses import dataclass, field

from mouse.model.edits import Edit


@dataclass(kw_only=True)
class Impact:
    segments: dict[str, str] = field(default_factory=dict)  # each with its reason
    inputs: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # that the edited code mentions
    to_load: set[str] = field(default_factory=set)  # modules that may now fail at import
    by_imports: dict[Edit, str] = field(default_factory=dict)  # edits that fall back, and why

    def add(self, other: "Impact") -> None:
        self.segments = other.segments | self.segments
        self.inputs |= other.inputs
        self.words |= other.words
        self.to_load |= other.to_load
