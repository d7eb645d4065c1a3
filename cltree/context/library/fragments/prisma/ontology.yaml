version: 1
stack: prisma
concepts:
  schema:
    is: The models and the datasource, from which the client and migrations are made.
    found_in: {{ schema_path }}
  migration:
    is: SQL that is applied once, in order, and recorded with its checksum.
    found_in: migrations/*/migration.sql, beside the schema
  client:
    is: The generated, typed query API.
    found_in: the output of the schema's generator block
