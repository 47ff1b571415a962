"""Which results of a recording that was made elsewhere do not hold here."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from mouse.model.recording import SPAWN, START_UP, Recording
from mouse.project.variables import is_volatile

# The interpreter, the C library and common native libraries read these where no probe sees it.
_UNOBSERVED = re.compile(
    r"(?!PYTHON(STARTUP|_BASIC_REPL|_HISTORY|DONTWRITEBYTECODE|PYCACHEPREFIX)$)"  # no test's concern
    r"(PYTHON|PYTEST_|LC_|LD_|DYLD_|MALLOC|GLIBC_|OPENSSL|SSL_|SQLITE_|OMP_|KMP_|MKL_|OPENBLAS_"
    r"|GOTO|VECLIB_|NPY_|CUDA|TF_|XLA_|HDF5_|GDAL_|PROJ_|ARROW_|RUST|RAYON_|QT_|SDL_|FONTCONFIG_"
    r"|PG|MYSQL_|KRB5|GRPC_).*|LANG|LANGUAGE|LOCPATH|TZ|TZDIR|DISPLAY|WAYLAND_DISPLAY"
)
# Each job of a CI service has its own.
_OF_A_CI_JOB = re.compile(r"(GITHUB|RUNNER|ACTIONS|CI|GITLAB|CIRCLE|BUILDKITE)_.*|BASE|HOSTNAME")
_ALL_NAMES, _ANY_VARIABLE = "env:*", "env:**"
_NATIVE = (".so", ".dylib")


@dataclass(frozen=True, kw_only=True)
class Differences:
    """Between there and here."""

    variables: Collection[str]  # whose values differ
    names: Collection[str]  # of those, the ones that are set in only one place
    packages: Collection[str]  # installed in both
    changed_paths: Collection[str]  # inputs outside the project, as they are named in a recording
    foreign_paths: Collection[str]  # the same, where they belong to no toolchain or system


@dataclass(kw_only=True)
class Doubts:
    everything: str | None = None  # why no result holds
    segments: dict[str, str] = field(default_factory=dict)  # each with its reason
    unsafe: dict[str, str] = field(default_factory=dict)  # of those, each with what it depends on
    stable_spawners: set[str] = field(default_factory=set)


def doubts_about(recording: Recording, differences: Differences, stable: Collection[str]) -> Doubts:
    """`stable` are patterns for the services, programs and paths that the user vouches for."""
    segments = [*recording.in_order.values(), *recording.alone.values()]
    used = set[str]().union(*(segment.inputs for segment in segments))

    def is_stable(dependency: str) -> bool:
        return any(fnmatchcase(dependency.partition(":")[2], pattern) for pattern in stable)

    unobservable = {each for each in used if each.startswith(("service:", "program:"))}
    unsafe = recording.using(each for each in unobservable if not is_stable(each))
    # Every test would depend on what the start-up reads, so that is compared instead.
    readers = recording.using(each for each in differences.foreign_paths if not is_stable(each))
    unsafe = {name: each for name, each in readers.items() if name != START_UP} | unsafe
    changed = recording.using(each for each in differences.changed_paths if not is_stable(each))
    found = Doubts(unsafe={name: each.partition(":")[2] for name, each in unsafe.items()})
    found.segments = (
        dict(_readers_of_variables(recording, differences, used))
        | {
            name: f"it uses {each.partition(':')[2]}, which differs"
            for name, each in changed.items()
        }
        | {name: f"it uses {each}, which may differ" for name, each in found.unsafe.items()}
    )
    if reason := found.segments.get(START_UP):
        found.everything = reason.replace("it ", "its start-up ", 1)
    found.stable_spawners = recording.using([SPAWN]).keys() - found.segments.keys()
    return found


def _readers_of_variables(
    recording: Recording, differences: Differences, used: set[str]
) -> Iterator[tuple[str, str]]:
    steady = _steady(differences.variables)
    own = tuple(f"{name.upper()}_" for name in differences.packages)
    has_native_code = any(each.startswith("read:") and each.endswith(_NATIVE) for each in used)
    for name in steady:
        if has_native_code or _UNOBSERVED.fullmatch(name) or name.startswith(own):
            yield START_UP, f"it may read the variable {name} in native code, and that differs"
            return
    # Code that copies them all does not depend on a terminal's or a job's id; code that asks does.
    copying = recording.using([_ALL_NAMES]).keys()
    for name in set(differences.variables).difference(steady):
        for segment in recording.using([f"env:{name}"]).keys() - copying:
            if segment != START_UP or not is_volatile(name):
                yield segment, f"it reads the variable {name}, which differs"
    for segment, each in recording.using(f"env:{name}" for name in steady).items():
        yield segment, f"it reads the variable {each.removeprefix('env:')}, which differs"
    for glob in used - {_ALL_NAMES, _ANY_VARIABLE}:
        if glob.startswith("env:") and "*" in glob:
            names = [
                n for n in differences.variables if fnmatchcase(f"ENV:{n.upper()}", glob.upper())
            ]
            for segment in recording.using([glob]) if names else ():
                yield segment, f"it reads the variable {min(names)}, which differs"
    for form, names in ((_ALL_NAMES, _steady(differences.names)), (_ANY_VARIABLE, steady)):
        for segment in recording.using([form]) if names else ():
            yield segment, f"it may read any variable, and {names[0]} differs"


def _steady(names: Iterable[str]) -> list[str]:
    return sorted(n for n in names if not (is_volatile(n) or _OF_A_CI_JOB.fullmatch(n)))
