import pytest

from cltree.context.library import survey
from cltree.context.library.catalogue import Library
from cltree.context.library.rulebook import suggestions
from cltree.core.errors import CltreeError

RULEBOOK = ".cltree/library/rulebook.md"
DEPLOYMENT = "apiVersion: apps/v1\nkind: Deployment\n"


@pytest.fixture
def suggest(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    root = tmp_path / "project"
    root.mkdir()

    def suggest(files):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return dict(suggestions(root, Library(root)))

    return suggest


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("apps/api/db/Schema.PRISMA", "", "prisma"),
        ("apps/web/package.json", '\ufeff{"dependencies": {"next": "15"}}\r\n', "nextjs"),
        ("package.json", '{"devDependencies": {"@nestjs/core": "11"}}', "nestjs"),
        ("api/pyproject.toml", '[project]\ndependencies = ["FastAPI[all]>=0.1"]', "fastapi"),
        ("pyproject.toml", '[tool.poetry.group.web.dependencies]\nfastapi = "*"', "fastapi"),
        ("requirements/web.txt", "fastapi==1\r\n".encode("utf-16"), "fastapi"),
        ("pyproject.toml", "[tool.uv.sources]", "python-uv"),
        ("deploy/web.yml", DEPLOYMENT, "k8s"),
        ("k8s/service.yaml", "apiVersion: v1", "k8s"),
        ("deploy/s.yaml", "kind: Service\r\napiVersion: v1\r\n", "k8s"),
        ("docker-compose.prod.yml", "", "docker-compose"),
    ],
)
def test_a_stack_is_recognised(suggest, name, content, expected):
    assert list(suggest({name: content})) == [expected]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("package.json", '{"name": "next", "dependencies": {"next-tick": "1"}}'),
        ("package.json", '{"dependencies": '),
        ("package.json", '["next"]'),
        ("pyproject.toml", "project = 3"),
        ("grafana/sources.yaml", "apiVersion: 1\ndatasources: [{kind: a}]"),
        ("requirements.txt", "# fastapi\nfastapi-utils\n"),
        ("node_modules/a/package.json", '{"dependencies": {"next": "15"}}'),
        ("Secrets.yaml", DEPLOYMENT),
        ("secrets/web.yaml", DEPLOYMENT),
        (".env.yaml", DEPLOYMENT),
    ],
)
def test_lookalikes_broken_files_and_secrets_suggest_nothing(suggest, name, content):
    assert suggest({name: content}) == {}


def test_reading_is_bounded_and_follows_no_link(suggest, tmp_path):
    (tmp_path / "outside").write_text(DEPLOYMENT)
    (tmp_path / "project/link.yaml").symlink_to(tmp_path / "outside")
    assert suggest({"big.yaml": " " * survey.MAX_BYTES_READ + DEPLOYMENT}) == {}


def test_bom_crlf_and_case_do_not_matter(suggest):
    rule = "\ufeff## Mine\r\n- **Trigger**: FILE `*.Marker`\r\nSUGGEST: K8s, absent\r\nReason: Ours"
    assert suggest({RULEBOOK: rule, "a/b.marker": ""}) == {"k8s": "Ours"}


def test_a_fragment_may_be_named_by_its_folder(suggest):
    rule = "## Mine\ntrigger: file a\nsuggest: fragments/prisma, `fragments/k8s/`\nreason: Ours"
    assert suggest({RULEBOOK: rule, "a": ""}) == {"prisma": "Ours", "k8s": "Ours"}


def test_what_a_fragment_owns_may_be_written_as_a_table(suggest, tmp_path):
    text = "id: mine\nversion: 1\nowns: [{file: a.sh}, b.sh, {file: AGENTS.md, region: db}]"
    suggest({".cltree/library/fragments/mine/fragment.yaml": text})
    assert Library(tmp_path / "project").latest("mine").owns == ["a.sh", "b.sh", "AGENTS.md#db"]


def test_a_projects_section_replaces_the_bundled_one(suggest):
    rule = "## prisma\ntrigger: file other\nsuggest: prisma\nreason: a\x1b[2Jb"
    assert suggest({RULEBOOK: rule, "schema.prisma": ""}) == {}
    assert suggest({"other": ""}) == {"prisma": "a [2Jb"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n## A\ntrigger: file a\nreason: r", "2: section 'A' has no suggest"),
        ("## A\n- triger: file a", "2: unknown key 'triger'"),
        ("## A\nsuggest: a\nreason: r\ntrigger: gem rails", "4: 'gem rails' is not a trigger"),
        ("## A\ntrigger:", "2: trigger is empty"),
        ("## A\ntrigger: file a\nsuggest: ../a\nreason: r", "3: '../a' is not a list"),
        ("trigger: file a", "1: trigger needs"),
        ("```\n## A\n```\n```", "4: this code fence"),
    ],
)
def test_a_broken_section_is_reported_with_its_line(suggest, text, message):
    with pytest.raises(CltreeError, match=f"rulebook.md:{message}"):
        suggest({RULEBOOK: text})
