"""The commands that a folder's manifests declare, or that their tool always has."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from cltree.context.facts.documents import names_at, table_at, text_at
from cltree.context.library.survey import at
from cltree.context.overview.folder import Folder
from cltree.context.overview.python_tools import python_commands
from cltree.context.overview.tasks import BUILD, LINT, PLAIN_NAME, SET_UP, TEST, Command, declared

_NODE_MANAGERS = {
    "pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
    "yarn": ("yarn.lock", ".yarnrc.yml"),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json",),
}
_MAKE_DEFINITION = re.compile(r"^define\b.*?(^endef\b|\Z)", re.MULTILINE | re.DOTALL)
_MAKE_RULE = re.compile(r"^(\w[\w ./-]*+):(?!:{0,2}=)", re.MULTILINE)
# Only a recipe that needs no argument.
_JUST_RECIPE = re.compile(
    r"""^(\[[^\n]*private[^\n]*\n(?:\[.*\n)*)?@?([A-Za-z][\w-]*+)"""
    r"""(?: +(?:\*\$?[\w-]+|[+*]?\$?[\w-]+ *= *(?:"[^"\n]*"|'[^'\n]*'|\w+)))* *:(?!=)""",
    re.MULTILINE,
)


def _make(folder: Folder) -> Iterator[Command]:
    text = _MAKE_DEFINITION.sub("", folder.text("GNUmakefile", "Makefile").replace("\\\n", " "))
    targets = " ".join(_MAKE_RULE.findall(text)).split()
    if "all" in targets and "build" not in targets:
        yield Command(BUILD, "make all")
    for command in declared("make ", targets):
        # By GNU's convention, `check` runs the tests.
        is_test = command.line == "make check" and "test" not in targets
        yield command._replace(role=TEST) if is_test else command


def _just(folder: Folder) -> Iterator[Command]:
    recipes = _JUST_RECIPE.findall(folder.text("justfile", ".justfile"))
    yield from declared("just ", (name for private, name in recipes if not private))


def _node(folder: Folder) -> Iterator[Command]:
    if (package := folder.json("package.json")) is None:
        return
    manager = text_at(package, "packageManager").partition("@")[0]
    if manager not in _NODE_MANAGERS:
        manager = next((it for it, files in _NODE_MANAGERS.items() if folder.has(*files)), "npm")
    scripts = table_at(package, "scripts")
    yield Command(SET_UP, f"{manager} install")
    real = (name for name in scripts if "no test specified" not in text_at(scripts, name))
    yield from declared(f"{manager} run ", real)


def _deno(folder: Folder) -> Iterator[Command]:
    if (settings := folder.json_with_comments("deno.json", "deno.jsonc")) is not None:
        tasks = names_at(settings, "tasks")
        yield from declared("deno task ", tasks)
        yield from declared("deno ", (name for name in ("test", "lint") if name not in tasks))


def _cargo(folder: Folder) -> Iterator[Command]:
    if manifest := folder.toml("Cargo.toml"):
        every = " --workspace" * ("workspace" in manifest)
        lints = at(manifest, "lints", "clippy") or at(manifest, "workspace", "lints", "clippy")
        linter = "clippy" if lints or folder.has("clippy.toml", ".clippy.toml") else "check"
        for role, verb in ((BUILD, "build"), (TEST, "test"), (LINT, linter)):
            yield Command(role, f"cargo {verb}{every}")


def _go(folder: Folder) -> Iterator[Command]:
    if folder.has("go.mod"):
        for role, verb in ((BUILD, "build"), (TEST, "test"), (LINT, "vet")):
            yield Command(role, f"go {verb} ./...")
        if folder.has(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"):
            yield Command(LINT, "golangci-lint run")


def _java(folder: Folder) -> Iterator[Command]:
    if pom := folder.text("pom.xml"):
        maven = "./mvnw" if folder.has("mvnw") else "mvn"
        yield from (Command(BUILD, f"{maven} package"), Command(TEST, f"{maven} test"))
        for plugin, goal in (("maven-checkstyle", "checkstyle"), ("spotless-maven", "spotless")):
            if f"<artifactId>{plugin}-plugin<" in pom:
                yield Command(LINT, f"{maven} {goal}:check")
    # Gradle has these tasks only through a plugin, its own or an included project's.
    scripts = "\n".join(map(folder.text, folder.ending(".gradle", ".gradle.kts")))
    if re.search(r"\b(plugins|apply plugin|include)\b", scripts):
        gradle = "./gradlew" if folder.has("gradlew") else "gradle"
        yield from declared(f"{gradle} ", ("build", "test", "check"))


def _dotnet(folder: Folder) -> Iterator[Command]:
    files = folder.ending(".sln", ".slnx") + folder.ending(".csproj", ".fsproj", ".vbproj")
    # With more than one, dotnet asks which.
    target = f" {files[0]}" if len(files) > 1 else ""
    if files and (not target or PLAIN_NAME.fullmatch(files[0])):
        yield Command(BUILD, f"dotnet build{target}")
        yield Command(TEST, f"dotnet test{target}")
        yield Command(LINT, f"dotnet format{target} --verify-no-changes")


def _bundler(folder: Folder) -> Iterator[Command]:
    if not folder.has("Gemfile"):
        return
    yield Command(SET_UP, "bundle install")
    text = "\n".join(map(folder.text, ["Gemfile", *folder.ending(".gemspec")]))
    gems = re.findall(r"""^[ \t]*+(?:gem|\w+\.add_\w+)[ (]+["']([a-z]+)""", text, re.MULTILINE)
    rakefile = folder.text("Rakefile")
    tasks = re.findall(r"""^(?:task|\S+Task\.new)[ (]+[:"']?(\w+)""", rakefile, re.MULTILINE)
    if re.search(
        r"^Rake::TestTask\.new( do| \{|$)|application\.load_tasks", rakefile, re.MULTILINE
    ):
        tasks += ["test"] * ("rspec" not in gems)
    yield from declared("bundle exec rake ", tasks)
    for role, gem in ((TEST, "rspec"), (LINT, "rubocop")):
        if gem in gems:
            yield Command(role, f"bundle exec {gem}")


def _composer(folder: Folder) -> Iterator[Command]:
    if (package := folder.json("composer.json")) is not None:
        yield Command(SET_UP, "composer install")
        yield from declared("composer run-script ", names_at(package, "scripts"))
        if "phpunit/phpunit" in names_at(package, "require-dev"):
            yield Command(TEST, "vendor/bin/phpunit")


def _mix(folder: Folder) -> Iterator[Command]:
    if project := folder.text("mix.exs"):
        yield Command(SET_UP, "mix deps.get")
        yield from declared("mix ", ("compile", "test"))
        if folder.has(".formatter.exs"):
            yield Command(LINT, "mix format --check-formatted")
        if re.search(r"^[^#\n]*\{:credo,", project, re.MULTILINE):
            yield Command(LINT, "mix credo")


# A project's own task runner comes first, as it usually wraps the rest.
TOOLCHAINS: tuple[Callable[[Folder], Iterator[Command]], ...] = (
    _just,
    _make,
    _node,
    _deno,
    python_commands,
    _cargo,
    _go,
    _java,
    _dotnet,
    _bundler,
    _composer,
    _mix,
)
