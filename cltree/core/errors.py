"""Expected failures. The command line prints each as one line."""


class CltreeError(Exception):
    """Something was refused or failed, and the message names the cause."""

    exit_status = 1


class UsageError(CltreeError):
    """The command line is wrong."""

    exit_status = 2


def not_utf_8(error: UnicodeDecodeError) -> str:
    line = error.object.count(b"\n", 0, error.start) + 1
    return f"line {line} is not UTF-8"
