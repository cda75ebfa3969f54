"""The optional model. It runs only when asked, never in a hook, and all that it finds goes to the inbox."""

from mnemark.upkeep.llm.distilling import distill
from mnemark.upkeep.llm.endpoint import is_configured
from mnemark.upkeep.llm.runs import Run
from mnemark.upkeep.llm.scanning import scan

__all__ = ["Run", "distill", "is_configured", "scan"]
