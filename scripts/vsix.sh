#!/usr/bin/env bash
# Lint and type-check the VS Code extension, and build editors/vscode/dist/mouse.vsix.
set -euo pipefail
cd "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/../editors/vscode"

if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    npm ci --silent --ignore-scripts --no-audit --no-fund
fi
npm run --silent check
npm run --silent package
