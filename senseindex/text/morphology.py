"""English base forms by WordNet's rules, and the key under which a word is looked up."""

from __future__ import annotations

import re
import unicodedata

_RULES = {
    "n": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "v": "s> ies>y ied>y es>e es> ed>e ed> ing>e ing> in>e in>",
    "a": "er> est> er>e est>e ier>y iest>y",
    "r": "",
}
INFLECTED_ENDS = tuple(rule.partition(">")[0] for pos in "nv" for rule in _RULES[pos].split())
# By part of speech and last letter, so that most words meet no rule at all.
_SUFFIXES = {
    (pos, last): [rule.split(">") for rule in rules.split() if f"{last}>" in rule]
    for pos, rules in _RULES.items()
    for last in "sndgrt"
}
_SEPARATORS = str.maketrans({" ": "_", "-": "_", "\u2010": "_", "\u2011": "_", "’": "'"})

INVISIBLE = re.compile(r"\xad\s*|[\u200b\u2060\ufeff]")
_DOUBLED = re.compile(r"(.*[aeiou]([bdfgklmnprstvz]))\2(?:ed|ing|er|est)")

# Pieces of contractions, which WordNet's lists of exceptions lack.
CONTRACTIONS = {
    "v": {"'s": ["be", "have"], "'re": ["be"], "'m": ["be"], "ai": ["be"], "'ve": ["have"],
          "'d": ["have"]},
    "r": {"n't": ["not"]},
}  # fmt: skip


def fold(word: str) -> str:
    """Lower case, with spaces and hyphens as underscores, so that spellings of a lemma meet."""
    if not word.isascii():
        word = INVISIBLE.sub("", word)
    word = word.lower().translate(_SEPARATORS)
    return word if word.isascii() else unicodedata.normalize("NFKC", word)


def strip_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def regular_bases(form: str, pos: str) -> list[str]:
    """What `form` could be a regular inflection of. Only a lexicon can tell which are words."""
    rules = _SUFFIXES.get((pos, form[-1:]))
    if not rules or (pos == "n" and (form.endswith("ss") or len(form) < 3)):
        return []
    doubled = _DOUBLED.fullmatch(form) if pos == ("v" if form[-1] in "dg" else "a") else None
    return ([doubled[1]] if doubled else []) + [
        form[: -len(suffix)] + ending
        for suffix, ending in rules
        if form.endswith(suffix) and len(form) - len(suffix) + len(ending) > 1
    ]
