import pytest

from tests.context.facts.routes import routes

COMMON = """import { All, Controller, Get, Module, Post, RequestMethod, Version, VersioningType,
  VERSION_NEUTRAL, applyDecorators } from '@nestjs/common';
import { NestFactory, RouterModule } from '@nestjs/core';
"""
USERS = "@Controller('users') class A { @Get() all() {} @Post(':id') one() {} }\n"


def project(code, set_up="", module="controllers: [A]", others=""):
    return f"""{others}
== src/main.ts
{COMMON}{code}
@Module({{ {module} }}) class Root {{}}
export async function start() {{
  const app = await NestFactory.create<any>(Root);
  {set_up}
  return app;
}}"""


def excluding(exclusions):
    return project(USERS, f"app.setGlobalPrefix('api', {{ exclude: [{exclusions}] }});")


CASES = {
    "constants and enums from other files": (
        project(
            "import { At, PATHS, V } from './names'; import * as names from 'src/names/at';\n"
            "@Controller(At.Users) class A { @Get(`${PATHS.one}/x`) a() {}\n"
            "@Get([names.Keys.B + '/y', process.env.P ?? 'p']) b() {} }",
            "app.setGlobalPrefix(V);",
            others='== tsconfig.json\n{"compilerOptions": {"baseUrl": "./", /* a */},}\n'
            "== src/names/index.ts\nexport * from './at'; export const V = 'v1';\n"
            "== src/names/at.ts\nexport enum At { Users = 'users' }\n"
            "export const PATHS = { one: ':id' } as const; export class Keys { static B = 'b' }",
        ),
        "GET /v1/users/:id/x, GET /v1/users/<?>, GET /v1/users/b/y",
    ),
    "RouterModule": (
        project(
            USERS + "@Controller('b') class B { @Get() b() {} }\n"
            "@Module({ controllers: [A] }) class M {} @Module({ controllers: [B] }) class N {}\n"
            "const tree = [{ path: 'admin', module: M, children: [{ path: 'in', module: N }] }];",
            "app.setGlobalPrefix('api');",
            "imports: [M, N, RouterModule.register(tree)]",
        ),
        "GET /api/admin/in/b, GET /api/admin/users, POST /api/admin/users/:id",
    ),
    "a RouterModule that cannot be read": (
        project(
            USERS + "@Module({ controllers: [A] }) class M {}",
            module="imports: [M, RouterModule.register([M].map(module => ({path: 'x', module})))]",
        ),
        "GET /<?>/users, POST /<?>/users/:id",
    ),
    "inheritance": (
        project(
            "import { Base } from './base';\n"
            "@Controller('a') class A extends Base { hidden() {} @Get('own') moved() {} }\n"
            "class B extends A {}\n"
            "function crud(at: string) { class C { @Post(at) c() {} } return C; }\n"
            "@Controller('c') class C extends crud('made') {}",
            module="controllers: [B, C]",
            others=f"== src/base.ts\n{COMMON}export abstract class Base {{\n"
            "@Get() all() {} @Get('h') hidden() {} @Get('m') moved() {} }",
        ),
        "GET /a, GET /a/own, POST /c/made",
    ),
    "decorators of the project's own": (
        project(
            "const Admin = (at: string) => applyDecorators(Controller(`admin/${at}`));\n"
            "@Admin('a') class A { @Get('top') @Post('lower') a() {} }"
        ),
        "GET /admin/a/top",
    ),
    "an excluded parameter": (excluding("'users/:name'"), "GET /api/users, POST /users/:id"),
    "an excluded wildcard": (excluding("'users/{*rest}'"), "GET /users, POST /users/:id"),
    "an older wildcard": (excluding("'users/(.*)'"), "GET /users, POST /users/:id"),
    "a wildcard that needs a segment": (
        excluding("'users/*rest'"),
        "GET /api/users, POST /users/:id",
    ),
    "an excluded method": (
        excluding("{ path: 'users', method: RequestMethod.POST }, 'other*x'"),
        "GET /api/users, POST /api/users/:id",
    ),
    "an exclusion that cannot be read": (
        excluding("process.env.X ?? 'users'"),
        "GET /<?>/users, POST /<?>/users/:id",
    ),
    "versions": (
        project(
            "@Controller({ path: 'a', version: ['1', VERSION_NEUTRAL] })\n"
            "class A { @Get() a() {} @Version('2') @Post() b() {} }",
            "app.enableVersioning({ type: VersioningType.URI, prefix: 'r' });",
        ),
        "GET /a, GET /r1/a, POST /r2/a",
    ),
    "versions in a header": (
        project(
            USERS,
            "app.enableVersioning({ type: VersioningType.HEADER, header: 'v',"
            "defaultVersion: '1' })",
        ),
        "GET /users, POST /users/:id",
    ),
    "a prefix under a condition": (
        project(USERS, "if (process.env.X) app.setGlobalPrefix('api');"),
        "GET /<?>/users, POST /<?>/users/:id",
    ),
    "a prefix set in another file": (
        project(
            USERS + "import { setUp } from './lib/set-up';",
            "setUp(app);",
            others="== src/lib/set-up.ts\nexport const setUp = (it) => it.setGlobalPrefix('api');",
        ),
        "GET /api/users, POST /api/users/:id",
    ),
    "folders named like tests": (
        project(
            "import { A } from './fixtures/a'; import B from './vendor/b';",
            module="controllers: [A, B]",
            others=f"== src/fixtures/a.ts\n{COMMON}"
            f"@Controller('a') export class A {{ @Get() a() {{}} }}"
            f"\n== src/vendor/b.ts\n{COMMON}"
            f"@Controller('b') export default class B {{ @Get() a() {{}} }}"
            f"\n== test/fake.ts\n{COMMON}{USERS}",
        ),
        "GET /a, GET /b",
    ),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_a_route_is_right_or_marked_unknown(tmp_path, text, expected):
    assert routes(tmp_path, "nestjs", text) == expected.split(", ")


def test_each_application_has_its_own_prefix(tmp_path):
    one = project(USERS, "app.setGlobalPrefix('one');").replace("src/", "apps/one/")
    assert routes(tmp_path, "nestjs", one + project(USERS)) == [
        "GET /one/users",
        "GET /users",
        "POST /one/users/:id",
        "POST /users/:id",
    ]


def test_what_a_package_or_a_broken_file_adds_is_unknown(tmp_path):
    text = "== a.ts\nimport { Crud } from 'crud'; @Controller('a') class A extends Crud {}\n"
    assert routes(tmp_path, "nestjs", text) == ["<?> /a/<?>"]
    assert routes(tmp_path, "nestjs", "== main.ts\nNestFactory.create(") == ["<?> /<?>/a/<?>"]


def test_with_no_module_to_tell_a_controller_in_src_counts(tmp_path):
    text = f"== src/fixtures/a.ts\n{USERS}== test/b.ts\n{USERS.replace('users', 'fake')}"
    assert routes(tmp_path, "nestjs", text) == ["GET /users", "POST /users/:id"]


def test_an_application_that_serves_nothing_adds_no_routes(tmp_path):
    text = project(USERS + "export { Root };", "app.setGlobalPrefix('api');")
    text += "\n== docs.ts\nimport { Root } from './src/main'; write(await NestFactory.create(Root))"
    assert routes(tmp_path, "nestjs", text) == ["GET /api/users", "POST /api/users/:id"]


@pytest.mark.parametrize(
    "code",
    [
        "const P = {at: 'a'}; Object.assign(P, {at: 'b'}); const AT = P.at;",
        "const AT = ['a', 'b']; AT.pop();",
        "const hook = (token) => `${token}`; const AT = hook('hunter');",
    ],
)
def test_a_path_that_is_changed_later_or_is_a_token_is_unknown(tmp_path, code):
    project = (
        "== src/a.controller.ts\nimport {Controller, Get} from '@nestjs/common';\n"
        f"{code}\n@Controller(AT) export class A {{ @Get() x() {{}} }}"
    )
    assert routes(tmp_path, "nestjs", project) == ["GET /<?>"]
