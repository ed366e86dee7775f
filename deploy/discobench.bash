# shellcheck shell=bash
# Completion for bash. It asks the program, so that it knows the commands, flags and keys of any release.

_discobench() {
  local program=$1 word=$2 previous=$3 choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n '/^Subcommands/I,$s/^  \([a-z][a-z-]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ \{2,10\}\(-h, *\)\?\(--[a-z-]*\).*/\2/p')
  elif [[ $previous =~ ^--(set|where|by|pivot)$ ]]; then
    choices=$("$program" schema keys | sed -n 's/^| \[.\([a-z_]*\).*/\1/p')
    [[ $previous == --pivot ]] || compopt -o nospace 2>/dev/null
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n "s/^ *$previous \([a-z-]*|[a-z|-]*\).*/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _discobench discobench
