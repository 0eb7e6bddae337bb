"""A Windows of the tests' own: a wine prefix, mended so that it runs Python and its libraries.

Wine cannot show a real console, SmartScreen, Defender, OneDrive, a share's locks or long paths.
"""

import os
import platform
import shutil
import subprocess

from support import run

# Debian keeps these two off the PATH, and its `wine` warns where there is no 32-bit one.
_PLACES = f"/usr/lib/wine{os.pathsep}{os.environ['PATH']}"
_WINE, _SERVER = (shutil.which(name, path=_PLACES) for name in ("wine64", "wineserver"))
IS_AVAILABLE = platform.machine() == "x86_64" and all(
    [_WINE, _SERVER, *map(shutil.which, ("as", "objcopy", "ld"))]
)
# With wbemprox, Python's `platform` crashes. numpy and onnxruntime need the real ucrtbase.
# With no screen, explorer.exe keeps each command waiting for some 20 seconds.
_OVERRIDES = "mscoree,mshtml,wbemprox,explorer.exe,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b"
_NO_SCREEN = "Failed to create DXGI factory.\n"
"""onnxruntime says this as it looks for a graphics card."""


class Wine:
    def __init__(self, folder):
        self.prefix, self.drive = folder, folder / "drive_c"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _OVERRIDES,
        }

    def install(self):
        self.switch_on()
        self.run("winecfg", "-v", "win10")
        # tokenizers needs a function that wine 8 has only under another name.
        exports = (
            "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
        )
        (self.prefix / "prng.def").write_text(exports)
        run(["as", "-o", "empty.o"], cwd=self.prefix)
        run(["objcopy", "-O", "pe-x86-64", "empty.o", "empty.obj"], cwd=self.prefix)
        library = self.drive / "windows" / "system32" / "bcryptprimitives.dll"
        flags = ["-m", "i386pep", "--shared", "-e", 0, "-o", library]
        run(["ld", *flags, "prng.def", "empty.obj"], cwd=self.prefix)

    def switch_on(self):
        """Start wine's services now. Started by a command, they would keep its pipe open."""
        quietly = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        for command in ([_SERVER, "-p"], [_WINE, "wineboot", "-i"]):
            subprocess.run(command, env=self.environment, check=True, **quietly)

    def switch_off(self):
        """End every process of this prefix at once, as closing their windows would."""
        for flag in ("-k", "-w"):
            subprocess.run([_SERVER, flag], env=self.environment, check=False)

    def start(self, *command, cwd=None):
        """Under wine, Python cannot start with a file as its output."""
        return subprocess.Popen(
            [_WINE, *map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=cwd or self.prefix,
            env=self.environment,
            encoding="utf-8",
        )

    def run(self, *command, cwd=None, status=0):
        """Return all that it printed."""
        process = self.start(*command, cwd=cwd)
        printed, _ = process.communicate(timeout=240)
        assert process.returncode == status, printed[-3000:]
        return printed.replace(_NO_SCREEN, "")
