id: nextjs
version: 1
description: Next.js server and client boundaries; lints a file after an edit.
capabilities:
  - {type: project_memory, source: memory.md, region: nextjs}
  - {type: ontology, source: ontology.yaml}
  - {type: scoped_rule, source: app-router.md, name: nextjs-app-router}
  - {type: executable_hook, source: lint.sh, name: lint, event: "PostToolUse:Edit"}
