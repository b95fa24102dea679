"""The exceptions that users see without a traceback."""


class KgpipeError(Exception):
    """A mistake that the user can mend. The message gives the cause and the remedy, in a line or two."""

    exit_code = 2


class MachineFailure(KgpipeError):
    """A device, the memory or a file system failed. No document is to blame, so the work must be retried."""

    exit_code = 6
