#!/usr/bin/env bash
# Install Mouse from this checkout into a private environment if need be, then watch a project.
set -euo pipefail

scripts=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")

die() {
    printf '%s: %s\n' "${0##*/}" "$1" >&2
    exit 2
}

usage="usage: ${0##*/} [DIR] [--matrix-dir FOLDER] [--full-interval SECONDS]"
directories=()
watch=(watch --matrix-dir=.matrix) # the last one given counts
while (($#)); do
    case $1 in
    -h | --help)
        echo "$usage"
        exit
        ;;
    --full-interval)
        (($# > 1)) || die "--full-interval needs a number of seconds"
        watch+=("$1" "$2")
        shift
        ;;
    --matrix-dir)
        (($# > 1)) || die "--matrix-dir needs a folder"
        watch+=("$1=$2")
        shift
        ;;
    --full-interval=* | --matrix-dir=*) watch+=("$1") ;;
    -*) die "unknown option $1; $usage" ;;
    *) directories+=("$1") ;;
    esac
    shift
done
((${#directories[@]} < 2)) || die "give one folder, in quotes if its name has spaces; $usage"
directory=${directories[0]-.}
[[ -d $directory ]] || die "$directory is not a folder; give the project's folder"

# A copy among an orchestrator's scripts has no checkout to install from.
if [[ ! -d $scripts/../mouse/probes ]]; then
    command -v mouse >/dev/null ||
        die "mouse is not on PATH; install it, or link to this script instead of copying it"
    exec mouse -C "$directory" "${watch[@]}"
fi

# shellcheck source=scripts/common.sh
source "$scripts/common.sh"
python=$(find_python)
environment=$("$python" -IB "$scripts/install.py" private)

# Settings that cannot be read count as naming one, which leaves Mouse to explain the error.
settings_name_an_interpreter() {
    ! "$environment/bin/python" -IB - "$directory" 2>/dev/null <<'PYTHON'
import pathlib, sys, tomllib

def read(name):
    path = pathlib.Path(sys.argv[1], name)
    return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}

in_pyproject = read("pyproject.toml").get("tool", {}).get("mouse", {})
sys.exit("python" in read("mouse.toml") or "python" in in_pyproject)
PYTHON
}

project_has_an_interpreter() {
    local sign
    for sign in "$directory"/{,*/}{.venv,venv,poetry.lock}; do
        [[ ! -e $sign ]] || return 0
    done
    [[ -n ${MOUSE_PYTHON-}${VIRTUAL_ENV-}${CONDA_PREFIX-}${UV_PROJECT_ENVIRONMENT-} ]] ||
        settings_name_an_interpreter ||
        (CDPATH='' cd -- "$directory" && python3 -B -c 'import pytest' 2>/dev/null)
}

if ! project_has_an_interpreter; then
    export MOUSE_PYTHON=$environment/bin/python
    echo "The project has no environment and python3 has no pytest," \
        "so tests will run with $MOUSE_PYTHON. Set MOUSE_PYTHON to use another." >&2
fi

exec "$environment/bin/mouse" -C "$directory" "${watch[@]}"
