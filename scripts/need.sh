#!/bin/sh
# Installs the Debian packages that tests need. Each argument is PROGRAM:PACKAGE, and only a missing program is installed.
set -eu
exec >&2 </dev/null
PATH="$PATH:/usr/sbin:/sbin"

missing=
for need in "$@"; do
  command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" != 0 ] || ! grep -qsx ID=debian /etc/os-release; then
  echo "Some tests need these Debian packages, or their like:$missing. They are installed only for root on Debian."
  exit 0
fi

echo "Installing$missing with apt-get."
apt-get update -qq
# shellcheck disable=SC2086
DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing >/dev/null
