#!/bin/sh
# Installs, builds and sets up whatever is missing or out of date. It is a shell script
# because it has to run before there is a TypeScript compiler. Everything goes to stderr.
# Its arguments are the languages whose images to build.
set -eu
cd "$(dirname "$0")/.."
exec >&2 </dev/null

installed=node_modules/.installed-lock.json
if ! cmp -s package-lock.json "$installed"; then
  echo "Installing the npm packages."
  npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json "$installed"
fi

built=dist/.built
if [ ! -f "$built" ] || [ -n "$(find src workers scripts tsconfig.json "$installed" -newer "$built")" ]; then
  echo "Compiling."
  npm run --silent build
fi

node dist/cli/main.js setup --quiet "$@"
