"""How the glossary puts a term into a sentence. All sentences are model-written."""

import pytest
from hypothesis import given, settings, strategies
from support import awkward_text

from fairseq_pepe.editing.decision import decide
from fairseq_pepe.editing.pipeline import Pipeline
from fairseq_pepe.memory.terms import add_terms, list_terms
from fairseq_pepe.proposers.registry import ask_all
from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Edit, Segment, Term, Triplet

FOLDER = ["folder | Verzeichnis | Ordner"]
TENANT = ["Hyresgästen | Tenant | Lessee | Customer"]
CARPETA = ["folder | directorio | carpeta"]
PHONE = ["phone | Mobiltelefon | Handy"]
DAS = ["The folder is full. | Das Verzeichnis ist voll."]


@pytest.fixture
def pipeline(tmp_path):
    opened = Pipeline.load(tmp_path / "model", create=True)
    yield opened
    opened.close()


@pytest.fixture
def edit(pipeline):
    """A term is "src | pe | wrong | ...". A row is "src | mt | pe", or "src | pe" if kept."""

    def call(terms, src, mt, rows=(), language=""):
        for term in terms:
            source, pe, *wrong = map(str.strip, term.split("|"))
            add_terms(pipeline.store, [Term(None, "", source, pe, tuple(wrong))], "terms")
        for row in rows:
            texts = row.split(" | ")
            pipeline.learn(Triplet("", texts[0], texts[1], texts[-1]))
        return pipeline.edit([Segment("", src, mt, language=language)], explain=True)[0]

    return call


def test_a_term_is_held_back_where_an_elided_word_would_stand_before_a_consonant(edit):
    terms = ["app | programme | appli", "email | adresse | e-mail"]
    result = edit(terms, "Open the app or the email.", "Ouvrez l'appli ou l'e-mail.")
    assert result.text == "Ouvrez l'appli ou l'adresse."
    assert "elided" in result.declined[0].why


@pytest.mark.parametrize(
    ("terms", "src", "mt", "expected"),
    [
        (CARPETA, "Folder empty", "Carpeta vacía", "Directorio vacía"),
        (CARPETA, "NEW FOLDER", "CREAR CARPETA", "CREAR DIRECTORIO"),
        (CARPETA, "Choose Folder now", "Elige Carpeta ya", "Elige Directorio ya"),
        (["Konto | user profile | account"], "Konto", "Edit Account", "Edit User Profile"),
        (["PC | ordenador | PC"], "Your PC", "Tu PC va", "Tu ordenador va"),
        (["handset | iPhone | móvil"], "Handset lost", "Móvil perdido", "iPhone perdido"),
        (["message | ileti | mesaj"], "Message read", "Mesaj alındı", "İleti alındı"),
        (["light | lamba | ışık"], "Light on", "Işık açık", "Lamba açık"),
        (["process | süreç | işlem"], "Process done", "İşlem bitti", "Süreç bitti"),
    ],
)
def test_capitals_are_kept(edit, terms, src, mt, expected):
    assert edit(terms, src, mt).text == expected


@pytest.mark.parametrize(
    ("terms", "src", "mt", "expected"),
    [
        (TENANT, "Kunden informerar hyresgästen.", "The Customer informs the Tenant.", None),
        (
            TENANT,
            "Hyresgästen informerar kunden.",
            "The Lessee informs the Customer.",
            "The Tenant informs the Customer.",
        ),
        (
            TENANT,
            "Hyresgästen betalar om hyresgästen kan.",
            "The Tenant pays if the Lessee can.",
            "The Tenant pays if the Tenant can.",
        ),
        (
            [*TENANT, "kunden | Customer"],
            "Kunden och hyresgästen",
            "Customer and Lessee",
            "Customer and Tenant",
        ),
        (TENANT, "Om hyresgästen går", "The Lessee and Customer go", None),
        (FOLDER, "Folder in the binder", "Inhalt des Verzeichnisses im Ordner", None),
        (FOLDER, "The folder", "Ordner.txt oder C:\\Ordner\\a", None),
        (["log | 記録 | ログ"], "The log catalog", "カタログとログイン", None),
        (["log | 記録 | ログ"], "Save the log", "作業ログを保存", "作業記録を保存"),
        (["ログ | log | record"], "カタログを見る", "See the record", None),
        (
            ["phone | 移动电话 | 手机"],
            "The phone gives players chances",
            "手机给很多的选手机会",
            "移动电话给很多的选手机会",
        ),
        (["Node.js | Node.js | NodeJS"], "Use Node.js", "Nimm NodeJS", "Nimm Node.js"),
        (["user | Benutzer"], "The user :user", "Der User :user", "Der Benutzer :user"),
    ],
)
def test_a_word_is_replaced_only_where_it_translates_the_term(edit, terms, src, mt, expected):
    assert edit(terms, src, mt).text == (expected or mt)


