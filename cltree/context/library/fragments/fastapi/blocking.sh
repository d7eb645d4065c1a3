#!/bin/sh
# Finds HTTP calls, processes and sleeps that block an async function, after an edit.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0
only_new=yes

# Runs in the edited file's folder. $1 holds the text to check, and $2 is the file's whole path.
check() {
  case $2 in *.py) ;; *) return 0 ;; esac
  ruff=$(nearest .venv/bin/ruff)/.venv/bin/ruff || ruff=$(command -v ruff) || return 0
  faults=$("$ruff" check --quiet --no-fix --no-fix-only --no-cache --force-exclude \
    --output-format concise --select ASYNC21,ASYNC22,ASYNC25 --stdin-filename "$2" <"$1" 2>/dev/null)
  # Anything else is about ruff's own setup, not the edit.
  [ $? -eq 1 ] && [ -n "$faults" ] || return 0
  printf '%s\n' "$faults" | sed 's/^.*\.py:\([0-9]*:[0-9]*: \)/\1/'
  return 1
}

{{ run_check }}
