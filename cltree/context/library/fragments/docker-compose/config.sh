#!/bin/sh
# Validates a Compose file after an edit. It needs no daemon and pulls nothing.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0
only_new=yes
tries=30

# Runs in the edited file's folder. $1 holds the text to check, and $2 is the file's whole path.
check() {
  name=${2##*/}
  case ${name#docker-} in
    compose.yaml | compose.yml | compose.*.yaml | compose.*.yml) ;;
    *) return 0 ;;
  esac
  # An override is valid only on top of its base.
  base=
  case ${name#docker-} in compose.*.*)
    for other in docker-compose.yaml docker-compose.yml compose.yml compose.yaml; do
      [ -f "$other" ] && base=$PWD/$other
    done ;;
  esac
  # Compose fetches what is included or extended from a repository or registry.
  grep -Eq '^include:|file: *.?(oci:|https?:|git[@:]|ssh:)' ${base:+"$base"} "$1" && return 0
  if docker compose version >/dev/null 2>&1; then
    compose='docker compose'
  elif docker-compose version >/dev/null 2>&1; then
    compose=docker-compose
  else
    return 0
  fi
  text=$1 values= number=61000 faults= defined=
  work=$(mktemp -d "$_scratch/XXXXXX") || return 0
  # What this machine lacks is no fault of the edit, and must not hide one: stand in for it.
  until validate; do
    unset_names=$(printf '%s\n' "$output" | sed -n \
      -e 's/.*The [\\"]*\([A-Za-z_][A-Za-z0-9_]*\)[\\"]* variable is not set.*/\1/p' \
      -e 's/.*required variable \([A-Za-z_][A-Za-z0-9_]*\) is missing.*/\1/p')
    tried=$values$text
    for name in $unset_names; do
      case $values in *" $name="*) continue ;; esac
      number=$((number + 1)) && values="$values $name=$number"
    done
    case $output in *"env file"*"not found"*) without_env_files "$1" ;; esac
    [ "$tried" = "$values$text" ] || continue
    # Compose quotes a value of the wrong kind: try a path, a duration, then a boolean.
    for pair in $values; do
      value=${pair#*=}
      case $output in *"$value"*) ;; *) continue ;; esac
      case $value in true) continue ;; *s) next=true ;; /*) next=${value#/}s ;; *) next=/$value ;; esac
      values="${values%%" $pair"*} ${pair%=*}=$next${values#*" $pair"}"
    done
    [ "$tried" = "$values$text" ] || continue
    case $values$output in *"env file"*"not found"* | *=true*[\ \"\']true*) break ;; esac
    fault=$(printf '%s\n' "$output" | grep -v ' level=warning ' |
      sed 's|^validating /.*\.ya*ml: ||; s|^failed to parse /.*\.ya*ml: ||')
    case $faults in *"$fault"*) break ;; esac
    faults=$(printf '%s\n' ${faults:+"$faults"} "$fault")
    define_missing || break
  done
  [ -z "$faults" ] || { printf '%s\n' "$faults" && return 1; }
}

validate() {
  output=$(${values:+env} $values $compose --project-directory "$PWD" ${base:+-f} ${base:+"$base"} \
    -f "$text" ${defined:+-f} ${defined:+"$work/defined.yaml"} config --quiet 2>&1)
}

# Compose stops at one undefined name. Defining it brings the next to light.
define_missing() {
  part=$(printf '%s\n' "$fault" | sed -nE \
    -e 's/.* undefined service "?([A-Za-z0-9_.-]+).*/services: {"\1": {image: a}}/p' \
    -e 's/.* undefined (volume|network|secret|config) "?([A-Za-z0-9_.-]+).*/\1s: {"\2": {external: true}}/p')
  [ -n "$part" ] && printf -- '---\n%s\n' "$part" >>"$work/defined.yaml" && defined=yes
}

# Compose passes over keys that start with x-.
without_env_files() {
  [ "$text" = "$1" ] || return 0
  rename='s/\([ {,]\)env_file:/\1x-env_file:/'
  text=$work/compose.yaml && sed "$rename" "$1" >"$text"
  [ -z "$base" ] || { sed "$rename" "$base" >"$work/base.yaml" && base=$work/base.yaml; }
}

{{ run_check }}
