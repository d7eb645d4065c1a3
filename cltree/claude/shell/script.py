"""Follows a command line as Bash would, to list the programs that it starts and their streams."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from cltree.claude.shell.budget import Budget
from cltree.claude.shell.options import Arguments
from cltree.claude.shell.syntax import Stage, Syntax
from cltree.claude.shell.words import UNKNOWN, Expander
from cltree.claude.shell.wrappers import program_name, unwrap

Truth = bool | None
"""None where the text does not tell."""

_PATH_MAX = 4096
_STATUS = {"false": False, **dict.fromkeys(["true", ":", "echo", "printf", "set"], True)}
_SETS_VARIABLES = {"read", "mapfile", "readarray", "getopts", "let", "eval"}
_BRANCHES = {"if_statement", "elif_clause", "else_clause", "case_statement", "case_item"}
_LOOPS = {"while_statement", "for_statement", "c_style_for_statement"}


class Stream:
    """A file, the text of a heredoc, or with neither a pipe."""

    def __init__(self, path: str = "", *, appends: bool = False, text: str | None = None) -> None:
        self.path = path
        self.appends = appends
        self.text = text


TERMINAL = Stream()


class Command(NamedTuple):
    words: list[str]
    cwd: str
    stdin: Stream
    stdout: Stream
    runs: Truth
    opens: Stream | None = None
    """A file opened for writing. That is a command of its own, ahead of those that fill it."""
    decides: bool = False
    """The whole line can succeed only if this does, unless the shell leaves before it."""

    def path(self, word: str) -> str:
        return _join(self.cwd, word) if word else UNKNOWN


class _Context(NamedTuple):
    streams: dict[str, Stream]
    runs: Truth
    decides: bool = True

    def deciding(self, decides: bool) -> _Context:
        return self._replace(decides=self.decides and decides)

    def given(self, condition: Truth) -> _Context:
        runs = False if False in (self.runs, condition) else self.runs and condition
        return self._replace(runs=runs)

    def redirected(self, descriptor: str, stream: Stream) -> _Context:
        return self._replace(streams=self.streams | {descriptor: stream})


def commands_of(command: str, cwd: str, budget: Budget, *, succeeded: bool) -> list[Command]:
    """In the order in which they start. Raises `Unknowable`, or RecursionError if too deep."""
    variables = {"PWD": cwd, "HOME": os.path.expanduser("~")}
    shell = _Shell(Syntax(command, budget), variables, budget, [])
    context = _Context({"0": Stream(), "1": TERMINAL, "2": TERMINAL}, runs=True)
    shell.run(shell.syntax.root.children, context, succeeded=succeeded)
    return shell.commands


class _Shell:
    def __init__(
        self, syntax: Syntax, variables: dict[str, str], budget: Budget, commands: list[Command]
    ) -> None:
        self.syntax = syntax
        self.commands = commands
        self._variables = variables
        self._budget = budget
        self._functions: set[str] = set()
        self._may_have_left = False
        self._has_pipefail = False

    def run(self, nodes: Iterable[Node], context: _Context, *, succeeded: bool = False) -> Truth:
        chains: list[list[Stage | str]] = [[]]
        for previous, item in pairwise([";", *self.syntax.flatten(nodes)]):
            if item != ";":
                if previous in (";", "&") or (isinstance(previous, Stage) and _starts(item)):
                    chains.append([])
                chains[-1].append(item)
        status: Truth = True
        for chain in filter(None, chains):
            if chain[-1] == "&":
                aside = context.given(None).deciding(False)
                self._subshell()._chain(chain[:-1], aside, all_ran=False)
                status = True
            else:
                all_ran = succeeded and chain is chains[-1] and "||" not in chain
                status = self._chain(chain, context.deciding(chain is chains[-1]), all_ran=all_ran)
        return status

    def _subshell(self) -> _Shell:
        self._budget.spend(len(self._variables) // 16)
        shell = _Shell(self.syntax, dict(self._variables), self._budget, self.commands)
        shell._functions = self._functions
        shell._may_have_left = self._may_have_left
        shell._has_pipefail = self._has_pipefail
        return shell

    def _forget_changes(self, earlier: dict[str, str] | None) -> None:
        for name, value in self._variables.items() if earlier else ():
            if earlier and earlier.get(name) != value:
                self._variables[name] = UNKNOWN

    def _chain(self, chain: list[Stage | str], context: _Context, *, all_ran: bool) -> Truth:
        """Pipelines joined by ``&&`` and ``||``."""
        pipelines: list[tuple[str, list[Stage | str]]] = [("&&", [])]
        for item in chain:
            if item in ("&&", "||"):
                pipelines.append((str(item), []))
            else:
                pipelines[-1][1].append(item)
        status: Truth = True
        before_doubt = None
        alternatives = chain.count("||")
        for (previous, _), (operator, items) in pairwise([pipelines[0], *pipelines]):
            decides = not alternatives and "!" not in items
            alternatives -= operator == "||"
            if operator != previous:
                self._forget_changes(before_doubt)
            runs = status if operator == "&&" or status is None else not status
            before = dict(self._variables)
            shell = self._subshell() if runs is False else self
            result = shell._pipeline(items, context.given(all_ran or runs).deciding(decides))
            if runs is None or (result is None and not all_ran):
                before_doubt = before_doubt or before
            if runs is not False:
                status = result if runs or result == (operator == "||") else None
        self._forget_changes(before_doubt)
        return status

    def _pipeline(self, items: list[Stage | str], context: _Context) -> Truth:
        *sources, last = (item for item in items if isinstance(item, Stage))
        for stage in sources:
            source = context.redirected("1", pipe := Stream()).deciding(self._has_pipefail)
            self._subshell()._stage(stage, source)
            context = context.redirected("0", pipe)
        status = (self._subshell() if sources else self)._stage(last, context)
        return None if sources or "!" in items else status

    def _expander(self, context: _Context) -> Expander:
        return Expander(
            self.syntax, self._variables, self._budget, lambda n: self._substitute(n, context)
        )

    def _substitute(self, node: Node, context: _Context) -> None:
        """Follow the commands inside a word."""
        self._budget.spend()
        if node.type in ("command_substitution", "process_substitution"):
            self._subshell().run(node.children, context.redirected("1", Stream()).deciding(False))
        else:
            for child in node.named_children:
                self._substitute(child, context)
            if node.type == "expansion" and re.search(r"`|\$\(|=", self.syntax.text(node)):
                self._start([UNKNOWN], context)

    def _start(
        self, words: list[str], context: _Context, folder: str = "", opens: Stream | None = None
    ) -> None:
        cwd = _join(self._variables["PWD"], folder)
        runs = context.given(None).runs if self._may_have_left else context.runs
        stdin, stdout = context.streams["0"], context.streams["1"]
        self.commands.append(Command(words, cwd, stdin, stdout, runs, opens, context.decides))

    def _stage(self, stage: Stage, context: _Context) -> Truth:
        expander = self._expander(context)
        assignments = [node for node in stage.words if node.type == "variable_assignment"]
        words = expander.fields([n for n in stage.words if n.type != "variable_assignment"])
        for node in assignments:
            (self._subshell() if words else self)._assign(node, context)
        for node in stage.redirects:
            context = self._redirect(node, context, words)
        if stage.node:
            return self._compound(stage.node, context)
        if words == ["exec"]:
            # Later output goes where the redirections say, which is not followed.
            self._may_have_left = True
        status = self._simple(words or [":"], context)
        return status if status is False or not stage.redirects or words[:1] == ["cd"] else None

    def _redirect(self, node: Node, context: _Context, words: list[str]) -> _Context:
        expander = self._expander(context)
        operator = next(child.type for child in node.children if not child.is_named)
        number = node.child_by_field_name("descriptor")
        descriptor = self.syntax.text(number) if number else "0" if "<" in operator else "1"
        if descriptor.startswith("-"):  # The tree's reading of ``head -5<a``.
            words.append(descriptor)
            descriptor = "0" if "<" in operator else "1"
        if node.type == "heredoc_redirect":
            text, is_quoted = self.syntax.heredoc(node)
            if not is_quoted:
                # The tree misses some of the commands in a body.
                if re.search(r"`|\$\(", re.sub(r"\\.", "", text)):
                    self._start([UNKNOWN], context.redirected("1", Stream()))
                text = expander.double_quoted(text, "$`\\")
            return context.redirected(descriptor, Stream(text=text))
        if node.type == "herestring_redirect":
            text = expander.value(node.named_children[-1])
            return context.redirected(descriptor, Stream(text=f"{text}\n"))
        if operator.endswith("-"):
            return context.redirected(descriptor, Stream())
        targets = expander.fields(self.syntax.group(node.children_by_field_name("destination"))[0])
        target = targets[0] if len(targets) == 1 else UNKNOWN
        if operator.endswith("&") and target.isdigit():
            return context.redirected(descriptor, context.streams.get(target, Stream()))
        if standard := {"/dev/stdout": "1", "/dev/stderr": "2"}.get(target):
            return context.redirected(descriptor, context.streams[standard])
        path = _join(self._variables["PWD"], target)
        stream = Stream(path, appends=operator.endswith(">>"))
        if ">" in operator:
            self._start([":"], context, opens=stream)
        if "&" in operator:
            context = context.redirected("2", stream)
        return context.redirected(descriptor, stream)

    def _assign(self, node: Node, context: _Context) -> None:
        name, operator, *values = node.children
        value = "".join(map(self._expander(context).value, values))
        is_plain = name.type == "variable_name" and operator.type == "="
        self._variables[self.syntax.text(name).partition("[")[0]] = value if is_plain else UNKNOWN

    def _compound(self, node: Node, context: _Context) -> Truth:
        kind, children = node.type, node.children
        if kind == "subshell":
            return self._subshell().run(children, context)
        if kind == "do_group" or (kind == "compound_statement" and children[0].type == "{"):
            status = self.run(children, context)
            # Whatever its status, its changes to the variables were made.
            return True if kind == "do_group" else status
        if kind == "variable_assignment":
            self._assign(node, context)
            return True
        if kind in ("variable_assignments", "declaration_command", "unset_command"):
            for child in node.named_children:
                if child.type == "variable_assignment":
                    self._assign(child, context)
                else:
                    self._substitute(child, context)
                    if kind == "unset_command":
                        self._variables[self.syntax.text(child)] = UNKNOWN
            return True
        if kind == "function_definition":
            self._functions.add(self.syntax.text(node.named_children[0]))
        elif kind in _BRANCHES:
            self._branch(node, context.given(None).deciding(False))
        elif kind in _LOOPS:
            self._loop(node, context.deciding(False))
        else:
            self._substitute(node, context)
            # In ``[ a > b ]`` the tree sees a comparison, and Bash a redirection.
            if children and children[0].type == "[" and ">" in self.syntax.text(node):
                self._start([UNKNOWN], context)
        return None

    def _branch(self, node: Node, context: _Context) -> None:
        before = dict(self._variables)
        self.run([child for child in node.children if child.type not in _BRANCHES], context)
        for child in node.children:
            self._forget_changes(before)
            if child.type in _BRANCHES:
                self._branch(child, context)

    def _loop(self, node: Node, context: _Context) -> None:
        body = node.children_by_field_name("body")
        name = node.child_by_field_name("variable")
        if name:
            values = self._expander(context).fields(node.children_by_field_name("value"))
            if values and not any(UNKNOWN in value for value in values):
                for value in values:
                    self._variables[self.syntax.text(name)] = value
                    self.run(body, context)
                return
            self._variables[self.syntax.text(name)] = UNKNOWN
        # A trial round shows which variables differ from one round to the next.
        parts = body if name else node.children
        before, count = dict(self._variables), len(self.commands)
        self.run(parts, context.given(None))
        del self.commands[count:]
        self._forget_changes(before)
        self.run(parts, context.given(None))
        self._forget_changes(before)

    def _simple(self, words: list[str], context: _Context) -> Truth:
        folder = ""
        words = [UNKNOWN if words[0] in self._functions else program_name(words[0]), *words[1:]]
        while inner := unwrap(words):
            self._budget.spend(1 + len(words) // 16)
            if words[:2] == ["uv", "run"]:  # It brings the lock file up to date first.
                self._start(words[:2], context.redirected("1", Stream()))
            self._may_have_left |= words[0] == "exec"
            words, folder = (
                [program_name(inner[0][0]), *inner[0][1:]],
                os.path.join(folder, inner[1]),
            )
        name, *rest = words
        if name in ("cd", "pushd", "popd"):
            return self._change_folder(name, rest)
        if name in ("bash", "sh", "zsh", "dash"):
            shell = Arguments(rest, "-o", in_order=True)
            if shell.has("-c") and shell.operands and UNKNOWN not in shell.operands[0]:
                cwd = _join(self._variables["PWD"], folder)
                syntax = Syntax(shell.operands[0], self._budget)
                variables = {"PWD": cwd, "HOME": self._variables["HOME"]}
                child = _Shell(syntax, variables, self._budget, self.commands)
                child._may_have_left = self._may_have_left or shell.has("-e")
                return child.run(syntax.root.children, context)
        self._start(words, context, folder)
        if name in _SETS_VARIABLES or words[:2] == ["printf", "-v"]:
            for variable in re.findall(r"\w+", " ".join(rest)):
                self._variables[variable] = UNKNOWN
        if name == "set" and "pipefail" in rest:
            is_on = rest[rest.index("pipefail") - 1].startswith("-")
            self._has_pipefail = is_on and context.runs is True
        if name in ("exit", "return", "break", "continue") or (name == "set" and rest):
            self._may_have_left |= context.runs is not False
        if name == "cat" and rest:
            return all(os.path.isfile(self.commands[-1].path(word)) for word in rest) or None
        return True if words[:2] == ["mkdir", "-p"] else _STATUS.get(name)

    def _change_folder(self, name: str, words: list[str]) -> Truth:
        arguments = Arguments(words)
        target = [*arguments.operands, self._variables["HOME"] if name == "cd" else UNKNOWN][0]
        cwd = self._variables["PWD"]
        if name == "popd":
            target = self._variables.get("pushed from", UNKNOWN)
        elif target == "-":
            target = self._variables.get("OLDPWD", UNKNOWN)
        if name != "cd":
            self._variables["pushed from"] = cwd if name == "pushd" else UNKNOWN
        path = _join(cwd, target)
        resolve = os.path.realpath if arguments.has("-P") else os.path.normpath
        path = UNKNOWN if UNKNOWN in path else resolve(path)
        self._variables.update(PWD=path, OLDPWD=cwd)
        self._budget.spend(len(self.commands) // 16)
        is_made = any(
            os.path.normpath(command.path(word)) == path
            for command in self.commands
            if command.words[0] == "mkdir" and command.runs
            for word in command.words[1:]
        )
        return is_made or os.path.isdir(path) or None


def _join(folder: str, word: str) -> str:
    path = os.path.join(folder, word)
    return path if len(path) <= _PATH_MAX else UNKNOWN


def _starts(item: Stage | str) -> bool:
    return isinstance(item, Stage) or item == "!"
