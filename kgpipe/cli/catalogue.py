"""`kgpipe catalogue`."""

from pathlib import Path

from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError
from kgpipe.text.printing import counted, printable

_EPILOG = """\
A query's result may be CSV, TSV or JSON, with ?item and ?itemLabel, and perhaps ?itemAltLabel,
?itemDescription and ?sitelinks.

example:
  kgpipe catalogue latest-all.json.gz --to wikidata.parquet --min_sitelinks 3
  kgpipe build --output kg --catalogue wikidata.parquet
"""


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe catalogue", "Make a catalogue for --catalogue from Wikidata.", _EPILOG)
    parser.add_argument("source", type=Path, help="a JSON dump (.json, .gz or .bz2), or a query's result")
    parser.add_argument("--to", type=Path, required=True, metavar="FILE", help="the Parquet file to write")
    parser.add_argument("--language", default="en", help="of a dump's names (default: en)")
    parser.add_argument(
        "--min_sitelinks", type=int, default=0, metavar="N", help="leave out items with fewer wiki pages"
    )
    args = parser.parse_args(argv)
    if args.to.resolve() == args.source.resolve():
        parser.error("--to names the source")

    from kgpipe.link.catalogue.wikidata import read_wikidata, write_catalogue
    from kgpipe.serve.exports.destination import replacing

    with replacing(args.to, 0o666, compress=False) as file:
        count = write_catalogue(read_wikidata(args.source, args.language, args.min_sitelinks), file)
        if not count:
            raise KgpipeError(f"{args.source} has no item with a name. Check --language and --min_sitelinks.")
    print(printable(f"Wrote {args.to}: {counted(count, 'entry', 'entries')}"))
    return 0
