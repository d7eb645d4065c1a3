id: python-uv
version: 1
description: Python projects managed with uv; runs ruff on a file after an edit.
params:
  test_command:
    default: uv run pytest
    description: The command that runs the tests
capabilities:
  - {type: project_memory, source: memory.md, region: python-uv}
  - {type: ontology, source: ontology.yaml}
  - {type: executable_hook, source: ruff.sh, name: ruff, event: "PostToolUse:Edit"}
