"""`--quick`: run what needs no torch and no browser, found out by trying.

Those libraries are hidden, here and in every child process. A test, or a whole file, that reaches
for one is skipped. The mark `slow` leaves out anything else.
"""

import os
import sys
import tempfile
from pathlib import Path

import pytest
from support import OFFLINE

_HIDDEN = ("torch", "fairseq", "fairseq_cli", "transformers", "playwright", "marionette_driver")
_STAND_IN = """
import pathlib, sys

if "pytest" in sys.modules:
    sys.modules["pytest"].skip(f"--quick has no {__name__}", allow_module_level=True)
pathlib.Path(__file__).with_name("wanted").write_text(__name__)
raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)
"""
_FOLDER = pytest.StashKey[Path]()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip what needs torch or a browser")


def pytest_configure(config):
    if config.getoption("quick"):
        scratch = tempfile.TemporaryDirectory()
        config.add_cleanup(scratch.cleanup)
        config.stash[_FOLDER] = folder = Path(scratch.name)
        for name in _HIDDEN:
            (folder / f"{name}.py").write_text(_STAND_IN)
        sys.path.insert(0, str(folder))
        paths = [str(folder), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = OFFLINE["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


def pytest_runtest_setup(item):
    if _FOLDER in item.config.stash and item.get_closest_marker("slow"):
        pytest.skip("--quick leaves out slow tests")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if (folder := item.config.stash.get(_FOLDER, None)) and (wanted := folder / "wanted").exists():
        if report.failed:
            report.outcome = "skipped"
            report.longrepr = str(item.path), 0, f"--quick has no {wanted.read_text()}"
        wanted.unlink()
    return report
