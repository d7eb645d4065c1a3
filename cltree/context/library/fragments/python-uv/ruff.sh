#!/bin/sh
# Lints a Python file after an edit, by the project's ruff settings. It changes nothing.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0

# Runs in the edited file's folder. $1 is its whole path, so it never reads as an option.
check() {
  case $1 in *.py) ;; *) return 0 ;; esac
  ruff=$(nearest .venv/bin/ruff)/.venv/bin/ruff || ruff=$(command -v ruff) || return 0
  "$ruff" check --quiet --no-fix --no-fix-only --no-cache --force-exclude --output-format concise \
    "$1"
  # Any other status is about ruff's own setup, not the edit.
  [ $? -ne 1 ]
}

{{ run_check }}
