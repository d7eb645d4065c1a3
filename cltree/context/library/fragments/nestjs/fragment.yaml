id: nestjs
version: 1
description: NestJS modules, injection and validation; lints a file after an edit.
capabilities:
  - {type: project_memory, source: memory.md, region: nestjs}
  - {type: ontology, source: ontology.yaml}
  - {type: executable_hook, source: lint.sh, name: lint, event: "PostToolUse:Edit"}
