id: fastapi
version: 1
description: FastAPI routes, models and dependencies; finds blocking calls in async code after an edit.
capabilities:
  - {type: project_memory, source: memory.md, region: fastapi}
  - {type: ontology, source: ontology.yaml}
  - {type: executable_hook, source: blocking.sh, name: blocking, event: "PostToolUse:Edit"}
