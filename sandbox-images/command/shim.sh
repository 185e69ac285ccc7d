# Stands first on PATH under the name of a program, and starts the real one.
# A command such as `PYTHONPATH=src pytest` or `NODE_OPTIONS=... jest` would otherwise run without our hooks.
# Go and Cargo can load no hook, so what their tests print is copied to a report, wherever the command sends it.
program=${0##*/}

# A version manager's own shim looks along PATH too, and would find this one again for ever.
rest=":$PATH:"
while :; do
  case "$rest" in
    *":$TILLGREEN_REPORTS/shims:"*) rest="${rest%%":$TILLGREEN_REPORTS/shims:"*}:${rest#*":$TILLGREEN_REPORTS/shims:"}" ;;
    *) break ;;
  esac
done
rest=${rest#:}
PATH=${rest%:}

# Whether these arguments of go or cargo run tests, rather than only build them or do something else.
runs_tests() {
  while [ $# -gt 0 ]; do
    case "$1" in
      -C | -Z | --config | --color) shift ;;
      -* | +*) ;;
      *) break ;;
    esac
    [ $# -eq 0 ] || shift
  done

  case "$program ${1:-}" in
    "go test" | "cargo test" | "cargo t") ;;
    *) return 1 ;;
  esac

  for word; do
    case "$word" in
      -- | -args) break ;;
      -c | --no-run) return 1 ;;
    esac
  done
}

run_with_copy() {
  work=$(mktemp -d "$TILLGREEN_REPORTS/$program.XXXXXX")
  echo "tillgreen: $program" >"$work/output.xml"
  mkfifo "$work/pipe"

  tee -a "$work/output.xml" <"$work/pipe" &
  copier=$!
  TILLGREEN_IN_RUNNER=1 "$program" "$@" >"$work/pipe"
  status=$?

  # A server that a test left running holds the pipe open, and the runner would not have waited for it.
  (sleep 3 && kill "$copier") >/dev/null 2>&1 &
  timer=$!
  wait "$copier" 2>/dev/null
  kill "$timer" 2>/dev/null

  exit "$status"
}

if [ -n "${TILLGREEN_IN_RUNNER:-}" ]; then exec "$program" "$@"; fi

. "$TILLGREEN_HOOKS/load-hooks.sh"

runs_tests "$@" || exec "$program" "$@"

# Go names the tests that pass only when it is verbose.
if [ "$program" = go ]; then
  export GOFLAGS="${GOFLAGS:-} -v"

  for word; do
    shift
    case "$word" in
      -v=* | --v=* | -test.v=* | --test.v=*) ;;
      *) set -- "$@" "$word" ;;
    esac
  done
fi

# So does Cargo, when it is not quiet.
if [ "$program" = cargo ]; then
  for word; do
    shift
    case "$word" in
      -q | --quiet) ;;
      *) set -- "$@" "$word" ;;
    esac
  done
fi

# Go would answer a repeat from its cache.
if [ "$program" = go ] && [ -n "${TILLGREEN_ONLY+set}" ]; then
  names=$(printf '%s\n' "$TILLGREEN_ONLY" | sed -n 's/^\([A-Za-z0-9_]\{1,\}\).*/\1/p' | tr '\n' '|')
  GOFLAGS="$GOFLAGS -count=1${names:+ -run=^(${names%|})\$}"
fi

if [ "$program" = cargo ] && [ -n "${TILLGREEN_ONLY:-}" ]; then
  case " $* " in *" -- "*) ;; *) set -- "$@" -- ;; esac

  set -f
  for word in $(printf '%s\n' "$TILLGREEN_ONLY" | cut -d' ' -f1); do set -- "$@" "$word"; done
fi

run_with_copy "$@"
