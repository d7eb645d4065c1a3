#!/bin/sh
# Lints a file of a NestJS package after an edit, with the project's own ESLint.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0

# Runs in the edited file's folder. $1 is its whole path, so it never reads as an option.
check() {
  case $1 in *.ts) ;; *) return 0 ;; esac
  package=$(nearest package.json) || return 0
  grep -q '"@nestjs/core" *:' "$package/package.json" || return 0
  # Not npx, which would download it.
  installed=$(nearest node_modules/.bin/eslint) || return 0
  cd "$package" || return 0
  "$installed/node_modules/.bin/eslint" --quiet --no-color "$1"
  # Any other status is about ESLint's own setup, not the edit.
  [ $? -ne 1 ]
}

{{ run_check }}
