#!/bin/sh
# Runs a batch on docker-compose.yml, in an engine and a network namespace of its own. It needs Debian and root.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:/sbin"

sh scripts/prepare.sh python
sh scripts/need.sh dockerd:docker.io docker-compose:docker-compose ip:iproute2 iptables:iptables curl:curl

exec npx vitest run --project compose
