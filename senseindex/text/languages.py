"""The forty languages, and what other tools call them."""

from __future__ import annotations

from functools import cache
from typing import Any

from senseindex.errors import InputError

# Our code: the English name, then the codes of its wordnets in OMW and its Wiktionary extension.
LANGUAGES = {
    "af": ("Afrikaans", "afr"), "ar": ("Arabic", "arb"), "bg": ("Bulgarian", "bul"),
    "ca": ("Catalan", "cat"), "cs": ("Czech", "ces"), "da": ("Danish", "dan"),
    "de": ("German", "deu"), "el": ("Greek", "ell"), "en": ("English", "eng"),
    "es": ("Spanish", "spa"), "et": ("Estonian", "est"), "eu": ("Basque", "eus"),
    "fa": ("Persian", "fas"), "fi": ("Finnish", "fin"), "fr": ("French", "fra"),
    "ga": ("Irish", "gle"), "he": ("Hebrew", "heb"), "hi": ("Hindi", "hin"),
    "hr": ("Croatian", "hrv", "hbs"), "hu": ("Hungarian", "hun"), "id": ("Indonesian", "ind"),
    "it": ("Italian", "ita"), "ja": ("Japanese", "jpn"), "ko": ("Korean", "kor"),
    "lt": ("Lithuanian", "lit"), "lv": ("Latvian", "lav"), "nb": ("Norwegian Bokmål", "nob"),
    "nl": ("Dutch", "nld"), "pl": ("Polish", "pol"), "pt": ("Portuguese", "por"),
    "ro": ("Romanian", "ron"), "ru": ("Russian", "rus"), "sk": ("Slovak", "slk"),
    "sl": ("Slovene", "slv"), "sr": ("Serbian", "srp", "hbs"), "sv": ("Swedish", "swe"),
    "tr": ("Turkish", "tur"), "uk": ("Ukrainian", "ukr"), "vi": ("Vietnamese", "vie"),
    "zh": ("Chinese", "cmn"),
}  # fmt: skip
AUTO = "auto"
_DETECTED_AS = {"nb": "no"}
_DETECTED_CHARACTERS = 2_000
_ENGLISH_ODDS = 10.0


def language_code(lang: str) -> str:
    """Our code for "it", "IT" or "it-CH"."""
    code = lang.strip().lower().replace("_", "-").partition("-")[0] if isinstance(lang, str) else ""
    if code not in LANGUAGES:
        raise InputError(f"Unknown language {lang!r:.40}. The languages: {', '.join(LANGUAGES)}.")
    return code


def language_or_auto(lang: str) -> str:
    return AUTO if isinstance(lang, str) and lang.strip().lower() == AUTO else language_code(lang)


def language_of(text: str, lang: str) -> str:
    """The code of `lang`, or with "auto" that of the text's own language."""
    code = language_or_auto(lang)
    return detect(text) if code == AUTO else code


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([_DETECTED_AS.get(code, code) for code in LANGUAGES])
    return identifier


def detect(text: str) -> str:
    """The likeliest of our languages. A few words say little, so English keeps the benefit of doubt."""
    sample = text[:_DETECTED_CHARACTERS].encode(errors="replace").decode()
    ranked = dict(_identifier().rank(sample.lower() if sample.isupper() else sample))
    best = max(ranked, key=ranked.__getitem__)
    if ranked[best] < _ENGLISH_ODDS * ranked["en"]:
        return "en"
    return next(code for code in LANGUAGES if _DETECTED_AS.get(code, code) == best)