@pytest.mark.parametrize(
    ("terms", "src", "mt", "rows", "expected"),
    [
        (FOLDER, "Search in these folders", "In diesen Ordnern suchen", [], "Verzeichnissen"),
        (FOLDER, "The name of the folder", "Der Name des Ordners", [], "Verzeichnisses"),
        (PHONE, "The price of the phone", "Der Preis des Handys", [], "Mobiltelefons"),
        (PHONE, "We have new phones", "Wir haben neue Handys", [], None),
        (
            PHONE,
            "We have new phones",
            "Wir haben neue Handys",
            ["They sell phones | Sie verkaufen Mobiltelefone"],
            "Mobiltelefone",
        ),
        (FOLDER, "These are all folders", "Das sind alle Ordner", [], None),
        (CARPETA, "You can create folders", "Puedes crear carpetas", [], "directorios"),
        (["Kunde | tenant | customer"], "Wir haben Kunden", "We have customers", [], "tenants"),
        (["Eintrag | entry | record"], "Alle Einträge sind da", "These are records", [], "entries"),
        (["folder | карта | папка"], "Open the folder", "Откройте эту папку", [], "карту"),
        (["folder | каталог | папка"], "Open the folder", "Откройте эту папку", [], None),
        (["phone | 스마트폰 | 핸드폰"], "I lost my phone", "어제 핸드폰을", [], "스마트폰을"),
        (["phone | 휴대전화 | 핸드폰"], "I lost my phone", "어제 핸드폰을", [], None),
    ],
)
def test_a_term_is_inflected_where_its_form_is_clear(edit, terms, src, mt, rows, expected):
    result = edit(terms, src, mt, rows)
    if expected:
        assert [change.text for change in result.edits] == [expected]
    else:
        assert result.text == mt
        assert "which of its forms" in result.declined[0].why


@pytest.mark.parametrize(
    ("terms", "rows", "mt", "expected"),
    [
        (FOLDER, [], "Der Ordner ist leer.", "Der Verzeichnis ist leer."),
        (FOLDER, DAS, "Der Ordner ist leer.", "Das Verzeichnis ist leer."),
        (FOLDER, DAS, "Bitte im Ordner suchen.", "Bitte im Verzeichnis suchen."),
        (FOLDER, DAS, "Öffne bitte den Ordner.", None),
        (FOLDER, DAS, "Der neue Ordner ist leer.", None),
        (
            FOLDER,
            ["Close the folder. | Schließe den Ordner. | Schließe das Verzeichnis."],
            "Ich suche noch den Ordner.",
            "Ich suche noch das Verzeichnis.",
        ),
        (
            FOLDER,
            [*DAS, "From the folder | Es kommt aus dem Verzeichnis."],
            "Es liegt in dem Ordner.",
            "Es liegt in dem Verzeichnis.",
        ),
        (
            CARPETA,
            ["Open the folder. | Abre el directorio."],
            "Abre la carpeta ahora.",
            "Abre el directorio ahora.",
        ),
        (
            ["folder | archive | dossier"],
            ["Open the folder. | Ouvrez l’archive."],
            "Ouvrez le dossier maintenant.",
            "Ouvrez l’archive maintenant.",
        ),
        (
            ["folder | dossier | map"],
            ["Open the folder. | Open de map. | Open het dossier."],
            "Verwijder de map niet.",
            "Verwijder het dossier niet.",
        ),
    ],
)
def test_the_article_comes_along_or_the_term_is_held_back(edit, terms, rows, mt, expected):
    result = edit(terms, "It is the folder.", mt, rows)
    assert result.text == (expected or mt)
    assert expected or "after «das», and not after «de" in result.declined[0].why


@pytest.mark.parametrize("origin", ["memory", "network", "team"])
@pytest.mark.parametrize("word", ["Ordner", "ORDNER", "Ordnern"])
@pytest.mark.parametrize("right", ["Verzeichnis", ""])
def test_no_origin_writes_a_forbidden_term(pipeline, origin, word, right):
    add_terms(pipeline.store, [Term(None, "", "folder", right, ("Ordner",))], "terms")
    for src, expected in [("One folder", "Mappe"), ("One binder", word)]:
        segment = Segment("", src, "Mappe", language="de")
        (advice,) = ask_all(pipeline.knowledge, [segment])
        advice["network"] = [Proposal((Edit(0, 5, word),), 9, origin)]
        assert decide(segment, advice, True).text == expected


@pytest.mark.parametrize(
    ("terms", "pe", "wrong"),
    [
        (["folder | Ordner", "folder | | Mappe"], "Ordner", ("Mappe",)),
        (["folder | | Mappe", "folder | Ordner"], "Ordner", ("Mappe",)),
        (["folder | Mappe", "folder | | Mappe"], "", ("Mappe",)),
        (["folder | | Mappe", "folder | Mappe"], "Mappe", ()),
    ],
)
def test_a_term_that_only_forbids_joins_the_others(pipeline, edit, terms, pe, wrong):
    assert edit(terms, "New folder", "Folder neu").text == f"{pe or 'Folder'} neu"
    with pipeline.store.reading() as db:
        assert [(term.pe, term.mt) for term in list_terms(db)] == [(pe, wrong)]


@settings(max_examples=60)
@given(texts=strategies.tuples(*[awkward_text.filter(str.strip)] * 4))
def test_any_term_in_any_text_gives_edits_that_fit(tmp_path_factory, texts):
    source, right, wrong, rest = texts
    pipeline = Pipeline.load(tmp_path_factory.mktemp("any"), create=True)
    add_terms(pipeline.store, [Term(None, "", source.strip(), right.strip(), (wrong.strip(),))], "")
    pipeline.learn(Triplet("", source, f"das {right}", f"das {right}"))
    mt = f"der {wrong} {rest}{right}"
    (result,) = pipeline.edit([Segment("", f"{rest} {source} {source}", mt, language="ko")])
    assert splice(mt, result.edits) == result.text
    pipeline.close()
