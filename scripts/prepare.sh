#!/bin/sh
# Installs, builds and sets up whatever is missing or out of date. It is a shell script
# because it has to run before there is a TypeScript compiler. Everything goes to stderr.
# Its arguments are the languages whose images to build.
set -eu
cd "$(dirname "$0")/.."
exec >&2 </dev/null

sh scripts/install.sh

built=dist/.built
if [ ! -f "$built" ] || [ -n "$(find src workers scripts tsconfig.json node_modules/.installed-lock.json -newer "$built")" ]; then
  echo "Compiling."
  npm run --silent build
fi

node dist/cli/main.js setup --quiet "$@"
