"""Builds in a process of their own, which something stops."""

import multiprocessing
import os
import resource
import signal
import sys

from tests.builds import Output

_CHANGES = ("os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir")

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    ["kgpipe.pipeline.runners.launch", "kgpipe.extract.extractor", "tests.interruptions"]
)


def start(target, *arguments):
    process = processes.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def finish(process):
    process.join(timeout=300)
    return process.exitcode


def build_until_killed(folder, flags, landmark, delay):
    """Dies by SIGKILL, just before the `delay`th change to the folder after one to a path with `landmark`."""

    def count_down():
        nonlocal delay
        delay -= 1
        if delay < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    _from_landmark(landmark, count_down)
    _build(folder, flags)


def build_with_a_pause(folder, flags, paused, resume):
    def wait():
        paused.set()
        resume.wait(timeout=300)

    _from_landmark("spill", wait)
    _build(folder, flags)


def build_with_little_space(folder, flags, limit):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    _build(folder, flags)


def _from_landmark(landmark, action):
    reached = False

    def hook(event, arguments):
        nonlocal reached
        if event in _CHANGES:
            reached = reached or any(landmark in str(argument) for argument in arguments)
            if reached:
                action()

    sys.addaudithook(hook)


def _build(folder, flags):
    sys.exit(Output(folder).attempt(*flags)[0])
