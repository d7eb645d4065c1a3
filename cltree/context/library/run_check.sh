# cltree's check runner. Every check ends with these lines, so that each stands alone.
# Its variables start with _, to leave the check's own alone.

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
    printf '%s' "$_event"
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
        if (whole(path) != wanted || patch[n] ~ /^\*\*\* Add/) continue
        if (patch[n] ~ /^\*\*\* Move/ || patch[n + 1] !~ /^\*\*\* /) hunks = n + 1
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

# Checks the text in the file $1 as that of $_file, and names it so in the report.
run_on() (
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  _folder=${_file%/*}
  until cd "$_folder/" 2>/dev/null; do _folder=${_folder%/*}; done
  _output=$(check "$1" "$_file" </dev/null 2>&1) && exit 0
  printf '%s\n' "$_output" | _copy=$1 _file=$_file LC_ALL=C awk '
    BEGIN { copy = ENVIRON["_copy"] }
    at = index($0, copy) { $0 = substr($0, 1, at - 1) ENVIRON["_file"] substr($0, at + length(copy)) }
    { print }'
  exit 1
)

# Sets $_copy to a place for another version of $_file, in the scratch folder $1.
place_copy() {
  _copy=$_scratch/$1/${_file#"$root"/}
  mkdir -p "${_copy%/*}" 2>/dev/null
}

# Takes from $_report the faults that the text in $_copy has too, and fails if none is left.
# Lines move, so a fault is known by its words, and by its line's text or the change that holds it.
keep_new_faults() {
  printf '%s\n' "$_report" >"$_scratch/new"
  diff "$_copy" "$_text" >"$_scratch/diff" 2>/dev/null
  # A tool that reports any one of several faults gets more tries to show an old one.
  _try=0
  while [ $((_try += 1)) -le "${tries:-1}" ]; do
    run_on "$_copy" >"$_scratch/old" && return 0
    _report=$(unpaired_faults)
    case $_report in *"may have hidden this.)") ;; *) break ;; esac
  done
  [ -n "$_report" ]
}

unpaired_faults() {
  _scratch=$_scratch _file=$_file old=$_copy new=$_text LC_ALL=C awk '
    function read(side,   line, n, at, words) {
      while ((getline line <ENVIRON[side]) > 0) {
        gsub(/[ \t\r]/, "", line)
        source[side, ++n] = line
      }
      while ((getline line <(ENVIRON["_scratch"] "/" side)) > 0) {
        if (line == doubt) continue
        words = line
        if (at = index(words, ENVIRON["_file"])) words = substr(words, at + length(ENVIRON["_file"]))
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
      doubt = "(It failed in another way before, which may have hidden this.)"
      while ((getline line <(ENVIRON["_scratch"] "/diff")) > 0) {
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
      if (!pairs) print doubt
    }'
}

print_report() {
  printf '%s\n%s\n' "The check of $1 failed:" "$_report" | head -n 60 |
    LC_ALL=C tr -d '\000-\010\013-\037'
}

check_edits() {
  read_event | while IFS= read -r _path; do
    [ -f "$_path" ] && _folder=$(CDPATH='' cd -P -- "${_path%/*}" && pwd) || continue
    _file=$_folder/${_path##*/}
    _text=$_file
    case $_file in "$root"/*) ;; *) continue ;; esac
    _report=$(run_on "$_text") && continue
    if [ -n "${only_new-}" ] && place_copy before; then
      read_event "$_path" >"$_scratch/told"
      if [ -s "$_scratch/told" ]; then
        LC_ALL=C sed 1d "$_scratch/told" >"$_copy"
      else
        git -C "$_folder" cat-file blob ":./${_file##*/}" >"$_copy" 2>/dev/null
      fi
      if [ -s "$_copy" ] || [ -n "${spans_files-}" ]; then keep_new_faults || continue; fi
    fi
    print_report "$_path"
  done
}

# Reads what is staged from git, so that neither the index nor a file is touched.
check_staged() {
  _top=$(git rev-parse --show-toplevel) && cd -P "$_top" || return
  _newline='
'
  _unstaged=$_newline$(git diff-files --name-only -z | one_a_line)$_newline
  git diff --cached --name-status -z -M --diff-filter=AMRT | one_a_line | while read -r _kind; do
    IFS= read -r _was
    case $_kind in R*) IFS= read -r _line ;; *) _line=$_was ;; esac
    _path=$_line
    case $_was$_path in *"$_stand_in"*)
      _was=$(printf '%s' "$_was" | LC_ALL=C tr '\001' '\n')
      _path=$(printf '%s' "$_path" | LC_ALL=C tr '\001' '\n') ;;
    esac
    _file=$PWD/$_path
    _text=$_file
    case $_file in "$root"/*) ;; *) continue ;; esac
    [ ! -L "$_file" ] && [ ! -d "$_file" ] || continue
    case $_unstaged in *"$_newline$_line$_newline"*)
      place_copy staged && git cat-file blob ":0:$_path" >"$_copy" || continue
      _text=$_copy ;;
    esac
    _report=$(run_on "$_text") && continue
    for _parent in ${only_new:+HEAD MERGE_HEAD}; do
      git rev-parse -q --verify "$_parent" >/dev/null && place_copy before || continue
      git cat-file blob "$_parent:$_was" >"$_copy" 2>/dev/null ||
        git cat-file blob "$_parent:$_path" >"$_copy" 2>/dev/null
      if [ -s "$_copy" ] || [ -n "${spans_files-}" ]; then keep_new_faults || continue 2; fi
    done
    print_report "$_path"
  done
}

one_a_line() { LC_ALL=C tr '\n\000' '\001\n'; }

as_json_string() {
  printf '%s\n' "The edit was applied." "$_failures" | LC_ALL=C tr '\t' ' ' |
    LC_ALL=C sed 's/[\\"]/\\&/g' | LC_ALL=C awk '{ printf "%s\\n", $0 }'
}

_scratch=$(mktemp -d) || exit 0
trap 'rm -rf "$_scratch"' EXIT
trap 'exit 1' HUP INT TERM
_stand_in=$(printf '\001')
if [ "${1-}" = --staged ]; then
  _event=
  _failures=$(check_staged)
else
  _event=$(LC_ALL=C sed "s/\\\\\\\\/$_stand_in/g; s/\\\\\"/$(printf '\002')/g")
  _failures=$(check_edits)
fi
[ -n "$_failures" ] || exit 0
# On status 2 Cursor tells the agent nothing, and Codex tells it that the patch failed.
case $_event in
  *'"cursor_version":'*) printf '{"additional_context": "%s"}\n' "$(as_json_string)" ;;
  *'"apply_patch"'*)
    printf '{"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "%s"}}\n' \
      "$(as_json_string)" ;;
  *)
    printf '%s\n' "$_failures" >&2
    exit 2 ;;
esac
