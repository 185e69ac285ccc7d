#!/bin/sh
# Sets up the images of the languages in its first argument, and the tools that tests use. The other arguments go to Vitest.
set -eu
cd "$(dirname "$0")/.."

sh scripts/prepare.sh $1
shift
sh scripts/need.sh "${CHROMIUM:-chromium-headless-shell}:chromium-headless-shell" redis-server:redis-server curl:curl git:git openssl:openssl

exec npx vitest run "$@"
