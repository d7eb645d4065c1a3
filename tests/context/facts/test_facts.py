import os
import sys

import pytest
from ruamel.yaml import YAML

from cltree.context import facts
from cltree.context.library.survey import one_listing, survey_of
from tests.context.running import contents, context, install, put

MARKER = "planted7f3a"
PRISMA = {
    "prisma/schema.prisma": f"""
datasource db {{
  provider = "postgresql"
  url      = "postgres://shop:{MARKER}@db/shop"
}}
// model Ghost {{
model User {{
  id     Int     @id
  role   Role    @default(BUYER)
  site   String? @default("https://{MARKER}/}}")
  orders Order[]
}}
model Order {{
  id     Int  @id
  user   User @relation(fields: [userId], references: [id]) // the buyer
  userId Int
  @@index([userId])
}}
enum Role {{
  BUYER
  ADMIN @map("admin")
}}
"""
}
K8S = {
    "k8s/api.yaml": f"""
apiVersion: apps/v1
kind: Deployment
metadata: {{name: api}}
spec:
  template:
    metadata: {{labels: {{app: api, tier: back}}}}
    spec:
      containers:
        - image: shop/api:1
          env: [{{name: KEY, value: {MARKER}}}]
          envFrom: [{{secretRef: {{name: db}}}}]
---
apiVersion: v1
kind: Service
metadata: {{name: api}}
spec: {{selector: {{app: api}}, ports: [{{port: 80}}]}}
---
apiVersion: v1
kind: Secret
metadata: {{name: db, annotations: {{last-applied: {MARKER}}}}}
stringData: {{password: {MARKER}}}
""",
    "deploy/edge.yml": """
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: edge}
spec:
  rules:
    - host: shop.example
      http: {paths: [{backend: {service: {name: api}}}]}
""",
}
COMPOSE = {
    "compose.yaml": f"""
x-common: &common
  depends_on: {{db: {{condition: service_healthy}}}}
services:
  api:
    <<: *common
    build: {{context: ./api, args: {{KEY: {MARKER}}}}}
    ports: [22:22, {{published: 8080, target: 80}}]
    environment: [KEY={MARKER}]
    command: serve --key {MARKER}
  db:
    image: postgres:16
    ports: !reset []
    volumes: [data:/var/lib/postgresql, ./init:/init]
    environment: {{POSTGRES_PASSWORD: {MARKER}}}
volumes:
  data:
"""
}
NEST = {
    "src/main.ts": """
const app = await NestFactory.create(AppModule);
app.setGlobalPrefix('api', { exclude: [{ path: 'users/ping', method: RequestMethod.GET }] });
app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
""",
    "src/users/password.controller.ts": """
@Controller({ path: 'users' })
@UseGuards(AuthGuard('jwt'))
export class Users {
  constructor(@Inject(STORE) private store: Store) {}
  @Get(':id')
  @ApiResponse({ description: "not @Get('this') :)" })
  async one(@Param('id') id: string) { return id.replace(/[('"]/g, ''); }
  // @Delete(':id')
  @Version('2') @Post() create(@Body() body: Dto) {}
  @Get('ping') ping() {}
  @Put(PATHS.reset) reset() {}
}
""",
    "src/users/users.spec.ts": "@Controller('fake') class Fake { @Get() all() {} }",
}
NEXT = {
    "web/next.config.mjs": "export default { basePath: '/shop' };",
    "web/src/app/page.tsx": "",
    "web/src/app/layout.tsx": "",
    "web/src/app/_parts/page.tsx": "",
    "web/src/app/(store)/items/[id]/page.tsx": "",
    "web/src/app/api/cart/route.ts": """
export async function GET() {}
// export function DELETE() {}
export { handler as POST };
""",
    "web/pages/_app.tsx": "",
    "web/pages/api/old/index.ts": "",
}
FASTAPI = {
    "app/main.py": """
from fastapi import FastAPI
from app.api import api
from app.config import settings
open("ran", "w")
app = FastAPI()
app.include_router(api, prefix=settings.API)
@app.get("/health")
def health(): ...
""",
    "app/config.py": f"""
class Settings:
    API: str = "/api/v1"
    HOOK = "{MARKER}"
settings = Settings()
""",
    "app/api/__init__.py": """
from fastapi import APIRouter
from . import users
api = APIRouter()
api.include_router(users.router, prefix="/admin")
""",
    "app/api/users.py": """
import fastapi
from ..config import settings
router = fastapi.APIRouter(prefix="/users")
@router.get("/{id}")
async def one(id: int): ...
@router.api_route("", methods=["POST", "PUT"])
def save(): ...
@router.post(f"/hook/{settings.HOOK}")
def hook(): ...
""",
    "old.py": "app = Flask(__name__)\n@app.get('/flask')\ndef old(): ...",
}
UV = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]',
    "libs/core/pyproject.toml": '[project]\nname = "shop-core"',
    "libs/cli/pyproject.toml": '[project]\nname = "cli"\ndependencies = ["Shop_Core>=1", "rich"]',
    "libs/old/pyproject.toml": '[project]\nname = "old"',
    "libs/core/demo/pyproject.toml": '[project]\nname = "demo"',
}
STACKS = {
    "prisma": PRISMA,
    "k8s": K8S,
    "docker-compose": COMPOSE,
    "nestjs": NEST,
    "nextjs": NEXT,
    "fastapi": FASTAPI,
    "python-uv": UV,
}
BOMB = "apiVersion: v1\na0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)
)


