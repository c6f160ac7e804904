"""Errors that end a command with a message rather than a traceback."""


class CommandError(Exception):
    """Something went wrong that the user did not type."""

    exit_status = 1


class UsageError(CommandError):
    """Bad usage, configuration or input."""

    exit_status = 2
