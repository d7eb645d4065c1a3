id: k8s
version: 1
description: Kubernetes manifests; parses one after an edit, without a cluster.
params:
  manifests_path:
    default: k8s
    description: The folder of Kubernetes manifests
capabilities:
  - {type: project_memory, source: memory.md, region: k8s}
  - {type: ontology, source: ontology.yaml}
  - {type: scoped_rule, source: workloads.md, name: k8s-workloads}
  - {type: executable_hook, source: parse.sh, name: parse, event: "PostToolUse:Edit"}
