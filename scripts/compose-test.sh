#!/bin/sh
# Runs a batch on docker-compose.yml, in an engine and a network namespace of its own. It needs Debian and root.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:/sbin"

sh scripts/prepare.sh python

missing=
for need in dockerd:docker.io docker-compose:docker-compose ip:iproute2 iptables:iptables curl:curl; do
  command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
done

if [ -n "$missing" ]; then
  apt-get update -qq
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing
fi

exec npx vitest run --project compose
