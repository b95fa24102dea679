"""Raw text in, a knowledge graph out: `python -m pipelines.build_kg --input PATH --output DIR`.

It is the same as `kgpipe build`. The pipeline is in `kgpipe/pipeline/compose.py`.
"""

import sys

from kgpipe.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["build", *sys.argv[1:]]))
