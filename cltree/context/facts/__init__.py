"""Facts that the bundled fragments draw from a project's files. No project code is run."""

from cltree.context.facts.extraction import Extraction, extract
from cltree.context.facts.system_graph import draft_system_graph

__all__ = ["Extraction", "draft_system_graph", "extract"]
