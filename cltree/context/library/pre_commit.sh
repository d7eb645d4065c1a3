#!/bin/sh
# Runs this folder's checks on what is staged. It changes no file, and needs no cltree.
# To use it, call it from git's pre-commit hook, or run: cltree context pre-commit
status=0
for check in "$(dirname -- "$0")"/*.sh; do
  grep -qs "^# cltree's check runner" "$check" || continue
  # A check that is written for bash says so in its first line.
  if [ -x "$check" ]; then "$check" --staged; else sh "$check" --staged; fi </dev/null || status=1
done
[ "$status" = 0 ] || echo "Fix that and stage it, or skip the checks with: git commit --no-verify" >&2
exit "$status"
