#!/bin/sh
# Runs `doctor` and the cases in an emulated machine with cgroup v2, on a rootful and a rootless engine. It needs Debian
# on x86-64, and root.
set -eu
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin:/sbin"

sh scripts/prepare.sh python
sh scripts/need.sh qemu-system-x86_64:qemu-system-x86 mmdebstrap:mmdebstrap mke2fs:e2fsprogs

exec npx vitest run --project vm "$@"
