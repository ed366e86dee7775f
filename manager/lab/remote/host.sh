#!/bin/sh
# What the manager runs on a host to start an agent there. It sends this text to a plain `sh`, and then
# calls one function at a time, so the user's login shell never has to quote anything.

say() {
  printf 'discobench: %s\n' "$*"
}

# Makes the session's folder, somewhere that allows programs, and says what the host is.
begin() {
  umask 077
  folder=
  trap 'rm -rf "$folder"' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  for parent in "${TMPDIR:-/tmp}" /var/tmp "$HOME"; do
    folder=$(mktemp -d "$parent/discobench-XXXXXX") || continue
    echo 'exit 0' >"$folder/test" && chmod u+x "$folder/test" && "$folder/test" && break
    rm -rf "$folder"
    folder=
  done
  [ -n "$folder" ] || exit 1
  say folder "$folder"
  say machine "$(uname -sm)"
  # shellcheck disable=SC2086 # The client's address and port, then the server's
  set -- $SSH_CONNECTION
  say address "${3:-}"
}

# locate NAME-OR-PATH
locate() {
  case $1 in
    \~/*) set -- "$HOME/${1#??}" ;;
  esac
  found=$(command -v "$1") && [ -f "$found" ] && [ -x "$found" ] && say found "$found"
}

# receive PATH BYTES: the bytes follow once it has said `go`.
receive() {
  say go
  head -c "$2" >"$1" && [ "$(wc -c <"$1")" -eq "$2" ] && chmod u+x "$1" || exit 1
}

# inspect AGENT: its version, and what it and the test applications beside it lack.
inspect() {
  for program in "$1" "${1%/*}"/discobench-testapp-*; do
    LC_ALL=C ldd "$program" 2>&1 | sed -n -e 's/^[[:space:]]*\([^ ]*\) => not found.*/\1/p' \
      -e "s/.*version .\([^ ]*\)' not found.*/\1/p" | sort -u | while read -r library; do
      say "lacks:${program##*/}" "$library"
    done
  done
  say version "$("$1" --version)"
}

# serve CREDENTIALS AGENT ARGUMENT...: until the agent ends, or standard input does. The shell watches
# for that because a frozen agent could not.
serve() {
  credentials=$1
  shift
  exec 3<&0
  printf '%s' "$credentials" | "$@" 3<&- &
  agent=$!
  {
    while read -r _; do :; done
    kill -KILL "$agent"
  } <&3 >/dev/null 2>&1 &
  watcher=$!
  wait "$agent"
  status=$?
  kill -KILL "$watcher" 2>/dev/null
  wait
  exit "$status"
}
