import pytest

from tests.context.facts.routes import extracted, routes

MAIN = "== main.py\nfrom fastapi import APIRouter, FastAPI\n"
APP = f"{MAIN}app = FastAPI()\n"


def router(path, prefix="/users"):
    return f"""
== {path}
from fastapi import APIRouter
router = APIRouter(prefix="{prefix}")
@router.get("/all")
def everything(): ...
"""


TWO = router("api/users.py") + router("api/items.py", "/items") + "== api/__init__.py\n"
BOTH = f"{TWO}{APP}from api import items, users\n"
CASES = {
    "a loop over routers": (
        BOTH + "for it in (users.router, items.router):\n app.include_router(it, prefix='/api')",
        "GET /api/items/all, GET /api/users/all",
    ),
    "a loop over modules and prefixes": (
        BOTH + "for at, it in {'a': users, 'b': items}.items():\n"
        " app.include_router(it.router, prefix=f'/{at}')",
        "GET /a/users/all, GET /b/items/all",
    ),
    "a loop over versions": (
        BOTH + "ALL = [users.router]\nALL.append(items.router)\nfor n in [1, 2]:\n"
        " for it in ALL: app.include_router(it, prefix=f'/v{n}')",
        "GET /v1/items/all, GET /v1/users/all, GET /v2/items/all, GET /v2/users/all",
    ),
    **{
        f"a list after {change}": (
            BOTH + f"OLD = ALL = ['/v0', '/v1']\n{change}\n"
            "for at in ALL: app.include_router(users.router, prefix=at)\n"
            "app.include_router(items.router)",
            "GET /items/all, GET <?>/users/all",
        )
        for change in ("OLD.remove('/v0')", "ALL.insert(0, '/v2')", "del ALL[0]", "OLD[0] = '/v2'")
    },
    **{
        f"a table after {change}": (
            BOTH + f"OLD = ALL = {{'/a': users, '/b': items}}\n{change}\n"
            "for at, it in ALL.items(): app.include_router(it.router, prefix=at)",
            "GET <?>/items/all, GET <?>/users/all",
        )
        for change in ("del ALL['/a']", "OLD.pop('/a')")
    },
    "a prefix that a condition assigns": (
        BOTH + "at = '/old'\nif at := read(): app.include_router(users.router, prefix=at)\n"
        "app.include_router(items.router)",
        "GET /items/all, GET <?>/users/all",
    ),
    "a prefix that grows in a loop": (
        BOTH + "at = '/a'\nwhile more():\n"
        " app.include_router(users.router, prefix=at)\n at += '/b'\n"
        "for _ in [1]: pass\nelse: app.include_router(items.router, prefix='/c')",
        "GET /c/items/all, GET <?>/users/all",
    ),
    **{
        f"a token {how}": (f"{APP}{code}", "GET /<?>")
        for how, code in {
            "in a parameter": "def add(token='hunter'):\n"
            " @app.get(f'/{token}')\n def x(): ...\nadd()",
            "in a tuple": "a, SECRET = 'a', 'hunter'\n@app.get(f'/{SECRET}')\ndef x(): ...",
            "in settings": "class S: secret: str\ns = S(secret='hunter')\n"
            "@app.get(f'/{s.secret}')\ndef x(): ...",
        }.items()
    },
    "a loop that picks": (
        BOTH + "for it in [users, items]:\n"
        " app.include_router(it.router, prefix='/a' if it is users else '/b')",
        "GET <?>/items/all, GET <?>/users/all",
    ),
    "modules found at run time": (
        TWO + router("api/fixtures/views.py", "/games") + APP + "import importlib\n"
        "for name in 'users items fixtures.views'.split():\n"
        " app.include_router(importlib.import_module(f'api.{name}').router, prefix='/api')",
        "GET <?>/games/all, GET <?>/items/all, GET <?>/users/all",
    ),
    "routers that a function returns": (
        APP + "def crud(name, tail='/{id}'):\n router = APIRouter(prefix='/' + name)\n"
        " @router.get(tail)\n def one(): ...\n return router\n"
        "app.include_router(crud('cats'), prefix='/a')\n"
        "app.include_router(crud('dogs', tail='/x'))",
        "GET /a/cats/{id}, GET /dogs/x",
    ),
    "a factory that only the server calls": (
        TWO + MAIN + "def add(app, at='/wrong'):\n from api import users, items\n"
        " app.include_router(users.router, prefix=at)\n app.include_router(items.router)\n"
        "def create_app():\n app = FastAPI()\n add(app, '/api')\n return app",
        "GET /api/users/all, GET /items/all",
    ),
    "a prefix that depends on a condition": (
        BOTH + "import os\nat = '/a'\nif os.getenv('B'): at = '/b'\n"
        "app.include_router(users.router, prefix=at)\n"
        "app.include_router(items.router, prefix=os.getenv('P', '/p'))",
        "GET <?>/items/all, GET <?>/users/all",
    ),
    "a name used twice": (
        APP + "for at in ['/a', '/b']:\n r = APIRouter(prefix=at)\n"
        " r.add_api_route('/x', lambda: 1, methods=['put'])\n app.include_router(r)\n"
        "r = APIRouter()\nr.prefix = '/c'\nr.post('/y')(lambda: 1)\napp.include_router(r)",
        "POST /c/y, PUT /a/x, PUT /b/x",
    ),
    "constants, enums and options from other files": (
        TWO + "== names.py\nimport enum\nVERSION = 'v1'\nOPTIONS = dict(prefix='/o')\n"
        "class At(enum.Enum):\n API = '/api'\n" + APP + "from names import *\n"
        "import api.users\nfrom api.items import router as items\n"
        "app.include_router(api.users.router, prefix=f'{At.API.value}/{VERSION}')\n"
        "app.include_router(items, **OPTIONS)",
        "GET /api/v1/users/all, GET <?>/items/all",
    ),
    "a package that hides its module": (
        router("api/users.py") + "== api/__init__.py\nfrom .users import router as users\n"
        f"{APP}from api import users\napp.include_router(users, prefix='/api')",
        "GET /api/users/all",
    ),
    "constants that are set again from elsewhere": (
        "== names.py\nA = '/old'\n" + BOTH + "import names\nnames.A = '/a'\nB = '/old'\n"
        "def move():\n global B\n B = '/b'\nmove()\n"
        "app.include_router(users.router, prefix=names.A)\n"
        "app.include_router(items.router, prefix=B)",
        "GET /a/users/all, GET <?>/items/all",
    ),
    "a class": (
        APP + "class Cats:\n def __init__(self, at):\n  self.router = APIRouter(prefix=at)\n"
        "  self.router.add_api_route('/x', self.x)\n def x(self): ...\n"
        "app.include_router(Cats('/cats').router)",
        "GET /cats/x",
    ),
    "a subclass": (
        APP + "class Mine(APIRouter):\n def __init__(self): super().__init__(prefix='/m')\n"
        "r = Mine()\n@r.get('/x')\ndef x(): ...\napp.include_router(r)",
        "GET <?>/x",
    ),
    "mounts": (
        APP + "from fastapi.staticfiles import StaticFiles\nsub = FastAPI()\n"
        "@sub.get('/x')\ndef x(): ...\n@app.websocket('/ws')\ndef ws(): ...\n"
        "app.mount('/sub/', sub)\napp.mount('/s', StaticFiles(directory='.'))",
        "GET /sub/x, WEBSOCKET /ws",
    ),
    "folders named like tests": (
        router("fixtures/views.py", "/games") + router("vendor/views.py", "/vendor")
        + router("tests/fake.py") + APP + "import fixtures.views, vendor.views\n"
        "app.include_router(fixtures.views.router)\napp.include_router(vendor.views.router)",
        "GET /games/all, GET /vendor/all",
    ),
    "a circular import": (
        "== views.py\nfrom main import app\n@app.get('/x')\ndef x(): ...\n" + APP + "import views",
        "GET /x",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("project", "expected"), CASES.values(), ids=CASES)
def test_a_route_is_right_or_marked_unknown(tmp_path, project, expected):
    assert routes(tmp_path, "fastapi", project) == expected.split(", ")


def test_a_router_that_nothing_includes_has_an_unknown_start(tmp_path):
    assert routes(tmp_path, "fastapi", router("users.py") + APP) == ["GET <?>/users/all"]


def test_calls_and_loops_that_multiply_come_to_an_end(tmp_path):
    calls = "".join(f"def f{n}():\n for _ in L: f{n + 1}()\n" for n in range(8))
    project = f"{APP}L = {[*range(50)]}\n{calls}f0()\n@app.get('/x')\ndef x(): ..."
    assert routes(tmp_path, "fastapi", project) == ["GET /x"]


def test_a_file_left_out_for_its_folder_is_named(tmp_path):
    extraction = extracted(tmp_path, "fastapi", router("tests/fake.py") + APP)
    assert b"tests/fake.py # it is among tests" in extraction.files["fastapi", "."]
