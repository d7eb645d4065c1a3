import json
import subprocess

import pytest

from cltree.context.library.agentfile import load_agentfile
from cltree.context.library.catalogue import Library
from cltree.context.render.outputs import File, JsonEntry, Region
from cltree.context.render.renderer import render
from cltree.context.yaml_file import load_yaml, parse_yaml
from cltree.core.errors import CltreeError

MEMORY = "capabilities: [{type: project_memory, source: text.md}]"
HOSTILE = """a b'"; touch PWNED; $(touch PWNED) `x` \\ <!-- #: {{ scope }}"""


@pytest.fixture
def fragment(tmp_path):
    def add(name, rest=MEMORY, version=1, **files):
        folder = tmp_path / ".cltree/library/fragments" / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "fragment.yaml").write_text(f"id: {name}\nversion: {version}\n{rest}\n")
        for file, text in {"text_md": f"About {name}.\n", **files}.items():
            (folder / file.replace("_", ".")).write_text(text)
        return folder

    return add


@pytest.fixture
def rendered(tmp_path):
    def run(text):
        (tmp_path / "agentfile.yaml").write_text(f"version: 1\n{text}\n")
        return render(tmp_path, load_agentfile(tmp_path), Library(tmp_path))

    return run


def regions(rendering, path):
    return [each.id for each in rendering.outputs if isinstance(each, Region) and each.path == path]


def files(rendering):
    return {each.path: each.data.decode() for each in rendering.outputs if isinstance(each, File)}


def test_requirements_are_pulled_in_first(fragment, rendered):
    fragment("a", f"requires: [b]\n{MEMORY}")
    fragment("b")
    assert regions(rendered("fragments: [a]"), "AGENTS.md")[-2:] == ["b", "a"]


@pytest.mark.parametrize(
    ("a", "b", "wanted", "cause"),
    [
        ("requires: [c]", "", "[a]", "requires the fragment c, which is missing"),
        ("requires: [{id: b, min_version: 3}]", "", "[a]", "the library has version 2"),
        (
            "requires: [{id: b, min_version: 2}]",
            "",
            "[a, {id: b, version: 1, pinned: true}]",
            "pinned to version 1",
        ),
        ("conflicts: [b]", "", "[a, b]", "a conflicts with b"),
        ("requires: [b]", "requires: [a]", "[a]", "a -> b -> a"),
        ("owns: [x]", "owns: [x]", "[a, b]", "both own x"),
        ("", "", "[{id: a, version: 5}]", "has only 1"),
        ("", "", "[{id: a, params: {x: y}}]", "takes no parameters"),
        ("", "", "[prizma]", "did you mean prisma"),
        ("capabilities: [{type: ontology, source: ../../x}]", "", "[a]", "line 3"),
    ],
)
def test_a_fault_is_reported_before_anything_is_rendered(fragment, rendered, a, b, wanted, cause):
    fragment("a", a)
    fragment("b", b, version=2)
    with pytest.raises(CltreeError, match=cause):
        rendered(f"fragments: {wanted}")


def test_a_monorepo_scope_has_its_own_files_and_inherits_the_rest(fragment, rendered):
    fragment("shared")
    rule = (
        "capabilities: [{type: project_memory, source: text.md}, {type: scoped_rule, source: r.md}]"
    )
    fragment("api", f"requires: [shared]\n{rule}", r_md="---\npaths: ['*.py']\n---\nType it.\n")
    scopes = "[{path: .}, {path: apps/api, extends: ., fragments: [api]}]"
    rendering = rendered(f"project: {{scopes: {scopes}}}\nfragments: [shared]")
    assert sorted(regions(rendering, "apps/api/AGENTS.md")) == ["api", "scope"]
    assert regions(rendering, "apps/api/CLAUDE.md") == ["agents-import"]
    assert "api" not in regions(rendering, "AGENTS.md")
    assert "apps/api/*.py" in files(rendering)[".claude/rules/r-apps-api.md"]


