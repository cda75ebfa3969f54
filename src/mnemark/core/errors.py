"""The errors that mnemark raises on purpose. Codes are stable; messages say what to do next."""


class MnemarkError(Exception):
    """A failure with a stable `code`, fit to show to a person or a model."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Refused(MnemarkError):
    """The request is invalid or not allowed. Nothing was changed."""


class NotFound(MnemarkError):
    """What was named does not exist."""

    def __init__(self, message: str, code: str = "not-found") -> None:
        super().__init__(code, message)


class Excluded(MnemarkError):
    """The user has turned memory off for this folder."""

    def __init__(self, folder: str) -> None:
        advice = "Work from another folder, or see `mnemark config get projects.exclude` and `projects.allow`."
        super().__init__("excluded", f"Memory is off for {folder}. {advice}")


class StoreError(MnemarkError):
    """The config or the store cannot be used as it is."""
