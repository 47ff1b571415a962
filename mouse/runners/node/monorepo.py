"""The packages of a workspace, and which of them depend on which."""

import posixpath
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from mouse.runners.node.manifest import Manifest, workspace_members
from mouse.runners.node.scripts import steps_of
from mouse.runners.node.step import Step

_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


class Monorepo:
    """A member is named by its folder, from the workspace's."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.members = {folder: Manifest(home / folder) for folder in workspace_members(home)}
        self._needs: dict[str, list[str]] = {}
        self._steps: dict[tuple[str, str], list[Step]] = {}

    def steps_of(self, member: str, script: str) -> list[Step]:
        if (member, script) not in self._steps:
            command = f"npm run {shlex.quote(script)}"
            self._steps[member, script] = steps_of(command, self.home / member)
        return self._steps[member, script]

    def name_of(self, member: str) -> str:
        return str(self.members[member].fields.get("name") or "")

    def scripts_of(self, member: str) -> dict[str, str]:
        return self.members[member].table("scripts")

    def named(self, name: str) -> str | None:
        return self._by_name.get(name)

    def needs(self, member: str) -> list[str]:
        """All members that it depends on, each after those that it needs itself."""
        if member not in self._needs:
            self._needs[member] = list(self._below(member, {member}))
        return self._needs[member]

    def _below(self, member: str, seen: set[str]) -> Iterator[str]:
        for other in self._direct(member):
            if other not in seen:
                seen.add(other)
                yield from self._below(other, seen)
                yield other

    def _direct(self, member: str) -> Iterator[str]:
        manifest = self.members.get(member) or Manifest(self.home / member)
        for kind in _DEPENDENCIES:
            for name, version in manifest.table(kind).items():
                protocol, _, place = version.partition(":")
                by_path = posixpath.normpath(f"{member}/{place}")
                alias = place.rpartition("@")[0] if protocol == "workspace" else ""
                found = by_path if place and by_path in self.members else self.named(alias or name)
                if found:
                    yield found

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {name: member for member in self.members if (name := self.name_of(member))}
