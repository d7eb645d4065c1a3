"""What people wrote arrives whole, and the facts as summaries in the room that is left."""

import json
import re
import subprocess

import pytest

from cltree.context.facts.yaml_text import yaml_text
from cltree.context.handoff import delivery
from cltree.context.handoff.fact_items import fact_items
from tests.context.running import context, install, put

ROUTES = ".cltree/ontology/fastapi.bootstrap.yaml"
# As release 0.1.0 drafted it.
OLD_GRAPH = """\
# Drafted once by cltree. It is yours now: correct it and add to it.
version: 1
name: shop
invariants:
  - "Secrets stay out of the repository and out of context files."
  - "Where this file and the code disagree, the code is right: correct this file."
entities:
  - {name: /gone, kind: fastapi-api, source: app/gone.py}
  - {name: Coupon, kind: model, source: prisma/schema.prisma}
  - {name: Order, kind: model, source: prisma/schema.prisma}
  - {name: User, kind: model, source: prisma/schema.prisma}
relationships:
  - {from: Order, kind: belongs_to, to: Coupon, source: prisma/schema.prisma, through: coupon}
open_questions:
  - "What is the project for, and who uses it?"
"""


def write_code(root, areas, each, models):
    for area in range(areas):
        handlers = (f'@router.get("/r{n}")\ndef r{n}(): ...\n' for n in range(each))
        head = f'from fastapi import APIRouter\nrouter = APIRouter(prefix="/api/area{area}")\n'
        put(root, f"app/area{area}.py", head + "".join(handlers))
    schema = ""
    for n in range(models):
        schema += f"model Model{n} {{\n  id Int @id\n"
        for other in range(max(0, n - 2), n):
            schema += f"  up{other} Model{other} @relation(fields: [id], references: [id])\n"
        for other in range(n + 1, min(models, n + 3)):
            schema += f"  down{other} Model{other}[]\n"
        schema += "}\n"
    put(root, "prisma/schema.prisma", schema)
    install(root, "--fragments", "fastapi,prisma")


def delivered(root):
    context(root, "update", "--apply", "--yes")
    text = (root / delivery.SESSION_FILE).read_text()
    assert len(text.encode()) <= delivery.MOST_BYTES
    return text


def add_to_graph(root, text):
    graph = root / "system_graph.yaml"
    graph.write_text(graph.read_text() + text)


def notes(count, word):
    return "".join(f"  - {word} {n} must hold after every single change\n" for n in range(count))


