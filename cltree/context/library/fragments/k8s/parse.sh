#!/bin/sh
# Parses a Kubernetes manifest after an edit. It contacts no cluster and fetches no schema.
root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd) || exit 0

# Runs in the edited file's folder. $1 is its whole path, so it never reads as an option.
check() {
  case $1 in *.yaml | *.yml) ;; *) return 0 ;; esac
  command -v kubectl >/dev/null || return 0
  grep -q 'apiVersion:' "$1" && grep -q '^metadata:' "$1" || return 0
  # Templates are not YAML yet, and Kustomize refuses objects that the server names.
  grep -Eq '[{][{]|generateName:|kustomize\.config\.k8s\.io' "$1" && return 0
  kubectl kustomize --help >/dev/null 2>&1 || return 0
  # Built alone, as the project's own kustomization may name remote bases.
  scratch=$(mktemp -d) || return 0
  trap 'rm -rf "$scratch"' EXIT
  cp "$1" "$scratch/manifest.yaml" || return 0
  echo 'resources: [manifest.yaml]' >"$scratch/kustomization.yaml"
  KUBECONFIG=/dev/null kubectl kustomize "$scratch" >/dev/null
}

{{ run_check }}
