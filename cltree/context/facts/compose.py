"""Compose services. Only the keys named here are read: never environment, command or args."""

from __future__ import annotations

import re
from typing import Any

from cltree.context.facts.documents import list_at, names_at, table_at, text_at, yaml_documents
from cltree.context.facts.scope import Fact, Facts, ScopeFiles, fact

_COMPOSE_FILE = re.compile(r"(^|/)(docker-)?compose([.-][^/]*)?\.ya?ml$", re.IGNORECASE)


def extract(scope: ScopeFiles) -> Facts:
    return {
        "services": [
            _service(name, service, table_at(document, "volumes"), path)
            for path in scope.paths("yaml", "yml")
            if _COMPOSE_FILE.search(path) and not scope.is_aside(path)
            for document in scope.parse(path, yaml_documents) or ()
            for name, service in table_at(document, "services").items()
        ]
    }


def _service(name: str, service: Any, volumes: dict[str, Any], path: str) -> Fact:
    build = text_at(service, "build") or text_at(service, "build", "context")
    mounted = [
        text_at(mount, "source") or text_at(mount).partition(":")[0]
        for mount in list_at(service, "volumes")
    ]
    return fact(
        name=name,
        image=text_at(service, "image"),
        build=re.sub(r"(?<=://)[^/]*@|\?.*", "", build),  # A URL may carry a token.
        ports=[_port(port) for port in list_at(service, "ports")],
        depends_on=names_at(service, "depends_on"),
        volumes=[volume for volume in mounted if volume in volumes],
        profiles=names_at(service, "profiles"),
        source=path,
    )


def _port(port: Any) -> str:
    sides = (text_at(port, "published"), text_at(port, "target"))
    return text_at(port) or ":".join(filter(None, sides))
