"""Kubernetes resources. Only names are read from a Secret, a ConfigMap or a container's env."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import Any

from cltree.context.facts.documents import list_at, table_at, text_at, yaml_documents
from cltree.context.facts.helm import chart_documents
from cltree.context.facts.scope import UNKNOWN, Fact, Facts, ScopeFiles, Unparsable, as_prefix, fact
from cltree.context.library.survey import at

_REFERENCES = {
    "secretRef": ("Secret", "name"),
    "secretKeyRef": ("Secret", "name"),
    "secret": ("Secret", "secretName"),
    "configMapRef": ("ConfigMap", "name"),
    "configMapKeyRef": ("ConfigMap", "name"),
    "configMap": ("ConfigMap", "name"),
    "persistentVolumeClaim": ("PersistentVolumeClaim", "claimName"),
}


_MANIFEST = r"""(?m)^[ {]*["']?apiVersion["']?:"""


def extract(scope: ScopeFiles) -> Facts:
    resources: list[Fact] = []
    services: list[tuple[Fact, str, dict[str, Any]]] = []
    workloads = _Workloads()
    for path, chart, resource in _read(scope):
        namespace = text_at(resource, "metadata", "namespace") or "default"
        # Two charts' unknown namespaces need not be the same one.
        namespace += chart if UNKNOWN in namespace else ""
        resources.append(_describe(resource, chart, path))
        workloads.add(_label(resource), namespace, table_at(_pod(resource), "metadata", "labels"))
        if resource["kind"] == "Service":
            selector = at(resource, "spec", "selector")
            selector = {UNKNOWN: ""} if selector == UNKNOWN else table_at(selector)
            services.append((resources[-1], namespace, selector))
    for service, namespace, selector in services:
        source = service.pop("source")
        service |= fact(selects=workloads.selected(namespace, selector), source=source)
    return {"resources": resources}


def _read(scope: ScopeFiles) -> Iterator[tuple[str, str, Any]]:
    """Each resource, after its file and its chart's folder."""
    folder = scope.path_param("manifests_path", "k8s") + "/"
    paths = scope.paths("yaml", "yml")
    charts = {
        as_prefix(posixpath.dirname(path))
        for path in paths
        if posixpath.basename(path).casefold() == "chart.yaml" and not scope.is_aside(path)
    }
    for path in paths:
        above, inside, _ = f"/{path}".rpartition("/templates/")
        chart = posixpath.normpath(above[1:]) if inside and as_prefix(above[1:]) in charts else ""
        if chart:
            is_partial = posixpath.basename(path).startswith("_")
            found = None if is_partial else scope.parse(path, _templated_resources)
        elif path.startswith(folder):
            found = scope.parse(path, _plain_resources)
        else:
            text = None if scope.is_aside(path) else scope.text_holding(path, _MANIFEST)
            found = scope.parse(path, _plain_resources, text) if text else None
        yield from ((path, chart, resource) for resource in found or ())


def _items(documents: list[Any]) -> list[Any]:
    items = (it for whole in documents for it in list_at(whole, "items") or [whole])
    return [it for it in items if text_at(it, "kind")]


def _plain_resources(text: str) -> list[Any]:
    resources = [it for it in _items(yaml_documents(text)) if text_at(it, "metadata", "name")]
    if any("{{" in _label(resource) for resource in resources):
        raise Unparsable("it is a template outside a Helm chart")
    return resources


def _templated_resources(text: str) -> list[Any]:
    if not (resources := _items(documents := chart_documents(text))):
        if "include" in text and not any(documents):
            raise Unparsable("all of it comes from another template")
        return []
    for it in resources:
        name = text_at(it, "metadata", "name") or UNKNOWN
        it["metadata"] = table_at(it, "metadata") | {"name": name}
    return resources


class _Workloads:
    """Indexed by pod label, so that a Service looks only at those that may be its own."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._with_label: dict[tuple[str, str, str], set[int]] = {}

    def add(self, name: str, namespace: str, labels: dict[str, Any]) -> None:
        for key, value in labels.items():
            self._with_label.setdefault((namespace, key, str(value)), set()).add(len(self._names))
        self._names.append(name)

    def selected(self, namespace: str, selector: dict[str, Any]) -> list[str]:
        if any(UNKNOWN in f"{key}{value}" for key, value in selector.items()):
            return [UNKNOWN]
        groups = [self._with_label.get((namespace, k, str(v)), set()) for k, v in selector.items()]
        smallest, *others = sorted(groups, key=len) or [set()]
        return sorted({self._names[it] for it in smallest if all(it in other for other in others)})


def _label(resource: Any) -> str:
    return f"{resource['kind']}/{resource['metadata']['name']}"


def _pod(resource: Any) -> dict[str, Any]:
    if resource["kind"] == "Pod":
        return table_at(resource)
    owner = at(resource, "spec", "jobTemplate") or resource
    return table_at(owner, "spec", "template")


def _describe(resource: Any, chart: str, path: str) -> Fact:
    spec, pod = at(resource, "spec"), at(_pod(resource), "spec")
    containers = [*list_at(pod, "initContainers"), *list_at(pod, "containers")]
    is_service = resource["kind"] == "Service"
    return fact(
        kind=resource["kind"],
        name=resource["metadata"]["name"],
        namespace=text_at(resource, "metadata", "namespace"),
        images=sorted({text_at(container, "image") for container in containers} - {""}),
        schedule=text_at(spec, "schedule"),
        ports=_ports(spec) if is_service else [],
        hosts=sorted({text_at(rule, "host") for rule in list_at(spec, "rules")} - {""}),
        routes_to=sorted(set(_backends(spec))),
        uses=sorted(set(_used(pod, containers))),
        chart=chart,
        source=path,
    )


def _ports(spec: Any) -> list[str]:
    listed = [UNKNOWN] if at(spec, "ports") == UNKNOWN else list_at(spec, "ports")
    return [UNKNOWN if port == UNKNOWN else text_at(port, "port") for port in listed]


def _backends(spec: Any) -> Iterator[str]:
    rules = list_at(spec, "rules")
    paths = [path for rule in rules for path in list_at(rule, "http", "paths")]
    names = [
        text_at(spec, "defaultBackend", "service", "name"),
        *(text_at(path, "backend", "service", "name") for path in paths),
        *(text_at(backend, "name") for rule in rules for backend in list_at(rule, "backendRefs")),
    ]
    return (f"Service/{name}" for name in names if name)


def _used(pod: Any, containers: list[Any]) -> Iterator[str]:
    holders = list(list_at(pod, "volumes"))
    for container in containers:
        holders += list_at(container, "envFrom")
        holders += [at(variable, "valueFrom") for variable in list_at(container, "env")]
    for holder in holders:
        for key, (kind, name_key) in _REFERENCES.items():
            if name := text_at(holder, key, name_key):
                yield f"{kind}/{name}"
