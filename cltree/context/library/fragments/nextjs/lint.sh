#!/bin/sh
# Lints a file of a Next.js package after an edit, with the project's own ESLint.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0
only_new=yes

# Runs in the edited file's folder. $1 holds the text to check, and $2 is the file's whole path.
check() {
  case $2 in *.js | *.jsx | *.ts | *.tsx) ;; *) return 0 ;; esac
  package=$(nearest package.json) || return 0
  grep -q '"next" *:' "$package/package.json" || return 0
  # Not npx, which would download it.
  installed=$(nearest node_modules/.bin/eslint) || return 0
  cd "$package" || return 0
  output=$("$installed/node_modules/.bin/eslint" --quiet --no-color --stdin --stdin-filename "$2" \
    <"$1" 2>&1)
  # Anything else is about ESLint's own setup, not the edit.
  [ $? -eq 1 ] || return 0
  case $output in *MODULE_NOT_FOUND*) return 0 ;; esac
  printf '%s\n' "$output" | grep -E '^ +[0-9]+:[0-9]+ ' || printf '%s\n' "$output"
  return 1
}

{{ run_check }}
