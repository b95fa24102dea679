"""How many records a file that could not be read may have held."""

from kgpipe.errors import MachineFailure
from kgpipe.read.content import Content
from kgpipe.read.finding.files import FileSystem
from kgpipe.read.formats.detection import detect_format, holds_records
from kgpipe.read.limits import MIB
from kgpipe.read.opening import open_input
from kgpipe.read.shards import Shard

_RECORD_BYTES = 100  # a cautious guess, where nothing can be counted
_COUNTED_BYTES = 256 * MIB


def estimate_records(shard: Shard, fs: FileSystem, partly_read: bool) -> int:
    """Rows of Parquet; otherwise lines, or the objects of a single line. None can be counted past a cut."""
    if not holds_records(shard.file.path):
        return 1
    try:
        with open_input(shard.file.path, fs) as stream:
            content = Content(stream)
            if detect_format(shard.file.path, content.head) == "parquet":
                import pyarrow.parquet as pq

                return (shard.end or pq.read_metadata(content.seekable_file()).num_rows) - shard.start.offset
            if partly_read:
                return 0
            content.skip_to(shard.start.offset)
            data = content.read_up_to(shard.end - shard.start.offset if shard.end else _COUNTED_BYTES)
            if lines := sum(bool(line.strip()) for line in data.splitlines()):
                return lines if lines > 1 else data.count(b"},")
    except MachineFailure:
        raise
    except Exception:
        pass
    return max(shard.size, 1) // _RECORD_BYTES
