"""The one error that the command line shows without a traceback."""


class InputError(Exception):
    """Something the user can put right. The message names the cause."""


class CorpusUnavailable(InputError):
    """A public corpus is neither on disk nor downloadable."""
