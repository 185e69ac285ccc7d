# Sets the environment variables that make Python and Node load our hooks, unless they already do.

case "${PYTHONPATH:-}" in
  "$TILLGREEN_HOOKS/python" | "$TILLGREEN_HOOKS/python:"*) ;;
  *) export PYTHONPATH="$TILLGREEN_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac

case "${NODE_OPTIONS:-}" in
  *"$TILLGREEN_HOOKS/node/preload.cjs"*) ;;
  *) export NODE_OPTIONS="--require=\"$TILLGREEN_HOOKS/node/preload.cjs\" ${NODE_OPTIONS:-}" ;;
esac
