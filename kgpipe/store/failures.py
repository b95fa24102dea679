"""The failures that a scheduler may want to tell apart, each with its exit code."""

from kgpipe.errors import KgpipeError


class InputRefused(KgpipeError):
    """The input would harm the graph: nothing readable, too many rejects, or too much pruned or replaced."""

    exit_code = 3


class OutputBusy(KgpipeError):
    """Another run has the graph, or changed it first."""

    exit_code = 4


class StorageFailure(KgpipeError):
    """The output could not be read or written."""

    exit_code = 5
