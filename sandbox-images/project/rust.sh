#!/bin/sh
# Fetches a crate's dependencies. If it or any of them needs a newer Rust than the image's, Debian's newest is installed.
set -e

# Prints the version that is needed, if that is newer than the one at hand.
lacking() {
  own=$(rustc --version | cut -d' ' -f2)
  crates=$(cargo metadata --format-version 1 --filter-platform "$(rustc -vV | sed -n 's/^host: //p')" 2>/dev/null) || true
  pinned=$(cat rust-toolchain rust-toolchain.toml 2>/dev/null | grep -v '^ *#' | grep -oE '1\.[0-9]+' || true)

  newest=$({
    echo "$own" "$pinned" | tr ' ' '\n'
    printf '%s' "$crates" | grep -oE '"rust_version":"[0-9.]+' | cut -d'"' -f4
  } | sort -V | tail -n 1)

  [ "$newest" = "$own" ] || echo "$newest"
}

upgrade() {
  . /etc/os-release
  [ "$(command -v cargo)" = /usr/bin/cargo ] && [ "$ID" = debian ] || return 0

  mirror=$(cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null | grep -oE 'https?://[^ ]+/debian/?( |$)' | head -n 1)
  echo "deb $mirror $VERSION_CODENAME-backports main" >/etc/apt/sources.list.d/backports.list
  apt-get update
  apt-get install --yes --no-install-recommends --target-release "$VERSION_CODENAME-backports" rustc cargo
  rm -rf /var/lib/apt/lists/*
}

# An older Cargo may not even read the manifests.
if ! cargo fetch || [ -n "$(lacking)" ]; then
  upgrade || true
  cargo fetch
fi

needed=$(lacking)
if [ -n "$needed" ]; then
  echo "This project needs Rust $needed, which cannot be had here. Name an image that has it, such as rust:$needed."
  exit 1
fi
