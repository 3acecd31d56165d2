"""Parts of speech in their several spellings, and the layout of an encoder's tags."""

from __future__ import annotations

from senseindex.errors import InputError

UPOS = ("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN",
        "PUNCT", "SCONJ", "SYM", "VERB", "X")  # fmt: skip
CLASSES = ("", "n", "v", "a", "r")  # WordNet's part of speech, or none
TO_UPOS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}
TO_CLASS = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}

# A tag head's outputs: the UPOS tags, the classes, then three single logits.
HEAD_CLASSES = slice(len(UPOS), len(UPOS) + len(CLASSES))
HEAD_PARTICLE, HEAD_STARTS, HEAD_ENDS = range(HEAD_CLASSES.stop, HEAD_CLASSES.stop + 3)
HEAD_WIDTH = HEAD_ENDS + 1

# An encoder's row for a word: best tag, best class, each class's probability, the three logits.
TAG, CLASS, PROBABILITIES = 0, 1, 2
PARTICLE, STARTS, ENDS = range(PROBABILITIES + len(CLASSES), PROBABILITIES + len(CLASSES) + 3)

_SPELLINGS = {
    "NOUN": "N NN NNS", "PROPN": "NNP NNPS", "VERB": "V VB VBD VBG VBN VBP VBZ", "AUX": "MD",
    "ADJ": "A S J JJ JJR JJS AFX", "ADV": "R RB RBR RBS WRB", "ADP": "IN RP", "CCONJ": "CC CONJ",
    "DET": "DT PDT WDT", "NUM": "CD", "PART": "TO POS PRT", "PRON": "PRP PRP$ WP WP$ EX",
    "INTJ": "UH", "SYM": "$ #", "X": "FW LS ADD GW XX SPACE _SP",
    "PUNCT": ". , : ( ) `` '' -LRB- -RRB- HYPH NFP",
}  # fmt: skip
_AS_UPOS = {tag: tag for tag in UPOS} | {
    spelling: tag for tag, spellings in _SPELLINGS.items() for spelling in spellings.split()
}


def as_upos(tag: str) -> str:
    """The UPOS tag for a UPOS tag, a Penn tag or a WordNet letter, in either case."""
    try:
        return _AS_UPOS[tag.strip().upper()]
    except (KeyError, AttributeError):
        raise InputError(
            f"Unknown part of speech {tag!r}. Use UPOS (NOUN), Penn (NN) or WordNet's letters (n)."
        ) from None


def upos_or_none(tag: str | None) -> str | None:
    """For tags in files, where "_", "X" and other tag sets' names all mean that none is known."""
    known = _AS_UPOS.get((tag or "").strip().upper())
    return None if known == "X" else known
