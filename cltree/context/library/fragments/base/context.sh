#!/bin/sh
# Prints the project's context, which cltree wrote ahead of time, as a conversation starts.
case $0 in
*-cursor.sh) ;;
# Cursor runs Claude Code's hooks too, and has a copy of this one of its own.
*) [ -t 0 ] || ! grep -q '"cursor_version"' || exit 0 ;;
esac
cd "$(dirname "$0")/../.." || exit 0
[ -f .cltree/session-context.md ] || [ -f .cltree/local/session-context.md ] || exit 0

header=$(sed 1q .cltree/handoff/active.md 2>/dev/null)
commit=$(echo "$header" | sed -n 's/.* commit=\([0-9a-f]\{7,\}\) .*/\1/p')
if [ -n "$commit" ] && git rev-parse -q --verify HEAD >/dev/null 2>&1; then
    stale=
    git diff-tree -r --quiet "$commit" HEAD -- . ':!.cltree' 2>/dev/null || stale=yes
    case $header in
    *" branch=$(git symbolic-ref -q --short HEAD) "* | *%*) ;; # An encoded name is not compared.
    *) stale=yes ;;
    esac
    [ -z "$stale" ] || echo "The handoff below is stale: the branch has moved since it was written."
fi
# The local text adds what git ignores. A pull may have brought newer text since it was written.
if [ -f .cltree/local/session-context.md ]; then
    if [ ! -f .cltree/session-context.md ] || cmp -s .cltree/session-context.md .cltree/local/base.md; then
        exec cat .cltree/local/session-context.md
    fi
    echo "Read .cltree/local/session-context.md too: it has this machine's own notes."
fi
cat .cltree/session-context.md
