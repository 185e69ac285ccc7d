#!/bin/sh
# Runs a task's command so that the runners we know report each test. This folder is copied beside the test files.
# What the image has already set is kept.
TILLGREEN_HOOKS=$(cd "$(dirname "$0")" && pwd)
TILLGREEN_REPORTS="$TMPDIR/.tillgreen-reports"
export TILLGREEN_HOOKS TILLGREEN_REPORTS

# tillgreen may itself have been started by a test.
unset TILLGREEN_IN_RUNNER

# Only a program that exists gets a shim, so that a script which looks for one is told the truth.
shims="$TILLGREEN_REPORTS/shims"
rm -rf "$TILLGREEN_REPORTS"
mkdir -p "$shims"
for name in node python python3 python3.11 python3.12 python3.13 python3.14 pytest py.test coverage uv poetry go cargo; do
  command -v "$name" >/dev/null || continue
  printf '#!/bin/sh\nexport TILLGREEN_HOOKS="%s" TILLGREEN_REPORTS="%s"\n. "$TILLGREEN_HOOKS/shim.sh"\n' \
    "$TILLGREEN_HOOKS" "$TILLGREEN_REPORTS" >"$shims/$name"
done
chmod -R u+x "$shims"
export PATH="$shims:$PATH"

. "$TILLGREEN_HOOKS/load-hooks.sh"

# Our plug-in takes --junitxml away again. It is for a pytest that starts without the plug-in.
export PYTEST_ADDOPTS="--junitxml='$TILLGREEN_REPORTS/pytest.xml' --tb=short -p no:cacheprovider ${PYTEST_ADDOPTS:-}"
if [ -n "${TILLGREEN_HANG_SECONDS:-}" ]; then PYTEST_ADDOPTS="-o faulthandler_timeout=$TILLGREEN_HANG_SECONDS $PYTEST_ADDOPTS"; fi
export PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
export GOFLAGS="-v ${GOFLAGS:-}"
export npm_config_offline=true npm_config_update_notifier=false
export CI=true NO_COLOR=1

# TILLGREEN_ONLY names the tests that are being repeated, one to a line. A runner that knows no better runs them all.
if [ -n "${TILLGREEN_ONLY:-}" ]; then
  classes=$(printf '%s\n' "$TILLGREEN_ONLY" | sed -n 's/^\([A-Za-z0-9_.]*\)\.[A-Za-z_].*/\1/p' | sort -u | tr '\n' ,)
  export MAVEN_ARGS="${MAVEN_ARGS:-} -Dtest=${classes%,} -Dsurefire.failIfNoSpecifiedTests=false"
fi

# Vite compiles its configuration into the nearest node_modules, and the one with a task's packages is read-only.
if [ -d /node_modules/vite ]; then mkdir -p node_modules; fi

exec sh -c "$1"
