#!/usr/bin/env bash
# Set up .venv if need be, then lint, type-check and test. Arguments go on to pytest.
# With --fast, only the tests that are quick and need nothing but Python are run.
set -euo pipefail

cd "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

python=$(find_python)
environment=$("$python" -IB scripts/install.py development)
PATH=$environment/bin:$PATH

if [[ " $* " != *" --fast "* ]]; then
    python -m tests.runners.environments
fi

set -x
ruff check
ruff format --check
mypy
lint-imports
# More workers than cores, since many tests wait for a timeout or for a quiet second.
pytest -n "$(($(getconf _NPROCESSORS_ONLN) + 1))" --dist loadgroup "$@"
