"""The exceptions that users see without a traceback."""


class KgpipeError(Exception):
    """A mistake that the user can mend. The message gives the cause and the remedy, in a line or two."""

    exit_code = 2


class MachineFailure(KgpipeError):
    """A device, the memory or a file system failed. No document is to blame, so the work must be retried."""

    exit_code = 6


class InputRefused(KgpipeError):
    """The input would harm the graph: nothing readable, too many rejects, or too much pruned or replaced."""

    exit_code = 3


class OutputBusy(KgpipeError):
    """Another run has the graph, or changed it first."""

    exit_code = 4


class StorageFailure(KgpipeError):
    """The output could not be read or written."""

    exit_code = 5


class JobFailed(KgpipeError):
    """A cluster ended the job before its commit, or soon after."""

    exit_code = 1
