"""What the usual Unix programs write."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from cltree.claude.shell.options import Arguments
from cltree.claude.shell.words import UNKNOWN
from cltree.claude.shell.writes import Writes

SED_OPTIONS = "-e --expression -f --file -l -i?"
AWK_OPTIONS = "-F -v -f -i --include"
_SED_ADDRESS = r"(?:\d+(?:~\d+)?|\$|\+\d+|/(?:\\.|[^\\/])*+/I?)"
# One command that touches no other file: not w, W or e, nor s with those flags.
_SED_COMMAND = rf"""(?sx)[\s;]*+(?:{_SED_ADDRESS}(?:\s*,\s*{_SED_ADDRESS})?)?[\s!]*+
    (?:[sy]([^\\\n])(?:\\.|(?!\1)[^\\])*+\1(?:\\.|(?!\1)[^\\])*+\1[gpiImM\d]*+
    |[aicr\#](?:\\.|[^\\\n])*+|[:btT][ ]*\w*+|[qQ]\d*+|[{{}}=dDgGhHlnNpPxz])[\s;]*+"""


def _sed(words: list[str], writes: Writes) -> None:
    if "-i" in words[:-1] and words[(at := words.index("-i")) + 1] == "":
        words = words[: at + 1] + words[at + 2 :]  # BSD's way to ask for no backup.
    arguments = Arguments(words, SED_OPTIONS)
    scripts, files = arguments.values("-e --expression"), arguments.operands
    if not scripts and not arguments.has("-f --file"):
        scripts, files = files[:1], files[1:]
    script, at = "\n".join(scripts), 0
    while match := re.compile(_SED_COMMAND).match(script, at):
        at = match.end()
    if at < len(script) or UNKNOWN in script or arguments.has("-f --file"):
        writes.unknown()
    if arguments.has("-i --in-place"):
        _edit_in_place(files, arguments.last("-i --in-place"), writes)
        if arguments.has("--follow-symlinks"):
            writes.files(files)


def _edit_in_place(files: list[str], backup_suffix: str, writes: Writes) -> None:
    files = [file for file in files if not writes.is_folder(file)]
    writes.entries(files)
    if "*" in backup_suffix:
        writes.unknown(removes=False)
    elif backup_suffix:
        writes.entries(file + backup_suffix for file in files)


def _perl(words: list[str], writes: Writes) -> None:
    arguments = Arguments(words, "-e -E -I -i? -M? -m? -F? -C?", in_order=True)
    scripts = arguments.values("-e -E")
    if arguments.has("-i"):
        _edit_in_place(arguments.operands[0 if scripts else 1 :], arguments.last("-i"), writes)
    substitution = r"s([/|#,!])(?:\\.|(?!\1)[^\\])*+\1(?:\\.|(?!\1)[^\\])*+\1[gimsx]*;?\s*"
    script = "".join(scripts)
    if not re.fullmatch(f"(?:{substitution})++", script) or re.search(r"[@$?]\{|\0", script):
        writes.unknown()


def _awk(words: list[str], writes: Writes) -> None:
    arguments = Arguments(words, AWK_OPTIONS, in_order=True)
    program, *files = [UNKNOWN] * arguments.has("-f") + arguments.operands or [""]
    if "inplace" in arguments.values("-i --include"):
        writes.entries(file for file in files if not re.match(r"\w+=", file))
    after_print = program.partition("print")[2]
    is_plain = arguments.has_only("-F -v -i --include") and ">" not in after_print
    if not is_plain or re.search(r"system|\0|@|(?<!\|)\|(?!\|)", program):
        writes.unknown()


def _transfer(words: list[str], writes: Writes) -> None:
    """cp, mv, ln and install."""
    program = writes.command.words[0]
    arguments = Arguments(words, "-t --target-directory -S --suffix -m --mode -o -g")
    sources, folder = arguments.operands, arguments.last("-t --target-directory")
    if program == "install" and arguments.has("-d"):
        return _mkdir(sources, writes)
    if program == "ln" and len(sources) == 1:
        folder = folder or "."
    target = folder
    if sources and not folder:
        *sources, target = sources
        replaces_link = program == "ln" and os.path.islink(writes.command.path(target))
        is_exact = arguments.has("-T --no-target-directory" + " -n" * replaces_link)
        is_folder = writes.is_folder(target) or len(sources) > 1
        folder = target if is_folder and not is_exact else ""
    if arguments.has("-b --backup -S --suffix --parents"):
        writes.unknown(removes=False)
    for source in sources:
        path = os.path.join(folder, os.path.basename(source.rstrip("/"))) if folder else target
        if program == "cp":
            _copy(source, path, writes)
        else:
            writes.removed([source.rstrip("/")] * (program == "mv"))
            writes.entries([path])
        if writes.is_folder(source) and UNKNOWN not in (full := writes.command.path(path)):
            writes.new_folders.add(os.path.realpath(full))
    return None


def _copy(source: str, target: str, writes: Writes) -> None:
    """A copy into a folder that exists leaves the rest of that folder alone."""
    writes.budget.spend()
    folder = writes.command.path(source)
    if os.path.isdir(folder) and os.path.isdir(writes.command.path(target)):
        for name in sorted(os.listdir(folder)):
            _copy(os.path.join(source, name), os.path.join(target, name), writes)
    elif UNKNOWN in folder and writes.is_folder(target):
        writes.unknown(removes=False)
    else:
        writes.trees([target])


def _rm(words: list[str], writes: Writes) -> None:
    arguments = Arguments(words)
    takes_folders = arguments.has("-r -R --recursive") or any(UNKNOWN in word for word in words)
    writes.removed(
        word
        for word in arguments.operands
        if takes_folders or os.path.islink(writes.command.path(word)) or not writes.is_folder(word)
    )


def _mkdir(words: list[str], writes: Writes) -> None:
    count = len(writes.paths)
    writes.files(Arguments(words, "-m --mode").operands)
    writes.new_folders.update(path for path, _ in writes.paths[count:])


def _chmod(words: list[str], writes: Writes) -> None:
    # A mode such as -x looks like an option.
    arguments = Arguments([re.sub(r"^-(?=[rwxXst]+$)", "a-", word) for word in words])
    paths = arguments.operands[0 if arguments.has("--reference") else 1 :]
    (writes.trees if arguments.has("-R --recursive") else writes.files)(paths)


def _patch(words: list[str], writes: Writes) -> None:
    arguments = Arguments(words, "-p -i --input -o --output -d --directory -r -F -z -B")
    if not arguments.has("--dry-run"):
        writes.enter(arguments.last("-d --directory"))
        named = arguments.values("-o --output") or arguments.operands[:1]
        writes.files(named)
        writes.unknown(removes=not named)  # It may leave .orig and .rej files.


def _curl(words: list[str], writes: Writes) -> None:
    outputs = "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr"
    valued = f"""{outputs} -H --header -d --data --data-raw --data-binary --json -X --request -u
        -A -e -F -b -m --max-time --connect-timeout --retry -w --write-out"""
    plain = """-s -S -L -f -i -I -k -v -N -G -g --silent --show-error --location --fail --head
        --include --insecure --verbose --compressed --create-dirs"""
    arguments = Arguments(words, f"{valued} --output-dir")
    writes.enter(arguments.last("--output-dir"))
    writes.files(arguments.values(outputs))
    if arguments.has("-O --remote-name"):
        writes.files(os.path.basename(url.partition("?")[0]) for url in arguments.operands)
    if not arguments.has_only(f"{valued} {plain}"):
        writes.unknown(removes=False)


def _wget(words: list[str], writes: Writes) -> None:
    outputs = "-O --output-document -o --output-file"
    arguments = Arguments(words, outputs)
    writes.files(arguments.values(outputs))
    if not arguments.has("-O --output-document"):
        writes.unknown(removes=False)


def _compress(words: list[str], writes: Writes) -> None:
    program = writes.command.words[0]
    suffix = {"g": ".gz", "b": ".bz2"}.get(program[0], ".xz")
    arguments = Arguments(words, "-S --suffix -T")
    if arguments.has("-c --stdout -l --list -t --test"):
        return
    expands = "un" in program or arguments.has("-d --decompress")
    if arguments.has("-r --recursive -S --suffix -N --name"):
        writes.unknown()
        return
    for file in arguments.operands:
        if expands and not file.endswith(suffix):
            writes.unknown()
        elif file != "-" and not writes.is_folder(file):
            writes.removed([] if arguments.has("-k --keep") else [file])
            writes.entries([file.removesuffix(suffix) if expands else file + suffix])


def _tar(words: list[str], writes: Writes) -> None:
    if words and not words[0].startswith("-"):
        # In the old style the values follow all the letters.
        letters, *rest = words
        words = []
        for letter in letters:
            words += [f"-{letter}", *([rest.pop(0)] if letter in "fCTX" and rest else [])]
        words += rest
    arguments = Arguments(words, "-f --file -C --directory -T -X -I -g --exclude")
    if arguments.has("--remove-files --recursive-unlink --to-command -I -g"):
        writes.unknown()
    if arguments.has("-c --create -r --append -u --update --delete"):
        writes.files(arguments.values("-f --file"))
    elif not arguments.has("-t --list -O --to-stdout"):
        writes.unknown(removes=False)


def _unzip(words: list[str], writes: Writes) -> None:
    if not Arguments(words, "-d -P").has("-l -p -t -v -Z"):
        writes.unknown(removes=False)


def _find(words: list[str], writes: Writes) -> None:
    if {"-delete", "-exec", "-execdir", "-ok", "-okdir"} & set(words):
        writes.unknown()
    outputs = ("-fprint", "-fprint0", "-fprintf", "-fls")
    writes.files(words[at + 1] for at, word in enumerate(words[:-1]) if word in outputs)


def _operands(valued: str, start: int = 0) -> Callable[[list[str], Writes], None]:
    return lambda words, writes: writes.files(Arguments(words, valued).operands[start:])


def _output(names: str, valued: str = "") -> Callable[[list[str], Writes], None]:
    return lambda words, writes: writes.files(Arguments(words, f"{names} {valued}").values(names))


FILE_PROGRAMS: dict[str, Callable[[list[str], Writes], None]] = {
    **dict.fromkeys(["sed", "gsed"], _sed),
    **dict.fromkeys(["awk", "gawk", "mawk"], _awk),
    **dict.fromkeys(["cp", "mv", "ln", "install"], _transfer),
    **dict.fromkeys(["rm", "unlink"], _rm),
    **dict.fromkeys(["chmod", "chown", "chgrp"], _chmod),
    **dict.fromkeys(["gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz"], _compress),
    **dict.fromkeys(["tee", "sponge"], _operands("")),
    **dict.fromkeys(["tree", "base64"], _output("-o")),
    "curl": _curl,
    "dd": lambda words, writes: writes.files(w[3:] for w in words if w.startswith("of=")),
    "find": _find,
    "mkdir": _mkdir,
    "patch": _patch,
    "perl": _perl,
    "rmdir": lambda words, writes: writes.entries(Arguments(words).operands),
    "sort": _output("-o --output", "-k -t -S -T"),
    "tar": _tar,
    "touch": _operands("-d --date -r --reference -t"),
    "truncate": _operands("-s --size -r --reference"),
    "uniq": _operands("-f -s -w", start=1),
    "unzip": _unzip,
    "wget": _wget,
    "xxd": _operands("-l -s -c -g", start=1),
}
