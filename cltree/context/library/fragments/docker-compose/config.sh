#!/bin/sh
# Validates a Compose file after an edit. It needs no daemon and pulls nothing.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0

# Runs in the edited file's folder. $1 is its whole path, so it never reads as an option.
check() {
  name=${1##*/}
  case ${name#docker-} in
    compose.yaml | compose.yml | compose.*.yaml | compose.*.yml) ;;
    *) return 0 ;;
  esac
  # An override is valid only on top of its base.
  base=$1
  case ${name#docker-} in compose.*.*)
    for other in docker-compose.yaml docker-compose.yml compose.yml compose.yaml; do
      [ -f "$other" ] && base=$PWD/$other
    done ;;
  esac
  # Compose fetches what is included or extended from a repository or registry.
  grep -Eq '^include:|file: *.?(oci:|https?:|git[@:]|ssh:)' "$base" "$1" && return 0
  if [ "$base" = "$1" ]; then set -- -f "$1"; else set -- -f "$base" -f "$1"; fi
  if docker compose version >/dev/null 2>&1; then
    set -- docker compose "$@"
  elif docker-compose version >/dev/null 2>&1; then
    set -- docker-compose "$@"
  else
    return 0
  fi
  output=$("$@" config --quiet 2>&1) && return 0
  # Secrets that this machine lacks are no fault of the edit.
  case $output in *"required variable"* | *"env file"*"not found"*) return 0 ;; esac
  printf '%s\n' "$output"
  return 1
}

{{ run_check }}
