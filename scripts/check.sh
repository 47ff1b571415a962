#!/usr/bin/env bash
# Set up .venv if need be, then lint, type-check and test. Arguments go on to pytest.
set -euo pipefail

cd "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

python=$(find_python)
environment=$("$python" -IB scripts/install.py development)
PATH=$environment/bin:$PATH

set -x
# Without micromamba the tests of other Pythons are skipped, which only CI counts as a failure.
if command -v micromamba >/dev/null; then
    python -m tests.runners.environments
fi
ruff check
ruff format --check
mypy
lint-imports
pytest -n 2 "$@"
