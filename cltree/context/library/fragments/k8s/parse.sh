#!/bin/sh
# Parses a Kubernetes manifest after an edit. It contacts no cluster and fetches no schema.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0
only_new=yes

# Runs in the edited file's folder. $1 holds the text to check, and $2 is the file's whole path.
check() {
  case $2 in *.yaml | *.yml) ;; *) return 0 ;; esac
  command -v kubectl >/dev/null || return 0
  grep -q 'apiVersion:' "$1" && grep -q '^metadata:' "$1" || return 0
  # Templates are not YAML yet, and Kustomize refuses objects that the server names.
  grep -Eq '[{][{]|generateName:|kustomize\.config\.k8s\.io' "$1" && return 0
  kubectl kustomize --help >/dev/null 2>&1 || return 0
  # Built alone, as the project's own kustomization may name remote bases.
  work=$(mktemp -d "$_scratch/XXXXXX") && cp "$1" "$work/manifest.yaml" && cd "$work" || return 0
  echo 'resources: [manifest.yaml]' >kustomization.yaml
  whole=$(build) && return 0
  # Kustomize stops at the first fault, so an old one would hide those in later documents.
  awk '/^---/ { close(part); count++ } { part = sprintf("part%06d", count); print >part }' "$1"
  for part in part*; do
    cp "$part" manifest.yaml
    ! grep -q '^[^#-]' "$part" || build
  done | grep . || printf '%s\n' "$whole"
  return 1
}

build() {
  output=$(KUBECONFIG=/dev/null kubectl kustomize "$work" 2>&1 >/dev/null) && return 0
  printf '%s\n' "$output" | sed "s/.*from 'manifest.yaml': //; s/': must build at.*//; s/': got file.*//"
  return 1
}

{{ run_check }}
