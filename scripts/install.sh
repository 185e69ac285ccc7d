#!/bin/sh
# Installs the npm packages, unless those of this lock file are there.
set -eu
cd "$(dirname "$0")/.."
exec >&2 </dev/null

installed=node_modules/.installed-lock.json
if ! cmp -s package-lock.json "$installed"; then
  echo "Installing the npm packages."
  npm ci --include=dev --ignore-scripts --no-audit --no-fund --no-dry-run --no-json --loglevel=error
  cp package-lock.json "$installed"
fi
