from tests.conftest import claude
from tests.e2e.conftest import project, start

__all__ = ["claude", "project", "start"]
