"""Reading the examples and headings of README.md and docs/*.md.

A command's shown output follows it on lines that start with `#>`, and a Python expression's on
a line that starts with `#`. In either, `...` stands for any text.
"""

import re
import shlex
import textwrap
from typing import NamedTuple

from support import ROOT, run

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FILE_KINDS = ("csv", "toml")

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$|(?<=\n\n)((?:    [^\n]*\n)+)", re.M | re.S)
_PROGRAM = re.compile(r"(pepe|python|pip|curl) |fairseq-|scripts/|\.venv/")
_RESULT = re.compile(r"^([^#\s].*)\n# (.*)", re.M)


class Example(NamedTuple):
    kind: str
    """command, synopsis, python, or one of FILE_KINDS"""
    code: str
    shown: str = ""


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def prose(text):
    return _BLOCK.sub("", text)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", prose(text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(text):
    for language, fenced, indented in _BLOCK.findall(text):
        code = textwrap.dedent(fenced or indented)
        if language == "python":
            yield Example(language, code, "\n".join(shown for _, shown in _RESULT.findall(code)))
        elif language in FILE_KINDS:
            yield Example(language, code)
        elif not language and _PROGRAM.match(code) and re.search(r" [A-Z]{2,}\b", code):
            yield from (Example("synopsis", usage) for usage in re.split(r"\n(?=\S)", code))
        elif language not in ("", "json", "text") or _PROGRAM.match(code):
            yield from _commands(code)


def _commands(code):
    found, pending = [], ""
    for line in re.sub(r"\\\n *", "", code).splitlines():
        if line.startswith("#>"):
            found[-1] = found[-1]._replace(shown=f"{found[-1].shown}{line[2:]}\n")
        elif pending := (pending + "\n" + re.sub(r"(^| +)#.*", "", line)).strip():
            is_whole = run(["bash", "-n", "-c", pending], check=False).returncode == 0
            if is_whole:
                found.append(Example("command", pending))
                pending = ""
    assert not pending, f"bash cannot read: {pending}"
    return found


def python_command(code):
    """Return a command that runs the code, and prints each expression whose result is shown."""
    return shlex.join(["python", "-c", _RESULT.sub(r"print(repr(\1))", code)])


def forms(synopsis):
    """Spell a synopsis with none of its options, and then with all, each alternative in turn."""
    synopsis = re.sub(r"\.\.\.|\[[A-Z ]*(FLAGS|OPTION)S?\]", "", synopsis)
    for turn in range(-1, synopsis.count("|") + 1):
        text = synopsis
        while found := re.search(r"(\w+(\|\w+)+)", text) or re.search(r"\[([^][]*)\]", text):
            choices = found[1].split("|")
            is_left_out = turn < 0 and found[0].startswith("[")
            text = text.replace(found[0], "" if is_left_out else choices[turn % len(choices)])
        yield text
