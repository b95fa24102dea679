"""Commands in a process of their own, which meet Ctrl+C, a limit, or an output that fails."""

import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and signals")

PRODUCT = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l"
COUNT = f"SELECT (COUNT(*) AS ?n) {{ {PRODUCT} }}"


@pytest.fixture
def start(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    processes = []

    def start(*arguments, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
        # A test run in the background has SIGINT ignored, which a child would inherit.
        ignored = signal.signal(signal.SIGINT, signal.default_int_handler)
        processes.append(subprocess.Popen([sys.executable, "-m", "kgpipe", *map(str, arguments)], **options))
        signal.signal(signal.SIGINT, ignored)
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def ending(process):
    lines = process.communicate(timeout=30)[1].splitlines()
    return process.returncode, [line for line in lines if not line.startswith("Loading")]


def test_ctrl_c_stops_a_query(start, graph_dir, tmp_path):
    process = start("query", graph_dir, COUNT, env=os.environ | {"KGPIPE_CACHE": str(tmp_path)})
    assert "Loading" in process.stderr.readline()
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert ending(process) == (130, ["kgpipe: interrupted"])


@pytest.mark.parametrize(
    "query",
    [COUNT, f"ASK {{ {COUNT} }}", f"CONSTRUCT {{ <a:b> <a:b> ?n }} {{ {COUNT} }}", f"SELECT * {{{PRODUCT}}}"],
    ids=["count", "ask", "construct", "endless rows"],
)
def test_a_query_stops_at_its_timeout(start, graph_dir, query):
    code, [message] = ending(start("query", graph_dir, query, "--timeout", 0.3))
    assert code == 124 and "--timeout" in message


def test_a_query_cannot_take_all_memory_by_default(start, graph_dir):
    code, [message] = ending(start("query", graph_dir, f"SELECT * {{ {PRODUCT} }} ORDER BY ?c"))
    assert code == 124 and "1 GB" in message and "--max_memory" in message


@pytest.mark.parametrize("value", ["-1", "soon", "nan"])
def test_a_limit_must_be_a_number(kgpipe, graph_dir, value):
    code, _, err = kgpipe("query", graph_dir, "ASK {}", f"--timeout={value}")
    assert code == 2 and "not a number" in err


COMMANDS = {
    "help": ("--help",),
    "show": ("show", "DIR"),
    "query": ("query", "DIR", "SELECT * { ?s ?p ?o }", "--format", "csv"),
    "turtle": ("export", "DIR", "--format", "turtle", "--to", "-"),
    "explore": ("explore", "DIR", "--port", "0", "--no_browser"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_is_one_line(start, graph_dir, name):
    with open("/dev/full", "w") as full:
        code, lines = ending(start(*(graph_dir if a == "DIR" else a for a in COMMANDS[name]), stdout=full))
    assert code == 5 and len(lines) == 1 and "standard output: No space left" in lines[0]


@pytest.mark.parametrize("name", ["help", "show", "turtle"])
def test_a_closed_pipe_ends_a_command_quietly(start, graph_dir, name):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*(graph_dir if a == "DIR" else a for a in COMMANDS[name]), stdout=writer)
    os.close(writer)
    assert ending(process) == (141, [])


def test_the_exit_code_tells_when_no_message_can(start):
    with open("/dev/full", "w") as full:
        assert start("--help", stdout=full, stderr=full).wait(30) == 5


def test_a_closed_output_is_one_line(start, graph_dir):
    code, lines = ending(start("show", graph_dir, preexec_fn=lambda: os.close(1)))
    assert code == 5 and len(lines) == 1
