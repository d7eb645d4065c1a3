version: 1
stack: k8s
concepts:
  workload:
    is: A Deployment, StatefulSet, DaemonSet or Job, which runs pods from a template.
    found_in: {{ manifests_path }}
  service:
    is: A stable address for the pods whose labels match its selector.
    found_in: manifests of kind Service
  configuration:
    is: Values for pods. Those read as environment variables change only on a restart.
    found_in: manifests of kind ConfigMap or Secret
  overlay:
    is: One environment's patches to a shared base.
    found_in: kustomization.yaml
