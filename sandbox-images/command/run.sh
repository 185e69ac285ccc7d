#!/bin/sh
# Runs a task's command so that the runners we know report each test. This folder is copied beside the test files.
# What the image has already set is kept.
here=$(cd "$(dirname "$0")" && pwd)

export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$here"
export PYTEST_ADDOPTS="--junitxml='$TMPDIR/.tillgreen-pytest.xml' --tb=short -p no:cacheprovider ${PYTEST_ADDOPTS:-}"
if [ -n "${TILLGREEN_HANG_SECONDS:-}" ]; then PYTEST_ADDOPTS="-o faulthandler_timeout=$TILLGREEN_HANG_SECONDS $PYTEST_ADDOPTS"; fi
export PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
export NODE_OPTIONS="--require=\"$here/exit-guard.cjs\" ${NODE_OPTIONS:-}"
export GOFLAGS="-v ${GOFLAGS:-}"
export npm_config_offline=true npm_config_update_notifier=false
export CI=true NO_COLOR=1

exec sh -c "$1"
