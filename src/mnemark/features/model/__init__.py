"""The optional model. It runs only when asked, never in a hook, and all that it finds goes to the inbox."""

from mnemark.features.model.distilling import distill
from mnemark.features.model.endpoint import is_configured
from mnemark.features.model.runs import Run
from mnemark.features.model.scanning import scan

__all__ = ["Run", "distill", "is_configured", "scan"]
