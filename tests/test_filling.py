"""Writing a first translation into a file, as unconfirmed MT."""

import io
import shutil
import subprocess

import openpyxl
import pytest
from file_samples import MT, PE, SHARED, SRC, po, segment, trados, unit, xliff, xliff_2
from translate.storage import pypo

from fairseq_pepe.formats.editable import open_editable
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.registry import format_of
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.units import Skipped

STATE = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
SOURCE = f"<source>{SRC}</source>"
SEGMENTED = '<g id="1"><mrk mtype="seg" mid="1">{}</mrk></g> <mrk mtype="seg" mid="2">{}</mrk>'


def opened(name, content, *, fills=True):
    source, options = Source(name, content), FileOptions(fills=fills)
    file = open_editable({"mt": source}, format_of(source, options), options)
    file.survey(Skipped())
    return file


def filled(name, content, translate=lambda src: MT):
    file, output = opened(name, content), io.BytesIO()
    texts = [(u, u.text or translate(u.src)) for u in file.units()]
    file.write(((u, {"ape": t} if u.text else {"mt": t, "ape": t}) for u, t in texts), output)
    return output.getvalue()


def drafts(name, content):
    return [(u.text, u.is_mt) for u in opened(name, content, fills=False).units()]


def bare(inside, attributes=""):
    return xliff(f'<trans-unit id="1"{attributes}>{inside}</trans-unit>')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (bare(f"\n  {SOURCE}\n"), bare(f"\n  {SOURCE}\n  <target {STATE}>{MT}</target>\n")),
        (bare(f"{SOURCE}<target state='new' />"), bare(f"{SOURCE}<target {STATE}>{MT}</target>")),
        (
            bare(f'{SOURCE}<target state="needs-translation">{SRC}</target>'),
            bare(f"{SOURCE}<target {STATE}>{MT}</target>"),
        ),
        (
            xliff(trados(1, "", 'origin="not-translated" percent="0"')),
            xliff(trados(1, MT, 'origin="mt" conf="Draft" origin-system="PePe"')),
        ),
        (
            bare(f"{SOURCE}<target/>", ' mq:status="NotStarted"'),
            bare(f"{SOURCE}<target>{MT}</target>", ' mq:status="MachineTranslated"'),
        ),
        (
            bare(f"{SOURCE}<target/>", ' m:confirmed="0" m:trans-origin="null"'),
            bare(f"{SOURCE}<target>{MT}</target>", ' m:confirmed="0" m:trans-origin="mt"'),
        ),
        (
            xliff_2(f'<segment id="s1">{SOURCE}</segment>'),
            xliff_2(segment(1).replace('initial"', 'initial" subState="pepe:mt"')),
        ),
    ],
)
def test_xliff_is_filled_and_marked_in_its_tool_s_way(before, after):
    assert drafts("a.xlf", before.encode()) == []
    assert filled("a.xlf", before.encode()).decode() == after
    assert drafts("a.xlf", after.encode()) == [(MT, True)]


@pytest.mark.parametrize(
    "target",
    ["", "<target/>", "<target></target>", f"<target>{SEGMENTED.format('', '')}</target>"],
)
@pytest.mark.parametrize("first", ["Z", ""])
def test_a_segmented_unit_gets_its_frame_once(target, first):
    source = f"<source>a b</source><seg-source>{SEGMENTED.format('a', 'b')}</seg-source>"
    output = filled("a.xlf", bare(source + target).encode(), {"a": first, "b": "A &"}.get)
    expected = f"<target {STATE}>{SEGMENTED.format(first, 'A &amp;')}</target>"
    assert output.decode() == bare(source + expected)


def test_locked_and_confirmed_units_stay_empty_and_codes_are_required():
    content = xliff(
        unit(1, "", 'translate="no"'),
        unit(2, "", state='state="final"'),
        unit(3, "", 'maxwidth="5"', src='<g id="4">a</g>'),
    )
    (only,) = opened("a.xlf", content.encode()).units()
    assert "inline code" in only.objection("b")
    assert "limit of 5" in only.objection("<1>bbbbbb</1>")
    assert b'><g id="4">b</g></target>' in filled("a.xlf", content.encode(), lambda _: "<1>b</1>")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_po_entries_are_filled_and_made_fuzzy(ending):
    plural = 'msgid "c"\nmsgid_plural "cs"\nmsgstr[0] "{}"\nmsgstr[1] "{}"'
    begun = plural.replace('"c', '"d').format("mine", "")
    before = po(
        '#: a.c:1\nmsgid "a"\nmsgstr ""',
        '#, c-format\nmsgctxt "x"\nmsgid "b"\nmsgstr ""',
        plural.format("", ""),
        begun,
    )
    after = po(
        '#: a.c:1\n#, fuzzy\nmsgid "a"\nmsgstr "A"',
        '#, fuzzy, c-format\nmsgctxt "x"\nmsgid "b"\nmsgstr "B"',
        "#, fuzzy\n" + plural.format("C", "CS"),
        begun,
    )
    output = filled("a.po", before.replace("\n", ending).encode(), str.upper)
    assert output.decode() == after.replace("\n", ending)
    assert [entry.isfuzzy() for entry in pypo.pofile(output).units[1:]] == [True] * 3 + [False]
    if shutil.which("msgfmt"):
        subprocess.run(
            ["msgfmt", "-c", "-o", "-", "-"], input=output, check=True, capture_output=True
        )


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.tsv", f"Source\n{SRC}\n", f"Source\tmt\tape\n{SRC}\t{MT}\t{MT}\n"),
        ("a.csv", f"src,Target\na,{PE}\nb,\n", f"src,Target,ape\na,{PE},{PE}\nb,{MT},{MT}\n"),
        ("a.jsonl", '{"src": "a"}\n', f'{{"src": "a", "mt": "{MT}", "ape": "{MT}"}}\n'),
    ],
)
def test_a_table_may_have_only_sources(name, before, after):
    assert filled(name, before.encode()).decode() == after


def test_a_workbook_may_have_only_sources():
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "Source", SRC
    book.save(packed)
    sheet = openpyxl.load_workbook(io.BytesIO(filled("a.xlsx", packed.getvalue()))).active
    assert list(sheet.values) == [("Source", "mt", "ape"), (SRC, MT, MT)]


@pytest.mark.skipif(not (SHARED / "formats").exists(), reason="PEPE_SHARED has no formats")
def test_real_files_are_filled():
    count = 0
    for path in sorted((SHARED / "formats").glob("*.*[fo2]")):
        content = path.read_bytes()
        units = list(opened(path.name, content).units())
        output = filled(
            path.name, content, lambda src: src.replace("e", "E") + "z" * ("\n" not in src)
        )
        after = drafts(path.name, output)
        assert len(after) == len(units), path.name
        count += sum(not unit.text for unit in units)
    assert count > 50
