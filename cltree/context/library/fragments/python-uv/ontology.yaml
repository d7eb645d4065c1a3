version: 1
stack: python-uv
concepts:
  project:
    is: The declared dependencies, their groups, and tool settings.
    found_in: pyproject.toml
  lock:
    is: The exact versions, for every platform and workspace member.
    found_in: uv.lock
  environment:
    is: The installed packages, which uv sync can rebuild.
    found_in: .venv
