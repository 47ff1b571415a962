"""How a user installs packages into a suite's environment."""

from typing import NamedTuple


class Installer(NamedTuple):
    add: str | None  # a command that takes a package's name
    sync: str | None = None  # a command that installs all that the project declares

    def after(self, command: str) -> "Installer":
        return Installer(*(each and f"{command} && {each}" for each in self))

    def advice(self, package: str) -> str:
        """A clause, in lower case."""
        if not self.add:
            return f"make the project's environment with `{self.sync}`"
        if not self.sync:
            return f"run `{self.add} {package}`"
        return f"run `{self.sync}`, or `{self.add} {package}` if the project does not list it"


PIP = Installer("pip install")
