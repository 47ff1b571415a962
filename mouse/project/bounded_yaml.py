"""YAML of no more parts than a person would write: PyYAML is slow, and merges may multiply."""

from typing import Any

import yaml

_MOST_PARTS = 10_000
_LONGEST_NUMBER = 100


class _Loader(yaml.SafeLoader):
    _parts = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._count(1)
        return super().compose_node(parent, index)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        super().flatten_mapping(node)
        self._count(len(node.value))

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Reading `1:1:1…` as a number in base 60 takes quadratic time."""
        if kind is yaml.ScalarNode and len(value) > _LONGEST_NUMBER:
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]

    def _count(self, parts: int) -> None:
        self._parts += parts
        if self._parts > _MOST_PARTS:
            raise yaml.YAMLError(f"it has more than {_MOST_PARTS:,} parts")


def load(content: bytes) -> object:
    return yaml.load(content, _Loader)
