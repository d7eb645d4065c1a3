import pytest

from tests.context.facts.routes import extracted, routes


def empty(paths):
    return "".join(f"== {path}\n" for path in paths.split())


CASES = {
    "folders named like tests": (
        empty("app/tests/page.tsx app/fixtures/page.tsx app/vendor/page.tsx pages/e2e/index.js")
        + empty("pages/test.tsx") + "== app/secrets/route.ts\nexport const GET = () => 1",
        "/e2e, /fixtures, /test, /tests, /vendor, GET /secrets",
    ),
    "groups, slots and interceptions": (
        empty("app/(a)/x/page.tsx app/(a)/x/@side/page.tsx app/(a)/x/@side/only/page.tsx")
        + empty("app/@modal/(.)x/page.tsx app/y/(..)x/page.tsx app/_own/page.tsx")
        + empty("app/%5Fseen/page.tsx app/[[...all]]/page.tsx app/notes/page.mdx"),
        "/[[...all]], /_seen, /x, /x/only",
    ),
    "src is second": (empty("app/a/page.tsx src/app/b/page.tsx"), "/a"),
    "pageExtensions": (
        "== next.config.js\nmodule.exports = { pageExtensions: ['page.tsx', 'mdx'] }\n"
        + empty("pages/a.page.tsx pages/part.tsx pages/_app.page.tsx pages/b/index.mdx")
        + empty("app/c/page.page.tsx app/d/page.tsx"),
        "/a, /b, /c",
    ),
    "plugins and imports": (
        "== at.mjs\nexport const basePath = '/docs'\n"
        "== next.config.mjs\nimport { basePath } from './at.mjs'; import mdx from '@next/mdx'\n"
        "const config = { basePath }; export default async () => mdx({})(config)\n"
        + empty("pages/a.js"),
        "/docs/a",
    ),
    "a basePath that is set later": (
        "== next.config.js\nconst c = {}; if (process.env.A) c.basePath = '/a'\n"
        "module.exports = c\n"
        + empty("pages/a.js"),
        "/<?>/a",
    ),
    "a basePath with an unknown end": (
        "== next.config.js\nmodule.exports = { basePath: '/a' + process.env.B }\n"
        + empty("pages/a.js"),
        "/a<?>/a",
    ),
    "the basePath of a redirect": (
        "== next.config.js\nmodule.exports = { redirects: async () => [{ basePath: false }] }\n"
        + empty("pages/a.js"),
        "/a",
    ),
    "pageExtensions that cannot be read": (
        "== next.config.js\nmodule.exports = { pageExtensions: process.env.E.split(',') }\n"
        + empty("pages/a.page.js"),
        "/<?>",
    ),
    "handlers from elsewhere": (
        "== lib/h.ts\nexport const { PUT, x: POST } = handlers\n"
        "== app/a/route.ts\nexport * from '../../lib/h'; const s = 'export function GET'\n"
        "== app/b/route.ts\nexport * from 'a-package'\n",
        "<?> /b, POST PUT /a",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("project", "expected"), CASES.values(), ids=CASES)
def test_a_route_is_right_or_marked_unknown(tmp_path, project, expected):
    assert routes(tmp_path, "nextjs", project) == expected.split(", ")


def test_a_broken_handler_keeps_its_path_and_is_named(tmp_path):
    project = "== app/a/route.ts\n\nexport function GET( {"
    assert routes(tmp_path, "nextjs", project) == ["<?> /a"]
    [warning] = extracted(tmp_path, "nextjs", project).warnings
    assert warning == "skipped app/a/route.ts: it does not parse (line 2)"
