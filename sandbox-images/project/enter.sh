#!/bin/sh
# Completes the copy of a repository in a container, and runs a command in one of its folders. To repeat the command,
# this script is started again from where it has moved to.
set -e
command=$1 folder=$2
kept=/opt/tillgreen-project
hooks="$TMPDIR/.tillgreen"
export HOME="$TMPDIR/home"

make_link() {
  mkdir -p "${2%/*}"
  [ -e "$2" ] || [ -L "$2" ] || ln -s -- "$1" "$2"
}

# Tools write their caches into node_modules and HOME, so only what is in those is linked.
link_each() {
  mkdir -p "$2"
  find "$1" -mindepth 1 -maxdepth 1 -exec sh -c 'ln -s "$@" "$0" 2>/dev/null || true' "$2" {} +
}

copy_each() {
  mkdir -p "$2"
  cp -RPn "$1/." "$2" 2>/dev/null || true
}

# Maven and Gradle write locks and indexes all over their caches, so only the archives in those are linked.
mirror() {
  [ -d "/root/$1" ] || return 0

  tar -C /root -c --exclude='*.jar' --exclude='*.zip' "$1" | tar -C "$HOME" -x
  cp -Rsn "/root/$1" "$HOME" 2>/dev/null || true
}

complete_tree() {
  # A linter or a test that looks at every file must find only the project's.
  mv .tillgreen "$hooks"
  mkdir "$HOME"

  # What was sent is already there, and wins. Times are kept, so that a build finds its work done.
  if [ -d /opt/tillgreen-tree ]; then cp -RPnp /opt/tillgreen-tree/files/. . 2>/dev/null || true; fi
  . "$hooks/finish.sh"

  if [ -f "$kept/paths" ] || [ -d /opt/tillgreen-tree ]; then
    mirror .m2
    mirror .gradle
    link_each /root "$HOME"
  fi

  [ -f "$kept/paths" ] || return 0

  # Some tools write into their own package, so packages are copied wherever they leave half of the room free.
  place_packages=link_each
  if [ $((2 * $(cat "$kept/kibibytes"))) -le "$(df -Pk . | { read -r _; read -r _ _ _ free _; echo "$free"; })" ]; then
    place_packages=copy_each
  fi

  while IFS= read -r path; do
    case "$path" in
      */node_modules) $place_packages "$kept/work/$path" "$path" ;;
      *) make_link "$kept/work/$path" "$path" ;;
    esac
  done <"$kept/paths"
}

[ -d "$hooks" ] || complete_tree

export PATH="$PWD/$folder/node_modules/.bin:$PWD/node_modules/.bin:$kept/bin:$PATH" UV_NO_SYNC=1 UV_OFFLINE=1
export npm_config_manage_package_manager_versions=false YARN_NODE_LINKER=node-modules YARN_IGNORE_PATH=1
export MAVEN_OPTS="-Duser.home=$HOME ${MAVEN_OPTS:-}" MAVEN_ARGS="--offline --batch-mode ${MAVEN_ARGS:-}"
export GRADLE_USER_HOME="$HOME/.gradle" MAVEN_USER_HOME="$HOME/.m2"
cd "./$folder"

# A benchmark's command is run as its own harness would, without our hooks.
if [ -f "$hooks/run.sh" ]; then exec sh "$hooks/run.sh" "$command"; fi
exec sh -c "$command" 2>&1