def git(root, *arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def test_a_line_of_yours_and_the_relation_come_before_sixty_routes(tmp_path):
    write_code(tmp_path, areas=6, each=10, models=2)
    add_to_graph(tmp_path, "rules:\n  - Only billing writes an order\n")
    text = delivered(tmp_path)
    assert text.index("Only billing writes an order") < text.index("- Model1 -> Model0 (up0)\n")
    assert len(re.findall(r"GET /api/area\d/r\d\n", text)) == 60
    assert "Too long" not in context(tmp_path, "status")


def test_three_hundred_routes_and_thirty_models(tmp_path):
    write_code(tmp_path, areas=30, each=10, models=30)
    add_to_graph(tmp_path, "rules:\n" + notes(15, "Rule"))
    put(tmp_path, ".cltree/ontology/prisma.enriched.yaml", "pitfalls:\n" + notes(20, "Pitfall"))
    context(tmp_path, "handoff", "--note", notes(15, "Step").strip())
    text = delivered(tmp_path)
    for written in (notes(15, "Rule"), notes(20, "Pitfall"), notes(15, "Step").strip()):
        assert written in text
    related = {
        (model, other)
        for model, others in re.findall(r"^- (Model\d+) -> (.*)", text, re.MULTILINE)
        for other in re.findall(r"Model\d+", others)
    }
    pairs = ((n, other) for n in range(30) for other in range(max(0, n - 2), n))
    assert related == {(f"Model{n}", f"Model{other}") for n, other in pairs}
    assert all(f"- /api/area{area} (10)" in text for area in range(30))
    assert f": {ROUTES}\nA summary. That file has the full list." in text
    assert (tmp_path / ROUTES).read_text().count("method: GET") == 300


def test_a_deleted_route_and_model_leave_the_text(tmp_path):
    write_code(tmp_path, areas=2, each=1, models=2)
    assert "/api/area1/r0" in delivered(tmp_path)
    (tmp_path / "app/area1.py").unlink()
    put(tmp_path, "prisma/schema.prisma", "model Model0 {\n  id Int @id\n}\n")
    text = delivered(tmp_path)
    assert "/api/area0/r0" in text
    assert "area1" not in text and "Model1" not in text


def test_status_names_what_people_wrote_and_does_not_fit(tmp_path):
    write_code(tmp_path, areas=1, each=1, models=2)
    enriched = ".cltree/ontology/prisma.enriched.yaml"
    put(tmp_path, enriched, "pitfalls:\n" + notes(200, "Pitfall"))
    text = delivered(tmp_path)
    assert "Pitfall 90 " in text and "[Cut here." in text and f"- {ROUTES}\n" in text
    assert f"only a part of {enriched}" in context(tmp_path, "status")
    assert json.loads(context(tmp_path, "status", "--json"))["too_long"] == [enriched]


def test_as_room_runs_out_the_largest_areas_stay_and_people_lose_nothing():
    sizes = {f"a{n:03}": 1 for n in range(300)} | {"yak": 20, "zebra": 30}
    routes = [
        {"method": "GET", "path": f"/{area}/{n}", "source": f"{area}.py"}
        for area, size in sizes.items()
        for n in range(size)
    ]
    facts = yaml_text("", {"version": 1, "stack": "fastapi", "routes": routes}).decode()
    seen = set()
    for length in range(100, 6850, 45):
        own = "x" * length + "\n"
        sources = [
            delivery.Source("graph", "g.yaml", own),
            delivery.Source("bootstrap", ROUTES, facts),
        ]
        text = delivery.compose_from(sources, []).text
        assert own in text and len(text.encode()) <= delivery.MOST_BYTES
        seen.add((text.count("/a"), "/zebra (30)" in text, "and 300 more areas" in text))
    assert seen == {(300, True, False), (0, True, True), (0, False, False)}


def spread(text):
    """As Prettier lays out a mapping that is too long for a line."""

    def lines(found):
        return "  - {\n" + "".join(f"      {it},\n" for it in found[1].split(", ")) + "    }"

    return re.sub(r"  - \{(.*)\}", lines, text)


@pytest.mark.parametrize(
    "saved",
    [
        str,
        spread,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("version: 1", 'version: "1"'),
    ],
)
def test_an_old_draft_gives_only_the_lines_that_people_touched(tmp_path, saved):
    write_code(tmp_path, areas=1, each=1, models=2)
    edited = saved(
        OLD_GRAPH.replace("Order, kind: model,", "Order, kind: model, note: final,").replace(
            "relationships:",
            "  - {name: Stripe, kind: service, source: docs/pay.md}\nrelationships:",
        )
    )
    edited = re.sub(r"(name: User,[^}]*\})", r"\1 # one for each tenant", edited)
    graph = tmp_path / "system_graph.yaml"
    graph.write_bytes(edited.encode())
    text = delivered(tmp_path)
    assert all(
        it in text for it in ("note: final", "Stripe", "name: User", "# one for each tenant")
    )
    assert not any(it in text for it in ("/gone", "Coupon", "relationships:"))
    assert graph.read_bytes() == edited.encode()


def test_history_tells_a_changed_value_from_the_draft_even_for_a_shallow_clone(tmp_path):
    root = tmp_path / "project"
    write_code(root, areas=1, each=1, models=2)
    put(root, "system_graph.yaml", OLD_GRAPH)
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "Draft")
    put(root, "system_graph.yaml", spread(OLD_GRAPH.replace("name: User", "name: Customer")))
    text = delivered(root)
    assert "Customer" in text and "Coupon" not in text
    git(root, "commit", "-am", "Correct")
    git(tmp_path, "clone", "--depth=1", root.as_uri(), "clone")
    assert delivery.compose(tmp_path / "clone").text == text


def test_items_read_back_as_written_in_any_layout():
    facts = [{"path": "/a/{id}, '#\"\\ é\x1b", "fields": {"id": "Int?"}, "keys": ["a", "b"]}]
    text = yaml_text("", {"routes": facts}).decode()
    assert [(item.section, item.fact) for item in fact_items(text)] == [("routes", facts[0])]
    formatted = "routes:\n  - {\n      path: 'it''s',\n      keys:\n        [a, b],\n    }\n"
    assert [item.fact for item in fact_items(formatted)] == [{"path": "it's", "keys": ["a", "b"]}]
