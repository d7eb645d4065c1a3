id: docker-compose
version: 1
description: Docker Compose services and volumes; validates a Compose file after an edit.
capabilities:
  - {type: project_memory, source: memory.md, region: docker-compose}
  - {type: ontology, source: ontology.yaml}
  - {type: scoped_rule, source: services.md, name: docker-compose-services}
  - {type: executable_hook, source: config.sh, name: config, event: "PostToolUse:Edit"}
