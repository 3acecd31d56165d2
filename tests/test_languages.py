"""Other languages. The expected senses are model-labelled."""

import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, RIVER, output, run, senses
from hypothesis import given
from hypothesis import strategies as st

from senseindex import InputError, ResourceError, SenseIndex
from senseindex.text.languages import LANGUAGES

LINES = (Path(__file__).parent / "data/languages.tsv").read_text("utf-8").splitlines()[1:]
SENTENCES = {lang: rest for lang, *rest in (line.split("\t") for line in LINES)}
LENDER = "depository_financial_institution.n.01"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_plain_noun_in_each_language(multi, lang):
    text, noun, sense = SENTENCES[lang]
    mention = next(m for m in multi.annotate(text, lang.upper()).mentions if m.text == noun)
    assert (mention.sense.name, mention.guessed) == (sense, False)
    assert (mention.sense_key is None) == (lang != "en")


def test_one_id_across_languages_and_context_decides(multi):
    assert senses(multi.annotate("La banca mi ha concesso un prestito.", "it"))["banca"] == LENDER
    assert senses(multi.annotate("Die Bank gab mir einen Kredit.", "de"))["Bank"] == LENDER
    assert senses(multi.annotate("Wir saßen auf einer Bank im Park.", "de"))["Bank"] == "bench.n.01"
    assert LENDER in output("annotate", "--lang", "it", "La banca mi ha concesso un prestito.")


def test_a_missing_compound_is_guessed_and_marked(multi):
    text = "Der Nachbarshund bellt laut."
    mention = multi.disambiguate(text, 4, 16, lang="de")
    assert (mention.sense.name, mention.guessed) == ("dog.n.01", True)
    assert "Nachbarshund" not in senses(multi.with_settings(guess=False).annotate(text, "de"))


def test_contractions_keep_their_offsets(multi):
    tokens = multi.annotate("L'acqua della fonte", "it").tokens
    assert [(token.text, token.start) for token in tokens] == [
        ("L'", 0),
        ("acqua", 2),
        ("della", 8),
        ("fonte", 14),
    ]


@given(st.text(max_size=30), st.sampled_from(["it", "de", "ja", "ar"]))
def test_any_text_gives_mentions_that_slice_back(multi, text, lang):
    document = multi.annotate(f"{SENTENCES[lang][0]}{text}\ud800", lang)
    assert all(
        document.text[x.start : x.end] == x.text for x in (*document.tokens, *document.mentions)
    )


@pytest.mark.parametrize(
    "content",
    [
        "# Mine\tita\n02084071-n\tita:lemma\tfido\n",
        "fido#NOUN\tbn:00015267n\twn:09213565n\r\n",
        '"02084071-n"\t"Lemma"\t"fido"\n',
    ],
)
def test_a_users_inventory(multi, tmp_path, content, monkeypatch):
    (tmp_path / "mine.tab").write_text(content, "utf-8-sig")
    monkeypatch.setenv("SENSEINDEX_HOME", str(tmp_path))
    own = SenseIndex.load(inventories={"it": tmp_path / "mine.tab"})
    assert own.senses("fido", lang="it")[0].name == "dog.n.01"
    assert own.senses("cane", lang="it") == []


def test_a_bad_inventory_names_its_line(tmp_path):
    (tmp_path / "mine.tab").write_text("fido#NOUN\t02084071n\nfido\n")
    with pytest.raises(InputError, match="line 2"):
        SenseIndex.load(inventories={"it": tmp_path / "mine.tab"}).senses("fido", lang="it")


def test_each_source_shows_its_licence(multi):
    assert {s["name"]: s["licence"] for s in multi.lexicon_sources("it")}[
        "MultiWordNet"
    ] == "CC BY 3.0"


def test_a_missing_model_says_what_to_fetch_and_where(tmp_path):
    offline = {"SENSEINDEX_HOME": tmp_path, "HF_HUB_CACHE": tmp_path, "HF_HUB_OFFLINE": 1}
    message = run("download", "multi", env=offline).stderr.decode().splitlines()[-1]
    assert "model.safetensors" in message and str(tmp_path / "models") in message


def test_two_processes_can_share_a_first_use(multi, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEINDEX_HOME", str(tmp_path))
    command = [*COMMAND, "senses", "hond", "--lang", "nl"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert all("dog.n.01" in process.communicate()[0] for process in processes)
    assert len(list(tmp_path.glob("lexicons/*.safetensors"))) == 1


def test_spacy_as_the_preprocessor(multi):
    pytest.importorskip("de_core_news_sm")
    text = "Die  Hunde\nbellten im Garten."
    for name in ("spacy", "auto"):
        document = multi.with_settings(preprocessor=name).annotate(text, "de")
        assert [token.lemma for token in document.tokens[2:4]] == ["bellen", "in"]
        assert document.tokens[-1].lemma == "."
        assert (document.mentions[0].start, document.mentions[0].sense.name) == (5, "dog.n.01")


def test_spacy_for_english(index):
    pytest.importorskip("en_core_web_sm")
    assert senses(index.with_settings(preprocessor="spacy").annotate(RIVER))["bank"] == "bank.n.01"


def test_a_missing_preprocessor_is_explained(index, tmp_path, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    with pytest.raises(ResourceError, match=r"stanza\.download\('en'\)"):
        index.with_settings(preprocessor="stanza").annotate(RIVER)


@pytest.mark.parametrize(
    ("lang", "text", "word", "lemma"),
    [
        ("es", "Ayer fui al banco.", "fui", "ir"),
        ("es", "Mi hermana toca el piano.", "toca", "tocar"),
        ("es", "Vivo en una casa grande.", "Vivo", "vivir"),
        ("de", "Der Zug fährt um acht Uhr ab.", "fährt um acht Uhr ab", "abfahren"),
        ("de", "Die Strasse ist lang.", "Strasse", "Straße"),
        ("de", "Die STRASSE ist lang.", "STRASSE", "Straße"),
        ("de", "Er hat den Antrag abgelehnt.", "hat", None),
        ("de", "Er hat einen Hund.", "hat", "haben"),
    ],
)
def test_lemmas_and_auxiliaries(multi, lang, text, word, lemma):
    assert {m.text: m.lemma for m in multi.annotate(text, lang).mentions}.get(word) == lemma


def test_the_language_is_detected(multi):
    assert [multi.annotate(x, "auto").lang for x in ("Il cane abbaia alla luna.", RIVER, "")] == [
        "it",
        "en",
        "en",
    ]


def test_a_files_stray_rows_stay_out(multi):
    assert "perro" in (spanish := multi.translations("dog.n.01", "es")) and "qen" not in spanish
    assert multi.lexicon_sources("ar")[0]["senses"] > 0


def test_an_inventory_can_add_to_a_lexicon(multi, tmp_path):
    (tmp_path / "mine.tab").write_text("fido#NOUN\t02084071n\n")
    own = SenseIndex.load(inventories={"it": tmp_path / "mine.tab"}, extend_lexicon=True)
    assert {"fido", "cane"} <= set(own.translations("dog.n.01", "it"))
