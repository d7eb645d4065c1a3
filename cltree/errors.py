"""Expected failures. The command line prints each as one line."""


class CltreeError(Exception):
    """Something was refused or failed, and the message names the cause."""

    exit_status = 1


class UsageError(CltreeError):
    """The command line is wrong."""

    exit_status = 2
