#!/bin/sh
# What the manager runs on a host to start an agent there. It sends this text to a plain `sh`, and then
# calls one function at a time, so the user's login shell never has to quote anything.

say() {
  printf 'discobench: %s\n' "$*"
}

allows_programs() {
  echo 'exit 0' >"$1/test" && chmod u+x "$1/test" && "$1/test" && rm "$1/test"
}

# Makes the session's folder, somewhere that allows programs, and says what the host is.
begin() {
  umask 077
  folder=
  partial=
  trap 'rm -rf "$folder" "$partial"' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  for parent in "${TMPDIR:-/tmp}" /var/tmp "$HOME"; do
    folder=$(mktemp -d "$parent/discobench-XXXXXX") || continue
    allows_programs "$folder" && break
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

is_whole() {
  (cd "$1" && sha256sum -c SHA256SUMS) >/dev/null
}

# kept HASH: finds that bundle among this user's. It removes one that is damaged, or unused for a month.
kept() {
  store=${XDG_CACHE_HOME:-$HOME/.cache}/discobench/bundles
  touch -c "$store/$1"
  find "$store" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} +
  [ ! -d "$store/$1/bundle" ] || is_whole "$store/$1/bundle" || rm -rf "${store:?}/$1"
  locate "$store/$1/bundle/bin/discobench-agent"
} 2>/dev/null

# unpack ARCHIVE HASH: after `kept`. A bundle gets its name in one step, and only once it is whole. Hosts
# may share their home, so another can be first. Without a home that can hold it, it lasts for this session.
unpack() {
  if ! { mkdir -p "$store" && partial=$(mktemp -d "$store/partial-XXXXXX") && allows_programs "$partial"; } 2>/dev/null; then
    rm -rf "$partial"
    store=$folder
    partial=$folder/partial
  fi
  if ! { mkdir -p "$partial/bundle" "$store/$2" && tar -xozf "$1" -C "$partial/bundle" --strip-components=1 &&
    is_whole "$partial/bundle"; }; then
    echo "error: the bundle is damaged, or cannot be unpacked in $store" >&2
    exit 1
  fi
  mv "$partial/bundle" "$store/$2/" 2>/dev/null
  rm -rf "$1" "$partial"
  locate "$store/$2/bundle/bin/discobench-agent"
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

# forward COMMAND...: on the manager's machine, for as long as the manager lives. It says where
# `kubectl port-forward` listens.
forward() {
  serve '' "$@" | while read -r first _ address _; do
    [ "$first" != Forwarding ] || say from "$address"
  done
  exit 1
}
