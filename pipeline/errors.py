"""The one kind of error that is shown as a message instead of a traceback."""


class UserError(Exception):
    """Something the user can put right. The message says what, where and why."""
