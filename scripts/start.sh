#!/bin/sh
# `npm start` runs the demo, and `npm start -- ARGS` the command line.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)

sh "$root/scripts/prepare.sh"

if [ $# -gt 0 ]; then
  # npm has moved to the package's root, but paths are meant from where it was typed.
  cd "${INIT_CWD:-.}"
  exec node "$root/dist/cli/main.js" "$@"
fi

cd "$root"
echo "In this demo the model's answers are scripted. The queue, the containers and the checks are real." >&2
node dist/cli/main.js run examples/parse-duration.yaml --replay examples/parse-duration.replay.jsonl

cat >&2 <<END

To look through it in the dashboard:
  npm start -- serve
To have a real model solve it, which calls a paid API:
  ANTHROPIC_API_KEY=... npm start -- run examples/parse-duration.yaml
END
