id: base
version: 1
description: Working rules, a way to load the project's context, and a reminder of uncommitted work.
capabilities:
  - {type: project_memory, source: memory.md, region: base}
  - {type: skill, source: load-context.md, name: load-context}
  - {type: slash_command, source: reload-context.md, name: reload-context}
  - {type: executable_hook, source: uncommitted.sh, name: uncommitted, event: SessionStart}
