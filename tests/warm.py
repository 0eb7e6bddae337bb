"""Run the project's commands in forks of a process that has already imported torch.

A start of fairseq-train spends seconds on its libraries' imports, and often less on its work.
Each command still gets a process of its own, which imports fairseq and the project anew.
The tests of the docs, the recipes and Ctrl-C start theirs cold.
"""

import atexit
import functools
import gc
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_LIBRARIES = ("torch._dynamo", "sklearn.cluster", "transformers.models.bert.modeling_bert")
_STREAMS = ("stdin", "stdout", "stderr")
_in_use = threading.Lock()


def run(command, *, input, cwd, env, **options):
    """Stand in for `subprocess.run` on a Python script, with its output captured as UTF-8."""
    # A fork cannot use CUDA once an import in its parent has asked whether there is a GPU.
    can_fork = hasattr(os, "fork") and not shutil.which("nvidia-smi")
    if not can_fork or not _in_use.acquire(blocking=False):
        return subprocess.run(command, input=input, cwd=cwd, env=env, **options)
    try:
        with tempfile.TemporaryDirectory() as folder:
            stdin, *outputs = (Path(folder, name) for name in _STREAMS)
            stdin.write_text(input, encoding="utf-8")
            parent = _parent(tuple(env.items()))
            print(json.dumps([command, str(cwd), folder]), file=parent.stdin, flush=True)
            status = int(parent.stdout.readline())
            texts = [path.read_text(encoding="utf-8") for path in outputs]
        return subprocess.CompletedProcess(command, status, *texts)
    finally:
        _in_use.release()


@functools.cache
def _parent(environment):
    """Libraries read the environment as they are imported, so each one has its own parent."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, "-P", __file__], env=dict(environment), **pipes)
    atexit.register(parent.kill)
    return parent


def _become(command, cwd, folder):
    for number, name in enumerate(_STREAMS):
        os.dup2(os.open(Path(folder, name), os.O_RDWR | os.O_CREAT), number)
    os.chdir(cwd)
    sys.argv, sys.stdin, status = command, open(0, encoding="utf-8"), 0  # noqa: SIM115
    try:
        runpy.run_path(command[0], run_name="__main__")
    except SystemExit as stop:
        if not isinstance(status := stop.code or 0, int):
            print(status, file=sys.stderr)
            status = 1
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    gc.disable()
    for library in _LIBRARIES:
        with suppress(ImportError):  # A command that needs it will say so.
            import_module(library)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        if not (child := os.fork()):
            _become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
