"""Where a Node suite's tests and settings are."""

import re

from mouse.project.paths import folder_of, is_under
from mouse.runners.node.manifest import LOCK_FILES
from mouse.runners.node.tool import Tool, matcher

_CONFIG = re.compile(
    r"package\.json|pnpm-workspace\.yaml|[jt]sconfig.*\.json|\.env(\..+)?|\.(babel|swc|npm|nvm)rc.*"
    r"|\.node-version|\.browserslistrc|(babel|vite|postcss|svelte|next|nuxt)\.config\.\w+"
)


class NodeLayout:
    isolates_files = True

    def __init__(self, tool: Tool, directory: str) -> None:
        self._tool = tool
        self._directory = directory
        self._default_patterns = tool.patterns_in(directory)

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        matches = matcher(tuple(patterns) or self._default_patterns)
        return "node_modules/" not in path and matches(path)

    def is_config(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        related = is_under(path, self._directory) or is_under(self._directory, folder_of(path))
        return related and bool(
            name in LOCK_FILES or _CONFIG.fullmatch(name) or re.fullmatch(self._tool.config, name)
        )

    def setup_scope(self, path: str) -> str | None:
        return None  # set-up files are named in the config, and observed
