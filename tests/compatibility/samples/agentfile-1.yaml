# What `cltree context update` keeps current. Edit it freely.
version: 1
project:
  name: shop
tools:
  - claude-code
fragments:
  - id: base
    version: 1
