id: prisma
version: 1
description: Prisma schemas, migrations and queries; validates the schema after an edit.
params:
  schema_path:
    default: prisma/schema.prisma
    description: Where the Prisma schema is
capabilities:
  - {type: project_memory, source: memory.md, region: prisma}
  - {type: ontology, source: ontology.yaml}
  - {type: scoped_rule, source: migrations.md, name: prisma-migrations}
  - {type: executable_hook, source: validate.sh, name: validate, event: "PostToolUse:Edit"}
