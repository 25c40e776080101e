"""The one exception that means "the input is at fault", as opposed to a bug."""


class InputError(ValueError):
    """A file or an option that cannot be used. The message is one line and names the cause."""
