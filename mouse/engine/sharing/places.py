"""The caches that a project shares results through, and a suite's key in each."""

import asyncio
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import TypeVar

from blackboard.location import state_home
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.sharing import Toolchain
from mouse.project import git
from mouse.project.digests import digest_of
from mouse.project.threads import in_thread
from mouse.runners.protocol import Sharer
from mouse.store.results_caches import ResultsCache, is_a_url

Result = TypeVar("Result")

_PATIENCE_S = 20.0


class Places:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._scope: str | None = None
        self._warned: set[str] = set()

    async def caches(self, runtime: SuiteRuntime) -> list[ResultsCache]:
        """That of this repository's worktrees, and then the configured one."""
        workspace, settings = self._workspace, self._workspace.settings
        self._scope = self._scope or await in_thread(git.shared_place, workspace.root)
        with suppress(OSError):  # writing to it will say why
            (state_home() / "shared").mkdir(mode=0o700, exist_ok=True)
        found = [ResultsCache(str(state_home() / "shared"), scope=self._scope)]
        location = (settings.results_cache or "").removeprefix("file://")
        if is_a_url(location) and not workspace.is_set_by_user("results_cache"):
            why = "only MOUSE_RESULTS_CACHE may name a URL, and not the project's files"
            self.warn(runtime, location, why)
        elif location:
            folder = workspace.root / os.path.expanduser(location)
            is_writable = settings.results_cache_mode != "read"
            found.append(
                ResultsCache(
                    location if is_a_url(location) else str(folder), is_writable=is_writable
                )
            )
        return found

    async def attempt(
        self, runtime: SuiteRuntime, cache: ResultsCache, work: Callable[[], Result]
    ) -> Result | None:
        """None, and one warning, if the cache fails or does not answer."""
        try:
            async with asyncio.timeout(_PATIENCE_S):
                return await in_thread(work)
        except TimeoutError:
            self.warn(runtime, cache.location, f"it did not answer within {_PATIENCE_S:g} s")
        except Exception as error:  # each of fsspec's file systems has errors of its own
            self.warn(runtime, cache.location, str(error) or type(error).__name__)
        return None

    def warn(self, runtime: SuiteRuntime, location: str, why: str) -> None:
        if location not in self._warned:
            self._warned.add(location)
            reason = why.partition("\n")[0][:300].rstrip(".")
            text = f"The results cache {location} was not used: {reason}."
            runtime.notes.append(runtime.context.mask(text))


async def toolchain_of(runtime: SuiteRuntime) -> Toolchain | None:
    try:
        return (
            await in_thread(runtime.runner.toolchain)
            if isinstance(runtime.runner, Sharer)
            else None
        )
    except (MouseError, OSError, ValueError):
        return None  # the run will say what is wrong


def key_of(runtime: SuiteRuntime, toolchain: Toolchain, cache: ResultsCache) -> str:
    suite, root = runtime.suite, str(runtime.context.root)
    command = runtime.runner.reference().command.replace(root, "<project>")
    described = [cache.scope, suite.runner, suite.directory, command, toolchain.digest]
    return digest_of(json.dumps(described).encode())[:32]


def tree_of(files: Mapping[str, str]) -> str:
    return digest_of(json.dumps(sorted(files.items())).encode())[:16]


def hashed(variables: Mapping[str, str], salt: str) -> dict[str, str]:
    return {
        name: sha256(ascii([salt, name, value]).encode()).hexdigest()[:32]
        for name, value in variables.items()
    }
