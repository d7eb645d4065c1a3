id: base
version: 1
description: Working rules, the project's context at each start, handoffs, and a reminder of uncommitted work.
capabilities:
  - {type: project_memory, source: memory.md, region: base}
  - {type: skill, source: load-context.md, name: load-context}
  - {type: slash_command, source: reload-context.md, name: reload-context}
  - {type: executable_hook, source: uncommitted.sh, name: uncommitted, event: SessionStart}
  - {type: skill, source: enrich-context.md, name: enrich-context}
  - {type: skill, source: setup-context.md, name: setup-context}
  - {type: slash_command, source: handoff.md, name: handoff}
  # Not on a resume, whose history holds the text already.
  - type: executable_hook
    source: context.sh
    name: context
    event: SessionStart:startup|clear|compact
    adapters_supported: [claude-code, codex]
  - type: executable_hook
    source: context.sh
    name: context-cursor
    event: SessionStart
    adapters_supported: [cursor]