def test_parameters_stay_text(fragment, rendered, tmp_path):
    capabilities = """capabilities:
  - {type: executable_hook, source: h.sh, event: SessionStart}
  - {type: ontology, source: o.yaml}
  - {type: slash_command, source: c.md}"""
    sources = {
        "h_sh": 'printf "%s\\n" {{ p }} "{{ p }}"\n',
        "o_yaml": "value: {{ p }}\n",
        "c_md": "---\ndescription: About {{ p }}\n---\nGo.\n",
    }
    fragment("a", f"params: {{p: x}}\n{capabilities}", **sources)
    wanted = f"fragments: [{{id: a, params: {{p: {json.dumps(HOSTILE)}}}}}]"
    rendering = rendered(f"tools: [cursor]\n{wanted}")
    written = files(rendering)
    for path in (".cltree/hooks/a-h.sh", ".cursor/hooks/cltree-context.sh"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(written[path])
        (tmp_path / path).chmod(0o755)
    (entry,) = [e for e in rendering.outputs if isinstance(e, JsonEntry) and "a-h" in e.key]
    output = subprocess.check_output(entry.value["command"], shell=True, cwd=tmp_path)
    assert json.loads(output) == {"additional_context": f"{HOSTILE}\n" * 2}
    assert not (tmp_path / "PWNED").exists()
    assert parse_yaml(written[".cltree/ontology/a.yaml"], tmp_path) == {"value": HOSTILE}
    head = parse_yaml(written[".agents/skills/c/SKILL.md"].split("---\n")[1], tmp_path)
    assert head["description"] == f"About {HOSTILE}" and head["disable-model-invocation"]


def test_a_parameter_inside_a_string_is_refused(fragment, rendered):
    hook = "capabilities: [{type: executable_hook, source: h.sh, event: Stop}]"
    fragment("a", f"params: {{p: x}}\n{hook}", h_sh='echo "at {{ p }} now"\n')
    with pytest.raises(CltreeError, match=r"line 1.*inside a string"):
        rendered("fragments: [a]")


def test_a_source_that_links_out_is_refused(fragment, rendered, home):
    source = fragment("a") / "text.md"
    source.unlink()
    source.symlink_to(home / ".gitconfig")
    with pytest.raises(CltreeError, match="link out"):
        rendered("fragments: [a]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tools: [codex]\nfragmnts: []", "line 3: unknown key fragmnts; did you mean fragments"),
        ("tools:\n  - codex\n  - emacs", "line 4: tools: 'emacs' is not one of"),
        ("project: {scopes: [{path: ../out}]}", "line 2: project.scopes.path"),
        ("tools: [codex", "line 3: not valid YAML"),
        ("a: &a [x]\nb: &b [*b]", "too large"),
    ],
)
def test_a_broken_agentfile_is_reported_with_its_line(rendered, text, cause):
    with pytest.raises(CltreeError, match=cause):
        rendered(text)


def test_explosive_aliases_are_refused(tmp_path):
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12))]
    (tmp_path / "x.yaml").write_text("\n".join(lines))
    with pytest.raises(CltreeError, match="too large"):
        load_yaml(tmp_path / "x.yaml")


def test_a_newer_agentfile_is_refused(tmp_path):
    (tmp_path / "Agentfile").write_text("novel: 1\nversion: 2\n")
    with pytest.raises(CltreeError, match=r"line 2.*needs a newer cltree"):
        load_agentfile(tmp_path)


def test_comments_order_case_and_line_ends_survive_an_edit(tmp_path):
    text = "\ufeff# ours\r\nTools: [Codex]  # why\r\nFragments:\r\n"
    text += "- {ID: K8s, Version: 1}\r\nversion: 1\r\n"
    (tmp_path / "Agentfile").write_bytes(text.encode())
    agentfile = load_agentfile(tmp_path)
    assert (agentfile.spec.tools, agentfile.fragment_ids()) == (["codex"], ["k8s"])
    agentfile.note_versions({"k8s": 2})
    assert agentfile.dump().decode() == text.replace("Version: 1", "Version: 2")


@pytest.mark.parametrize("text", ["Use when: editing types", "#1 rule", "true", '"A" [b]', "Plain"])
def test_a_description_is_valid_yaml_for_cursor(fragment, rendered, tmp_path, text):
    source = f"---\ndescription: {json.dumps(text)}\npaths: ['**/*.ts']\n---\nType it.\n"
    fragment("a", "capabilities: [{type: scoped_rule, source: r.md}]", r_md=source)
    lines = files(rendered("tools: [cursor]\nfragments: [a]"))[".cursor/rules/r.mdc"].splitlines()
    assert parse_yaml(lines[1], tmp_path) == {"description": text}
    assert lines[2] == "globs: **/*.ts"
