"""Stanza's real pipeline, with tiny models that are trained here."""

import json

import pytest
from helpers import Server
from stanza.models import lemmatizer, mwt_expander, tagger, tokenizer

TEXT = "I cani della nonna dormono."
ROWS = [
    "1 I il DET 2", "2 cani cane NOUN 6", "3-4 della _ _ _", "3 di di ADP 5", "4 la il DET 5",
    "5 nonna nonna NOUN 2", "6 dormono dormire VERB 0", "7 . . PUNCT 6",
]  # fmt: skip
LABELS = "100001000003000001000000012"  # 1 ends a token, 3 a contraction, and 2 the sentence


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    root = tmp_path_factory.mktemp("stanza")
    lines = [
        f"{a}\t{b}\t{c}\t{d}\t{d}\t_\t{e}\t{'_' if e == '_' else 'dep'}\t_\t_"
        for a, b, c, d, e in map(str.split, ROWS)
    ]
    lines[-2] = lines[-2][:-1] + "SpaceAfter=No"
    files = {
        "txt": f"{TEXT}\n\n" * 16,
        "labels": f"{LABELS}\n\n" * 16,
        "conllu": (f"# text = {TEXT}\n" + "\n".join(lines) + "\n\n") * 16,
        "json": json.dumps([[["della", ["di", "la"]], 16]]),
    }
    for name, content in files.items():
        (root / f"data.{name}").write_text(content)
    options = {
        "tokenize": (tokenizer, "--txt_file {0}.txt --label_file {0}.labels --dev_txt_file {0}.txt "
            "--dev_label_file {0}.labels --mwt_json_file {0}.json --conll_file {0}.out --steps 80 "
            "--eval_steps 40 --hidden_dim 16 --batch_size 4 --lr0 0.02 --dropout 0 --unit_dropout 0"),
        "mwt": (mwt_expander, "--train_file {0}.conllu --eval_file {0}.conllu --gold_file {0}.conllu "
            "--output_file {0}.out --dict_only"),
        "pos": (tagger, "--train_file {0}.conllu --eval_file {0}.conllu --no_pretrain --no_char "
            "--max_steps 40 --eval_interval 20 --hidden_dim 16 --deep_biaff_hidden_dim 16 "
            "--composite_deep_biaff_hidden_dim 8 --lr 0.02 --dropout 0 --word_dropout 0"),
        "lemma": (lemmatizer, "--train_file {0}.conllu --eval_file {0}.conllu --dict_only "
            "--output_file {0}.out"),
    }  # fmt: skip
    for name, (trainer, own) in options.items():
        place = [
            "--save_dir",
            str(root / "it" / name),
            "--save_name",
            "tiny.pt",
            "--shorthand",
            "it_tiny",
        ]
        place += ["--lang", "it"] * (name != "lemma")
        trainer.main([*(part.format(root / "data") for part in own.split()), *place])
    packages = {"default": dict.fromkeys(options, "tiny")}
    listed = {name: {"tiny": {}} for name in options} | {
        "packages": packages,
        "lang_name": "Italian",
    }
    (root / "resources.json").write_text(json.dumps({"it": listed}))
    return root


def test_a_contraction_keeps_its_offsets(index, resources, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(resources))
    tokens = index.with_settings(preprocessor="stanza")._tokenize(f"  {TEXT}", "it")
    assert tokens.spans == [(2, 3), (4, 8), (9, 14), (15, 20), (21, 28), (28, 29)]
    assert [known[:2] for known in tokens.given[1:3]] == [("cane", "NOUN"), ("di", "ADP")]


def test_stanza_is_chosen_where_spacy_has_no_model(multi, resources, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(resources))
    document = multi.with_settings(preprocessor="auto").annotate(TEXT, "it")
    assert (document.mentions[0].sense.name, document.tokens[2].lemma) == ("dog.n.01", "di")


def test_a_server_for_italian_needs_no_english_model(multi, resources):
    env = {"STANZA_RESOURCES_DIR": str(resources), "LANGUAGES": "IT"}
    with Server("--preprocessor", "stanza", env=env) as server:
        italian, english = (
            server.client.post("/v1/annotate", json={"text": TEXT, "lang": lang})
            for lang in ("it", "en")
        )
    assert italian.json()["mentions"][0]["sense"]["name"] == "dog.n.01"
    assert "No Stanza model for 'en'" in english.text