def load(data):
    return YAML(typ="safe").load(data)


def extract(root, files, *ids):
    for path, text in files.items():
        put(root, path, text)
    return facts.extract(root, [(id, ".", {}) for id in ids])


def found(root, id):
    extraction = extract(root, STACKS[id], id)
    assert extraction.warnings == []
    return load(extraction.files[id, "."])


def columns(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


def test_prisma(tmp_path):
    schema = found(tmp_path, "prisma")
    assert columns(schema["models"], "name", "fields") == [
        ("User", {"id": "Int", "role": "Role", "site": "String?"}),
        ("Order", {"id": "Int", "userId": "Int"}),
    ]
    assert columns(schema["relations"], "model", "to", "count", "keys") == [
        ("User", "Order", "many", None),
        ("Order", "User", "one", ["userId"]),
    ]
    assert columns(schema["enums"], "values") == [(["BUYER", "ADMIN"],)]
    assert schema["datasources"] == [{"provider": "postgresql", "source": "prisma/schema.prisma"}]


def test_kubernetes(tmp_path):
    resources = found(tmp_path, "k8s")["resources"]
    assert columns(resources, "kind", "name", "routes_to", "selects", "uses", "images") == [
        ("Ingress", "edge", ["Service/api"], None, None, None),
        ("Deployment", "api", None, None, ["Secret/db"], ["shop/api:1"]),
        ("Service", "api", None, ["Deployment/api"], None, None),
        ("Secret", "db", None, None, None, None),
    ]


def test_compose(tmp_path):
    services = found(tmp_path, "docker-compose")["services"]
    assert columns(services, "name", "build", "image", "ports", "depends_on", "volumes") == [
        ("api", "./api", None, ["22:22", "8080:80"], ["db"], None),
        ("db", None, "postgres:16", None, None, ["data"]),
    ]


def test_nestjs(tmp_path):
    assert columns(found(tmp_path, "nestjs")["routes"], "method", "path", "handler") == [
        ("GET", "/api/v1/users/:id", "Users.one"),
        ("POST", "/api/v2/users", "Users.create"),
        ("GET", "/v1/users/ping", "Users.ping"),
        ("PUT", "/api/v1/users/<?>", "Users.reset"),
    ]


def test_nextjs(tmp_path):
    assert columns(found(tmp_path, "nextjs")["routes"], "kind", "path", "methods") == [
        ("api", "/shop/api/old", None),
        ("page", "/shop/items/[id]", None),
        ("api", "/shop/api/cart", ["GET", "POST"]),
        ("page", "/shop", None),
    ]


def test_fastapi(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert columns(found(tmp_path, "fastapi")["routes"], "method", "path", "handler") == [
        ("GET", "/api/v1/admin/users/{id}", "one"),
        ("POST", "/api/v1/admin/users", "save"),
        ("PUT", "/api/v1/admin/users", "save"),
        ("POST", "/api/v1/admin/users/hook/<?>", "hook"),
        ("GET", "/health", "health"),
    ]
    assert not (tmp_path / "ran").exists()


def test_uv(tmp_path):
    assert columns(found(tmp_path, "python-uv")["members"], "name", "path", "depends_on") == [
        ("cli", "libs/cli", ["shop-core"]),
        ("shop-core", "libs/core", None),
    ]


def test_planted_values_reach_no_output(tmp_path):
    planted = {path: text for files in STACKS.values() for path, text in files.items()}
    planted[".env"] = f"KEY={MARKER}"
    for path, text in planted.items():
        put(tmp_path, path, text)
    printed = install(tmp_path, "--tools", "all", "--fragments", ",".join(STACKS))
    printed += context(tmp_path, "status")
    written = {path: data for path, data in contents(tmp_path).items() if path not in planted}
    assert all(b"source: " in written[f".cltree/ontology/{id}.bootstrap.yaml"] for id in STACKS)
    assert MARKER not in printed
    assert [path for path, data in written.items() if MARKER.encode() in data] == []


def test_secret_files_are_never_opened_and_links_never_followed(tmp_path):
    root, opened = tmp_path / "project", []
    secrets = [".env", "k8s/db-secret.yaml", "k8s/token.yaml", "secrets/a.yaml", "secrets.py"]
    files = dict.fromkeys([*secrets, "a.tfvars", "a.log", "k8s/plain.yaml"], "a: b")
    for path, text in files.items():
        put(root, path, text)
    (root / "k8s/link.yaml").symlink_to(put(tmp_path, "outside.yaml", K8S["k8s/api.yaml"]))
    listeners = [opened.append]  # An audit hook cannot be removed.
    sys.addaudithook(lambda event, args: listeners and event == "open" and listeners[0](args[0]))
    extraction = extract(root, {}, *STACKS)
    listeners.clear()
    names = {os.path.relpath(path, root) for path in opened if isinstance(path, str | os.PathLike)}
    assert names & set(files) == {"k8s/plain.yaml"}
    assert load(extraction.files["k8s", "."]) == {
        "version": 1,
        "stack": "k8s",
        "not_read": ["k8s/db-secret.yaml", "k8s/link.yaml", "k8s/token.yaml"],
    }
    assert b"link.yaml # it is a symbolic link" in extraction.files["k8s", "."]


@pytest.mark.parametrize(
    ("id", "path", "text"),
    [
        ("prisma", "prisma/draft.prisma", f"model {MARKER} {{\n id Int"),
        ("k8s", "chart/a.yaml", f"apiVersion: v1\nkind: Pod\nmetadata:\n name: {{{{ {MARKER} }}}}"),
        ("k8s", "chart/b.yaml", f"{{{{- if .{MARKER} }}}}\napiVersion: v1\nkind: Pod"),
        ("k8s", "k8s/bomb.yaml", BOMB),
        ("k8s", "k8s/loop.yaml", "a: &a [*a]"),
        ("k8s", "k8s/large.yaml", "a: b\n" * 2_000_000),
        ("docker-compose", "compose.dev.yaml", f"services: {{a: {{environment: *{MARKER}}}}}"),
        ("nestjs", "src/draft.ts", f"@Controller('{MARKER}') class Draft {{ @Get("),
        ("fastapi", "app/draft.py", f"router = APIRouter({MARKER}"),
        ("fastapi", "app/large.py", "router = APIRouter()\n" + "#" * 2**21),
        ("python-uv", "libs/draft/pyproject.toml", f"[{MARKER}]\n[{MARKER}]"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_and_costs_no_other_fact(tmp_path, id, path, text):
    before = found(tmp_path, id)
    extraction = extract(tmp_path, {path: text}, id)
    [warning] = extraction.warnings
    assert path in warning and MARKER not in warning
    assert load(extraction.files[id, "."]) == before | {"not_read": [path]}


def test_odd_names_stay_text(tmp_path):
    path = 'app/a\x1b[2J\n"#: {b/page.tsx'
    text = extract(tmp_path, {path: ""}, "nextjs").files["nextjs", "."]
    assert b"\x1b" not in text
    assert load(text)["routes"][0]["source"] == path


def test_an_inner_scope_keeps_its_facts(tmp_path):
    put(tmp_path, "compose.yaml", "services: {outer: {}}")
    put(tmp_path, "api/compose.yaml", "services: {inner: {}}")
    wanted = [("base", ".", {}), ("docker-compose", ".", {}), ("docker-compose", "api", {})]
    files = facts.extract(tmp_path, wanted).files
    assert {scope: load(text)["services"] for (_, scope), text in files.items()} == {
        ".": [{"name": "outer", "source": "compose.yaml"}],
        "api": [{"name": "inner", "source": "api/compose.yaml"}],
    }


def test_one_listing_lasts_for_its_block(tmp_path):
    with one_listing():
        assert survey_of(tmp_path) is survey_of(tmp_path)
    assert survey_of(tmp_path) is not survey_of(tmp_path)


def test_the_system_graph(tmp_path):
    empty = load(facts.draft_system_graph(tmp_path, "shop", extract(tmp_path, {}, *STACKS)))
    assert list(empty) == ["version", "name", "invariants", "open_questions"]
    extraction = extract(tmp_path, PRISMA | COMPOSE | FASTAPI, *STACKS)
    graph = load(facts.draft_system_graph(tmp_path, "shop", extraction))
    assert list(graph) == list(empty)
    assert "Which part of the system may write each model?" in graph["open_questions"]


def test_a_trailing_comma_in_a_manifest_is_named(tmp_path):
    put(tmp_path, "web/package.json", '{\n "dependencies": {"next": "15",\n}}')
    message = "skipped web/package.json: JSON allows no trailing comma; remove this one (line 2)"
    assert message in install(tmp_path)
    assert context(tmp_path, "status").count(message) == 1


@pytest.mark.parametrize("id", STACKS)
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_and_a_byte_order_mark_change_no_fact(tmp_path, id, line_end):
    clean = extract(tmp_path, STACKS[id], id).facts
    saved = {path: "\ufeff" + text.replace("\n", line_end) for path, text in STACKS[id].items()}
    assert extract(tmp_path, saved, id).facts == clean
