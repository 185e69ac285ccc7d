#!/bin/sh
# Completes the copy of a working tree in a container of `fix`, and runs the test command in it.
set -e
kept=/opt/tillgreen-project

# A linter or a test that looks at every file must find only the project's.
hooks="$TMPDIR/.tillgreen"
mv .tillgreen "$hooks"
export HOME="$TMPDIR/home"
mkdir "$HOME"

make_link() {
  mkdir -p "${2%/*}"
  [ -e "$2" ] || [ -L "$2" ] || ln -s -- "$1" "$2"
}

# Tools write their caches into node_modules and HOME, so only what is in those is linked.
link_each() {
  mkdir -p "$2"
  find "$1" -mindepth 1 -maxdepth 1 -exec sh -c 'ln -s "$@" "$0" 2>/dev/null || true' "$2" {} +
}

. "$hooks/links.sh"

if [ -f "$kept/paths" ]; then
  link_each /root "$HOME"

  while IFS= read -r path; do
    case "$path" in
      */node_modules) link_each "$kept/work/$path" "$path" ;;
      *) make_link "$kept/work/$path" "$path" ;;
    esac
  done <"$kept/paths"
fi

export PATH="$PWD/node_modules/.bin:$PATH" UV_NO_SYNC=1 UV_OFFLINE=1
export npm_config_manage_package_manager_versions=false
exec sh "$hooks/run.sh" "$1"
