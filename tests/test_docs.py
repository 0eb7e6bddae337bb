"""README.md and docs/*.md: their examples run, and what they name exists."""

import argparse
import re
import shlex
import shutil
import sys
import tomllib
from importlib import import_module
from itertools import takewhile

import pytest
from docs_folder import furnish
from docs_pages import PAGES, anchors, examples, forms, prose, text_of
from docs_reader import READERS_FLAGS, Reader, is_listed
from support import ROOT, fairseq, run

from fairseq_pepe.cli.main import _COMMANDS, _parse

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
PROGRAM = re.compile(r"pepe|fairseq-\w+|(scripts|preprocess)/\S+")
every_page = pytest.mark.parametrize("page", PAGES)


@every_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(text_of(page))):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists()
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), target


@every_page
def test_named_source_files_exist(page):
    for name in re.findall(r"(?<![\w./-])(?:[a-z_]+/)+[a-z_][\w-]*\.(?:py|sh)\b", text_of(page)):
        assert (ROOT / name).exists() or (ROOT / "fairseq_pepe" / name).exists(), name


def test_the_architecture_lists_the_packages_as_import_linter_orders_them():
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    table = text_of("architecture.md").partition("| Package |")[2].partition("\n\n")[0]
    listed = re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    assert listed == re.findall(r"\w+", " ".join(linter["contracts"][0]["layers"]))


def fairseq_parser(program, arguments):
    """Parse the arguments, which also gives the parser the flags of what they choose."""
    import_module("fairseq_pepe.tasks")
    options = import_module("fairseq.options")
    if program == "fairseq-train":
        parser = options.get_training_parser()
    else:
        parser = options.get_generation_parser(interactive=program == "fairseq-interactive")
    options.parse_args_and_arch(parser, arguments)
    return parser


def parse(command):
    """Give a command's arguments to its own parser, and do no more."""
    words = shlex.split(command.replace(" ... ", f" {READERS_FLAGS} ").replace(".venv/bin/", ""))
    start = next((n for n, word in enumerate(words) if PROGRAM.fullmatch(word)), None)
    if start is None:
        return
    program, *arguments = takewhile(lambda word: word[:1] not in ("|", ">", "&"), words[start:])
    own = list(takewhile(lambda word: word != "--", arguments))
    if passed_on := [word for word in arguments[len(own) + 1 :] if not word.isupper()]:
        parse(f"fairseq-train data ... {shlex.join(passed_on)}")
    if program == "pepe":
        _parse(arguments)
    elif program.startswith("fairseq-"):
        fairseq_parser(program, arguments)
    elif program.startswith("scripts/recipes/"):
        run([program, *own, "--help"])
    elif program.startswith("preprocess/"):
        usage = run([sys.executable, program.replace("NAME", "mlqe_pe"), "--help"]).stdout
        assert {*FLAG.findall(command)} <= {*FLAG.findall(usage)}
    else:
        assert {*FLAG.findall(" ".join(own))} <= {*FLAG.findall((ROOT / program).read_text())}


@pytest.fixture
def placeholders(monkeypatch):
    """Let a word in capitals stand for any value."""
    convert = argparse.ArgumentParser._get_values

    def lenient(parser, action, words):
        return words if " ".join(words).isupper() else convert(parser, action, words)

    monkeypatch.setattr(argparse.ArgumentParser, "_get_values", lenient)
    monkeypatch.chdir(ROOT)


@every_page
def test_synopses_and_commands_that_cannot_run_are_parsed(page, placeholders):
    for kind, code, _ in examples(text_of(page)):
        if kind == "synopsis":
            for form in forms(code):
                parse(form)
        elif kind == "command" and is_listed(code):
            parse(code)


def flags_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            yield from (flag for inner in action.choices.values() for flag in flags_of(inner))


def pepe_flags(command):
    assert command in _COMMANDS
    parser = argparse.ArgumentParser()
    import_module(f"fairseq_pepe.cli.{command}").add_arguments(parser)
    return {*flags_of(parser)}


@every_page
def test_commands_in_the_prose_have_those_flags(page):
    for command, rest in re.findall(r"`pepe ([a-z]+)([^`]*)`", prose(text_of(page))):
        assert {*FLAG.findall(rest.partition(" -- ")[0])} <= pepe_flags(command), command


def test_flags_in_tables_exist(monkeypatch):
    monkeypatch.chdir(ROOT)
    known = {flag for command in _COMMANDS for flag in pepe_flags(command)}
    for arch in ("pepe", "pepe_base", "ape_transformer_base"):
        arguments = ["data", *READERS_FLAGS.split(), "--arch", arch, "--optimizer", "bert_adam"]
        known |= {*flags_of(fairseq_parser("fairseq-train", arguments))}
    known |= {*flags_of(import_module("fairseq.options").get_generation_parser(interactive=True))}
    for script in [*ROOT.glob("scripts/**/*.py"), *ROOT.glob("scripts/recipes/*.sh")]:
        known |= {*FLAG.findall(script.read_text(encoding="utf-8"))}
    for page in PAGES:
        first_cells = re.findall(r"^\| (.*?) \|", prose(text_of(page)), re.M)
        assert {*FLAG.findall(" ".join(first_cells))} - known == set(), page


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\nmake coffee\n```", "Neither run nor listed"),
        ("Run:\n\n    pepe keys\n", "Neither run nor listed"),
        ("```sh\npepe users absent\n```", "pepe: absent"),
        ("```sh\npepe learn model edits.csv\n#> Learned 2 ...\n```", "but printed:\nLearned 1"),
        ("```sh\npepe edit model edits.csv\n```", "lacks"),
        ("```sh\ncurl localhost:8500/health\n```", "No stand-in"),
        ("```python\n1 + 1\n# 3\n```", "but printed:\n2"),
    ],
)
def test_a_faulty_example_is_noticed(learner, tmp_path, page, complaint):
    (tmp_path / "edits.csv").write_text("src,mt,pe\nA car,Ein Wagen,Ein Auto\n")
    with pytest.raises(AssertionError, match=complaint):
        Reader(tmp_path, None).follow(page)


def test_the_shown_variant_trains(data, tmp_path):
    import torch

    found = (example for page in PAGES for example in examples(text_of(page)))
    (code,) = (example.code for example in found if "class Personal" in example.code)
    package = shutil.copytree(ROOT / "fairseq_pepe", tmp_path / "fairseq_pepe")
    (package / "models" / "variants" / "shown.py").write_text(code, encoding="utf-8")
    flags = ["--arch", "ds_bert", "--user-variant", "shown", "--max-update", 2]
    fairseq("train", data, *flags, cwd=tmp_path)
    weights = torch.load(tmp_path / "checkpoints" / "checkpoint_last.pt")["model"]
    table = re.search(r'NAMED_AXES = \{"(.*?)"', code)[1]
    (learned,) = (values for name, values in weights.items() if name.endswith(table))
    assert learned.any()


@every_page
def test_examples_run_as_shown(page, tmp_path, backbones, data):
    furnish(tmp_path, backbones["bert"])
    Reader(tmp_path, data).follow(text_of(page))
