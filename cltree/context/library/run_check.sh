# Every bundled check ends with the same lines, so that each stands alone.

# Prints the closest folder, from here up to the project, that holds the path $1.
nearest() (
  until [ -e "$1" ]; do
    [ "$PWD" != "$root" ] && [ "$PWD" != / ] && cd .. || exit 1
  done
  pwd
)

# Claude Code and Cursor send file_path; Codex sends a patch. With escaped quotes set aside,
# every second piece between quotes is a JSON string.
edited_paths() {
  LC_ALL=C sed "s/\\\\\\\\/$(printf '\001')/g; s/\\\\\"/$(printf '\002')/g" | LC_ALL=C awk '
    BEGIN { RS = "\""; cwd = "." }
    NR % 2 { key = /^[ \t\r\n]*:[ \t\r\n]*$/ ? previous : ""; next }
    { previous = $0 }
    key == "cwd" && $0 != "" { cwd = $0 }
    key == "file_path" { paths[++count] = $0 }
    key == "command" {
      total = split($0, lines, /(\\r)?\\n/)
      for (i = 1; i <= total; i++)
        if (sub(/^\*\*\* (Add File|Update File|Move to): /, "", lines[i])) paths[++count] = lines[i]
    }
    END {
      for (i = 1; i <= count; i++) {
        path = paths[i] ~ /^\// ? paths[i] : cwd "/" paths[i]
        gsub(/\\\//, "/", path)
        if (path !~ /\\/ && !seen[path]++) print path
      }
    }' | LC_ALL=C tr '\001\002' '\134"'
}

edited_paths | {
  status=0
  while IFS= read -r path; do
    [ -f "$path" ] || continue
    # bash 3.2, which is macOS's sh, needs the pattern's opening parenthesis inside a substitution.
    report=$(
      CDPATH='' cd -P -- "${path%/*}" || exit 0
      case $PWD/ in ("$root"/*) check "$PWD/${path##*/}" </dev/null 2>&1 ;; esac
    ) && continue
    printf '%s\n%s\n' "The check of $path failed:" "$report" | head -n 60 >&2
    status=2
  done
  exit "$status"
}
