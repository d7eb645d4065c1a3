"""Kubernetes resources. Only names are read from a Secret, a ConfigMap or a container's env."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cltree.context.facts.documents import list_at, table_at, text_at, yaml_documents
from cltree.context.facts.scope import Fact, Facts, ScopeFiles, Unparsable, fact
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


def extract(scope: ScopeFiles) -> Facts:
    folder = scope.path_param("manifests_path", "k8s") + "/"
    texts: dict[str, str | None] = dict(scope.sources("yaml", "yml", holding=r"(?m)^apiVersion:"))
    texts = {path: None for path in scope.paths("yaml", "yml") if path.startswith(folder)} | texts
    found = [
        (path, resource)
        for path in sorted(texts)
        for resource in scope.parse(path, _resources, texts[path]) or ()
    ]
    workloads = [resource for _, resource in found if _pod(resource)]
    return {"resources": [_describe(resource, workloads, path) for path, resource in found]}


def _resources(text: str) -> list[Any]:
    items = [it for whole in yaml_documents(text) for it in list_at(whole, "items") or [whole]]
    resources = [it for it in items if text_at(it, "kind") and text_at(it, "metadata", "name")]
    if any("{{" in _label(resource) for resource in resources):
        raise Unparsable("it is a template")
    return resources


def _label(resource: Any) -> str:
    return f"{resource['kind']}/{resource['metadata']['name']}"


def _pod(resource: Any) -> dict[str, Any]:
    if resource["kind"] == "Pod":
        return table_at(resource)
    owner = at(resource, "spec", "jobTemplate") or resource
    return table_at(owner, "spec", "template")


def _describe(resource: Any, workloads: list[Any], path: str) -> Fact:
    spec, pod = at(resource, "spec"), at(_pod(resource), "spec")
    containers = [*list_at(pod, "initContainers"), *list_at(pod, "containers")]
    is_service = resource["kind"] == "Service"
    return fact(
        kind=resource["kind"],
        name=resource["metadata"]["name"],
        namespace=text_at(resource, "metadata", "namespace"),
        images=sorted({text_at(container, "image") for container in containers} - {""}),
        schedule=text_at(spec, "schedule"),
        ports=[text_at(port, "port") for port in list_at(spec, "ports")] if is_service else [],
        hosts=sorted({text_at(rule, "host") for rule in list_at(spec, "rules")} - {""}),
        selects=_selected(resource, workloads) if is_service else [],
        routes_to=sorted(set(_backends(spec))),
        uses=sorted(set(_used(pod, containers))),
        source=path,
    )


def _selected(service: Any, workloads: list[Any]) -> list[str]:
    selector = table_at(service, "spec", "selector")
    labels = {
        _label(workload)
        for workload in workloads
        if selector
        and _namespace(workload) == _namespace(service)
        and selector.items() <= table_at(_pod(workload), "metadata", "labels").items()
    }
    return sorted(labels)


def _namespace(resource: Any) -> str:
    return text_at(resource, "metadata", "namespace") or "default"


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
