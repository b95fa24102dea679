import pytest

from kgpipe.cli.main import main
from tests.serve.browser import page, serve, tab  # noqa: F401
from tests.stories import AWKWARD_NAMES, EXTRAS, STORIES, tables_of, write_graph


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD_NAMES


@pytest.fixture(scope="session")
def tables():
    return tables_of(STORIES, **EXTRAS)


@pytest.fixture(scope="session")
def graph_dir(tmp_path_factory):
    return write_graph(tmp_path_factory.mktemp("graphs") / "it's [a] graph*", STORIES, **EXTRAS)


@pytest.fixture(scope="session")
def empty_graph_dir(tmp_path_factory):
    return write_graph(tmp_path_factory.mktemp("empty"), [])


@pytest.fixture
def kgpipe(capsys):
    """Runs a command in this process, and gives its exit code, output and error output."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
