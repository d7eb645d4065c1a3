#!/bin/sh
# Validates a Prisma schema after an edit, with the project's own Prisma and no database.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0

# Runs in the edited file's folder. $1 is its whole path, so it never reads as an option.
check() {
  case $1 in *.prisma) ;; *) return 0 ;; esac
  # Not npx, which would download it.
  installed=$(nearest node_modules/.bin/prisma) || return 0
  # A schema in several files is the whole folder that holds the datasource.
  until grep -qs '^ *datasource ' ./*.prisma; do
    [ "$PWD" != "$root" ] && cd .. || return 0
  done
  schema=$1
  if ! grep -q '^ *datasource ' "$1" || find . -name node_modules -prune -o -name '*.prisma' \
    -exec grep -L '^ *datasource ' {} + | grep -q .; then
    schema=$PWD
  fi
  cd "$(nearest package.json || pwd)" || return 0
  # Validation needs no engine, but Prisma fetches those that it is not given a path to.
  unused=$(command -v sh)
  output=$(CHECKPOINT_DISABLE=1 NO_COLOR=1 PRISMA_SCHEMA_ENGINE_BINARY=$unused \
    PRISMA_QUERY_ENGINE_LIBRARY=$unused PRISMA_QUERY_ENGINE_BINARY=$unused \
    "$installed/node_modules/.bin/prisma" validate --schema "$schema" 2>&1) && return 0
  case $output in *[Ee]"nvironment variable"*) return 0 ;; esac
  printf '%s\n' "$output"
  return 1
}

{{ run_check }}
