"""The forty languages, and what other tools call them."""

from __future__ import annotations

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


def language_code(lang: str) -> str:
    """Our code for "it", "IT" or "it-CH"."""
    code = lang.strip().lower().replace("_", "-").partition("-")[0] if isinstance(lang, str) else ""
    if code not in LANGUAGES:
        raise InputError(f"Unknown language {lang!r:.40}. The languages: {', '.join(LANGUAGES)}.")
    return code
