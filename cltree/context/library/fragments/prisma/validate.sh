#!/bin/sh
# Validates a Prisma schema after an edit, with the project's own Prisma and no database.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0
spans_files=yes
only_new=yes

# Runs in the edited file's folder. $1 holds the text to check, and $2 is the file's whole path.
check() {
  case $2 in *.prisma) ;; *) return 0 ;; esac
  # Not npx, which would download it.
  installed=$(nearest node_modules/.bin/prisma) || return 0
  # A schema in several files is the whole folder that holds the datasource.
  until grep -qs '^ *datasource ' ./*.prisma; do
    [ "$PWD" != "$root" ] && cd .. || return 0
  done
  schema=$1
  if ! grep -q '^ *datasource ' "$2" || find . -name node_modules -prune -o -name '*.prisma' \
    -exec grep -L '^ *datasource ' {} + | grep -q .; then
    schema=$PWD
    if [ "$1" != "$2" ]; then
      schema=$(mktemp -d "$_scratch/XXXXXX") || return 0
      find . -name node_modules -prune -o -name '*.prisma' -exec sh -c \
        'for each; do mkdir -p "$0/${each%/*}" && cp "$each" "$0/$each"; done' "$schema" {} +
      cp "$1" "$schema/${2#"$PWD"/}" || return 0
    fi
  fi
  cd "$(nearest package.json || pwd)" || return 0
  # A variable that this machine lacks is no fault of the edit, and must not hide one.
  values=
  until validate; do
    [ $? -eq 1 ] || return 0
    name=$(printf '%s\n' "$output" |
      sed -n 's/.*[Ee]nvironment variable[a-z ]*: \([A-Za-z_][A-Za-z0-9_]*\).*/\1/p' | head -n 1)
    case $output in *"nvironment variable not found"*) return 0 ;; esac
    case "$values =" in *" $name="*) ;; *) values="$values $name=file:unset" && continue ;; esac
    case $output in
      *MODULE_NOT_FOUND* | *"Failed to load config"*) return 0 ;;
      *"must start with the protocol"*) [ -z "$values" ] || return 0 ;;
    esac
    # One line a fault, with its file and line.
    printf '%s\n' "$output" | awk '
      /^error: / { message = substr($0, 8) }
      sub(/^ *--> +/, "") { sub(/.*\//, ""); print $0 ": " message }' | grep . ||
      printf '%s\n' "$output"
    return 1
  done
}

# Validation needs no engine, but Prisma fetches those that it is not given a path to.
validate() {
  unused=$(command -v sh)
  output=$(CHECKPOINT_DISABLE=1 NO_COLOR=1 PRISMA_SCHEMA_ENGINE_BINARY=$unused \
    PRISMA_QUERY_ENGINE_LIBRARY=$unused PRISMA_QUERY_ENGINE_BINARY=$unused \
    ${values:+env} $values "$installed/node_modules/.bin/prisma" validate --schema "$schema" 2>&1)
}

{{ run_check }}
