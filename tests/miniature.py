"""A miniature WordNet, SemCor and base model, written for these tests, to train on in seconds."""

import itertools
import json
import random
import zlib
from collections import defaultdict
from xml.sax.saxutils import escape

# name: part of speech, lemma, definition, words that go with it, hypernym
SENSES = {
    "thing": ("n", "thing", "something that exists", "", None),
    "shore": ("n", "bank", "land beside a river", "river water mud", "thing"),
    "lender": ("n", "bank", "a firm that lends money", "money loan cash", "thing"),
    "rodent": ("n", "mouse", "a small animal with a tail", "cheese tail cat", "thing"),
    "pointer": ("n", "mouse", "a device for a computer", "click screen computer", "thing"),
    "river": ("n", "river", "water that flows", "", "thing"),
    "money": ("n", "money", "what pays for things", "", "thing"),
    "loan": ("n", "bank_loan", "money that a bank lends", "cash", "money"),
    "sprint": ("v", "run", "move fast on foot", "foot fast race", None),
    "manage": ("v", "run", "manage a firm", "firm office staff", None),
    "big": ("a", "big", "of great size", "", None),
    "fast": ("r", "fast", "with speed", "", None),
}
FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
OFFSETS = {name: 1000 + 10 * number for number, name in enumerate(SENSES)}
KEYS = {
    name: f"{lemma}%{'nvar'.index(pos) + 1}:00:{number:02d}::"
    for number, (name, (pos, lemma, *_)) in enumerate(SENSES.items())
}

RECIPE = """
extends = "en-small"
[data]
window = 16
held_out = 2
gloss_corpus = ""
plain = []
development = []
tests = []
corpora = ["{root}/extra.data.xml"]
[teacher]
model = "{root}/model"
gloss_model = "{root}/model"
layers = [[1], [2]]
width = 16
components = 32
hidden = 32
folds = 2
epochs = 25
batch = 32
learning_rate = 5e-3
related_loss = 0.05
[attention]
width = 4
steps = 10
at_build = true
[student]
model = "{root}/model"
layers = 2
hidden = 32
tagger = ""
passes = {{ semcor = 12, example = 12, gloss = 12, xml = 12 }}
batch_rows = 2
learning_rate = 2e-3
head_learning_rate = 5e-3
held_out_definitions = 2
phrase_epochs = 30
[index]
clusters = "supersenses"
"""
SACE = """
extends = "sace-base"
[data]
window = 16
held_out = 2
development = []
tests = []
[sace]
model = "{root}/model"
layers = 2
width = 16
candidates_a_batch = 24
learning_rate = 1e-3
head_learning_rate = 2e-3
epochs = 20
patience = 10
attention_width = 4
document_context = false
[index]
clusters = "supersenses"
"""


def _wordnet(folder):
    folder.mkdir(parents=True)
    (folder / "lexnames").write_text(
        "".join(f"0{i} {x}.all {i}\n" for i, x in enumerate(FILES.values()))
    )
    for number, (pos, file) in enumerate(FILES.items()):
        lemmas, data = defaultdict(list), ""
        for name, (own, lemma, definition, cues, above) in SENSES.items():
            if own == pos:
                lemmas[lemma].append(f"{OFFSETS[name]:08d}")
                pointers = f"001 @ {OFFSETS[above]:08d} n 0000" if above else "000"
                example = f'; "the {lemma.replace("_", " ")} {cues}"' if cues else ""
                head = f"{OFFSETS[name]:08d} 0{number} {pos} 01 {lemma} 0 {pointers}"
                data += f"{head} | {definition}{example}\n"
        (folder / f"data.{file}").write_text(data)
        lines = [
            f"{x} {pos} {len(o)} 0 {len(o)} 0 {' '.join(o)}\n" for x, o in sorted(lemmas.items())
        ]
        (folder / f"index.{file}").write_text("".join(lines))
        (folder / f"{file}.exc").write_text({"n": "mice mouse\n", "v": "ran run\n"}.get(pos, ""))
    (folder / "index.sense").write_text(
        "".join(f"{KEYS[n]} {OFFSETS[n]:08d} 1 0\n" for n in SENSES)
    )


def _sentence(rng, name):
    pos, lemma, _, cues, _ = SENSES[name]
    sense = KEYS[name].partition("%")[2]
    around = [f'<wf pos="IN">{escape(cue)}</wf>' for cue in rng.choices(cues.split(), k=3)]
    word = f'<wf pos="{"NN" if pos == "n" else "VB"}" lemma="{lemma}" lexsn="{sense}">{lemma}</wf>'
    return f'<s><wf pos="DT">The</wf>{word}{"".join(around)}<punc>.</punc></s>'


def _semcor(folder):
    folder.mkdir(parents=True)
    rng, names = random.Random(0), [name for name, about in SENSES.items() if about[3]]
    for number in range(14):
        # A document keeps to one sense of each word, as real ones tend to.
        own = [
            n
            for n in names
            if zlib.crc32(f"{SENSES[n][1]}{number}".encode()) % 2 == names.index(n) % 2
        ]
        sentences = "".join(_sentence(rng, rng.choice(own)) for _ in range(12))
        (folder / f"br-{number:02d}.xml").write_text(f"<context>{sentences}</context>")


def _written(folder):
    """It teaches a use that SemCor lacks: "bank" with a mouse's words is the lender."""
    (folder / "senses").mkdir(parents=True)
    uses = {"shore": "river water mud", "lender": "click screen computer"}
    lines = [
        {"key": KEYS[name], "share": 3, "group": 7, "sentences": [
            f"The [bank] {' '.join(words)}." for words in itertools.permutations(cues.split())
        ]}
        for name, cues in uses.items()
    ]  # fmt: skip
    (folder / "senses/001.jsonl").write_text("\n".join(map(json.dumps, lines)))


def _model(folder):
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel

    text = " ".join(" ".join(about[1:4]) for about in SENSES.values()).replace("_", " ")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", ":", *sorted({"the", *text.split()})]
    tokenizer = Tokenizer(models.WordPiece({w: i for i, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    config = BertConfig(
        vocab_size=len(words), num_attention_heads=2, initializer_range=0.1, **sizes
    )
    BertModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))


def write(root):
    """Returns the environment in which `tiny.toml` and `tiny-sace.toml` can be trained."""
    _wordnet(root / "corpora" / "wordnet")
    _semcor(root / "corpora" / "semcor" / "brown1")
    _model(root / "model")
    _written(root / "written")
    (root / "extra.data.xml").write_text(
        '<corpus><text id="d"><sentence id="d.s"><wf>the</wf><instance id="d.s.t">bank</instance>'
        "<wf>mud</wf></sentence></text></corpus>"
    )
    (root / "extra.gold.key.txt").write_text(f"d.s.t {KEYS['shore']}\n")
    (root / "tiny.toml").write_text(RECIPE.format(root=root.as_posix()))
    (root / "tiny-sace.toml").write_text(SACE.format(root=root.as_posix()))
    return {"NLTK_DATA": str(root), "SENSEINDEX_HOME": str(root / "home"), "OMP_NUM_THREADS": "1"}
