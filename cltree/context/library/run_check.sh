# cltree's check runner. Every check ends with these lines, so that each stands alone.

# Prints the closest folder, from here up to the project, that holds the path $1.
nearest() (
  until [ -e "$1" ]; do
    [ "$PWD" != "$root" ] && [ "$PWD" != / ] && cd .. || exit 1
  done
  pwd
)

# Prints the paths that the agent edited. Given one, it prints "=" and that file's text before the
# edit, or nothing if the event does not tell. Claude Code and Cursor send file_path; Codex sends a
# patch. With escaped quotes set aside, every second piece between quotes is a JSON string.
read_event() {
  {
    printf '%s' "$event"
    [ -z "${1-}" ] || { printf '"text":"' && LC_ALL=C tr '\134"' '\001\002' <"$1"; }
  } | wanted=$(printf '%s' "${1-}" | LC_ALL=C tr '\134"' '\001\002') LC_ALL=C awk '
    function decoded(text) {
      gsub(/\\n/, "\n", text); gsub(/\\r/, "\r", text); gsub(/\\t/, "\t", text)
      gsub(/\\\//, "/", text)
      return text
    }
    function whole(path) { return path ~ /^\// ? path : cwd "/" path }
    function bare(line) { gsub(/^[ \t]+|[ \t\r]+$/, "", line); return line }
    # Finds the lines that a hunk left, and puts back those that it found.
    function undo_hunk(   start, i) {
      if (!kept && !removed) return
      for (start = at; start + kept - 1 <= size; start++) {
        for (i = 1; i <= kept && bare(now[start + i - 1]) == bare(left[i]); i++) continue
        if (i > kept) break
      }
      if (!kept || start + kept - 1 > size) exit
      while (at < start) old[++length_old] = now[at++]
      for (i = 1; i <= removed; i++) old[++length_old] = found[i]
      at += kept; kept = removed = 0
    }
    function undo_patch(first,   i, mark, line) {
      size = split(value["text"], now, "\n"); at = 1
      if (now[size] == "") size--
      for (i = first; i <= total && patch[i] !~ /^\*\*\* /; i++) {
        mark = substr(patch[i], 1, 1); line = substr(patch[i], 2)
        if (mark == "@") {
          undo_hunk()
          line = bare(substr(line, 2))
          while (line != "" && at <= size && bare(now[at]) != line) old[++length_old] = now[at++]
          continue
        }
        if (mark != "-") left[++kept] = line
        if (mark != "+") found[++removed] = line
      }
      undo_hunk()
      print "="
      for (i = 1; i <= length_old; i++) print old[i]
      while (at <= size) print now[at++]
    }
    BEGIN { RS = "\""; wanted = ENVIRON["wanted"] }
    NR % 2 { key = /^[ \t\r\n]*:[ \t\r\n]*$/ ? previous : ""; next }
    { previous = $0; value[key] = $0 }
    END {
      cwd = value["cwd"] == "" ? "." : decoded(value["cwd"])
      if (value["file_path"] != "") paths[++count] = decoded(value["file_path"])
      total = split(decoded(value["command"]), patch, /\r?\n/)
      for (n = 1; n <= total; n++) {
        path = patch[n]
        if (!sub(/^\*\*\* (Add File|Update File|Move to): /, "", path)) continue
        paths[++count] = path
        if (whole(path) == wanted && patch[n] !~ /^\*\*\* Add/) hunks = n + 1
      }
      new = decoded(value["new_string"]); text = value["text"]
      if (wanted == "") {
        for (n = 1; n <= count; n++)
          if ((path = whole(paths[n])) !~ /[\\\n]/ && !seen[path]++) print path
      } else if (hunks) {
        undo_patch(hunks)
      } else if ("originalFile" in value) {
        printf "=\n%s", decoded(value["originalFile"])
      } else if (new != "" && (n = index(text, new)) && !index(substr(text, n + 1), new)) {
        printf "=\n%s%s", substr(text, 1, n - 1), decoded(value["old_string"])
        printf "%s", substr(text, n + length(new))
      }
    }' | LC_ALL=C tr '\001\002' '\134"'
}

# Checks the text in the file $1 as that of $file, and names it so in the report.
run_on() (
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  folder=${file%/*}
  until cd "$folder/" 2>/dev/null; do folder=${folder%/*}; done
  output=$(check "$1" "$file" </dev/null 2>&1) && exit 0
  printf '%s\n' "$output" | copy=$1 file=$file LC_ALL=C awk '
    BEGIN { copy = ENVIRON["copy"] }
    at = index($0, copy) { $0 = substr($0, 1, at - 1) ENVIRON["file"] substr($0, at + length(copy)) }
    { print }'
  exit 1
)

# Sets $copy to a place for another version of $file, in the scratch folder $1.
place_copy() {
  copy=$scratch/$1/${file#"$root"/}
  mkdir -p "${copy%/*}" 2>/dev/null
}

# Takes from $report the faults that the text in $copy has too, and fails if none is left.
# Lines move, so a fault is known by its words, and by its line's text or the change that holds it.
keep_new_faults() {
  printf '%s\n' "$report" >"$scratch/new"
  diff "$copy" "$text" >"$scratch/diff" 2>/dev/null
  # A tool that reports any one of several faults gets more tries to show an old one.
  try=0
  while [ $((try += 1)) -le "${tries:-1}" ]; do
    run_on "$copy" >"$scratch/old" && return 0
    report=$(unpaired_faults)
    case $report in *"may have hidden this.)") ;; *) break ;; esac
  done
  [ -n "$report" ]
}

unpaired_faults() {
  scratch=$scratch file=$file old=$copy new=$text LC_ALL=C awk '
    function read(side,   line, n, at, words) {
      while ((getline line <ENVIRON[side]) > 0) {
        gsub(/[ \t\r]/, "", line)
        source[side, ++n] = line
      }
      while ((getline line <(ENVIRON["scratch"] "/" side)) > 0) {
        words = line
        if (at = index(words, ENVIRON["file"])) words = substr(words, at + length(ENVIRON["file"]))
        n = match(words, /^[: ]*[0-9]+:/) ? substr(words, 1, RLENGTH) : ""
        gsub(/[: ]/, "", n)
        words = " " words
        gsub(/[^A-Za-z0-9_][0-9]+/, " ", words); gsub(/[ \t]+/, " ", words)
        faults[side, at = ++count[side]] = line
        keys[side, at, 1] = words SUBSEP source[side, n - 1] SUBSEP source[side, n]
        keys[side, at, 2] = words SUBSEP change[side, n] SUBSEP source[side, n]
        keys[side, at, 3] = words SUBSEP change[side, n]
        keys[side, at, 4] = words SUBSEP source[side, n]
      }
    }
    function mark(side, range,   ends, last, n) {
      last = split(range, ends, ",")
      for (n = ends[1] + 0; n <= ends[last] + 0; n++) change[side, n] = changes
    }
    BEGIN {
      while ((getline line <(ENVIRON["scratch"] "/diff")) > 0) {
        if (line !~ /^[0-9]/ || split(line, ranges, /[acd]/) != 2) continue
        changes++
        if (line !~ /a/) mark("old", ranges[1])
        if (line !~ /d/) mark("new", ranges[2])
      }
      read("old"); read("new")
      for (pass = 1; pass <= 4; pass++) {
        split("", open)
        for (i = 1; i <= count["old"]; i++)
          if (!paired["old", i]) { key = keys["old", i, pass]; waiting[key, ++open[key]] = i }
        for (i = 1; i <= count["new"]; i++)
          if (!paired["new", i] && open[key = keys["new", i, pass]] > 0) {
            paired["new", i] = paired["old", waiting[key, open[key]--]] = 1
            pairs++
          }
      }
      for (i = 1; i <= count["new"]; i++) if (!paired["new", i]) print faults["new", i]
      if (!pairs) print "(It failed in another way before, which may have hidden this.)"
    }'
}

print_report() {
  printf '%s\n%s\n' "The check of $1 failed:" "$report" | head -n 60 |
    LC_ALL=C tr -d '\000-\010\013-\037'
}

check_edits() {
  read_event | while IFS= read -r path; do
    [ -f "$path" ] && folder=$(CDPATH='' cd -P -- "${path%/*}" && pwd) || continue
    file=$folder/${path##*/}
    text=$file
    case $file in "$root"/*) ;; *) continue ;; esac
    report=$(run_on "$text") && continue
    if [ -n "${only_new-}" ] && place_copy before; then
      read_event "$path" >"$scratch/told"
      if [ -s "$scratch/told" ]; then
        LC_ALL=C sed 1d "$scratch/told" >"$copy"
      else
        git -C "$folder" cat-file blob ":./${file##*/}" >"$copy" 2>/dev/null
      fi
      if [ -s "$copy" ] || [ -n "${spans_files-}" ]; then keep_new_faults || continue; fi
    fi
    print_report "$path"
  done
}

# Reads what is staged from git, so that neither the index nor a file is touched.
check_staged() {
  top=$(git rev-parse --show-toplevel) && cd -P "$top" || return
  newline='
'
  unstaged=$newline$(git diff-files --name-only -z | one_a_line)$newline
  git diff --cached --name-status -z -M --diff-filter=AMRT | one_a_line | while read -r kind; do
    IFS= read -r was
    case $kind in R*) IFS= read -r line ;; *) line=$was ;; esac
    path=$line
    case $was$path in *"$stand_in"*)
      was=$(printf '%s' "$was" | LC_ALL=C tr '\001' '\n')
      path=$(printf '%s' "$path" | LC_ALL=C tr '\001' '\n') ;;
    esac
    file=$PWD/$path
    text=$file
    case $file in "$root"/*) ;; *) continue ;; esac
    [ ! -L "$file" ] && [ ! -d "$file" ] || continue
    case $unstaged in *"$newline$line$newline"*)
      place_copy staged && git cat-file blob ":0:$path" >"$copy" || continue
      text=$copy ;;
    esac
    report=$(run_on "$text") && continue
    for parent in ${only_new:+HEAD MERGE_HEAD}; do
      git rev-parse -q --verify "$parent" >/dev/null && place_copy before || continue
      git cat-file blob "$parent:$was" >"$copy" 2>/dev/null ||
        git cat-file blob "$parent:$path" >"$copy" 2>/dev/null
      if [ -s "$copy" ] || [ -n "${spans_files-}" ]; then keep_new_faults || continue 2; fi
    done
    print_report "$path"
  done
}

one_a_line() { LC_ALL=C tr '\n\000' '\001\n'; }

as_json_string() {
  printf '%s\n' "The edit was applied." "$failures" | LC_ALL=C tr '\t' ' ' |
    LC_ALL=C sed 's/[\\"]/\\&/g' | LC_ALL=C awk '{ printf "%s\\n", $0 }'
}

scratch=$(mktemp -d) || exit 0
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
stand_in=$(printf '\001')
if [ "${1-}" = --staged ]; then
  event=
  failures=$(check_staged)
else
  event=$(LC_ALL=C sed "s/\\\\\\\\/$stand_in/g; s/\\\\\"/$(printf '\002')/g")
  failures=$(check_edits)
fi
[ -n "$failures" ] || exit 0
# On status 2 Cursor tells the agent nothing, and Codex tells it that the patch failed.
case $event in
  *'"cursor_version":'*) printf '{"additional_context": "%s"}\n' "$(as_json_string)" ;;
  *'"apply_patch"'*)
    printf '{"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "%s"}}\n' \
      "$(as_json_string)" ;;
  *)
    printf '%s\n' "$failures" >&2
    exit 2 ;;
esac
