#!/bin/sh
# `npm test`. Its arguments go to Vitest.
set -eu
cd "$(dirname "$0")/.."

sh scripts/prepare.sh python javascript
sh scripts/need.sh "${CHROMIUM:-chromium-headless-shell}:chromium-headless-shell" redis-server:redis-server curl:curl git:git openssl:openssl

exec npx vitest run --project unit --project product "$@"
