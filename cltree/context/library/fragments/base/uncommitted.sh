#!/bin/sh
# Tells the agent, as a session starts, that the project holds uncommitted work.
cd "$(dirname "$0")/../.." || exit 0
command -v git >/dev/null 2>&1 || exit 0

# Only a count: a file's name could read as an instruction.
count=$(git --no-optional-locks status --porcelain -- . 2>/dev/null | grep -c '')
[ "$count" -gt 0 ] || exit 0
echo "Paths with uncommitted changes: $count. Look at 'git status' before editing, and keep that work."
