"""For a command that may start `go test` where Mouse cannot see it."""

from contextlib import suppress

from mouse.model.errors import MouseError
from mouse.runners.tool import Toolbox


def guard_variables(toolbox: Toolbox) -> dict[str, str]:
    """No result may come from Go's cache."""
    if (toolbox.folder / "go.mod").is_file():
        with suppress(MouseError):  # the variable would hide what `go env -w` has set
            return {"GOFLAGS": f"-count=1 {toolbox.ask('go', 'env', 'GOFLAGS').stdout}".strip()}
    return {}
