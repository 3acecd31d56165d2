"""A `Document` as HTML for notebooks, marked as the web page marks it."""

from __future__ import annotations

from html import escape
from importlib.resources import files

from senseindex.results import Document, Mention

SURE = 0.6  # as on the page
MAX_MENTIONS, MAX_CHARACTERS, MAX_CANDIDATES = 1000, 20_000, 4


def _card(mention: Mention) -> str:
    sense = mention.sense
    ids = filter(None, (sense.offset, mention.sense_key, sense.babelnet_id, *sense.clusters))
    lines = [f"<b>{escape(', '.join(sense.lemmas))}</b> · {escape(' · '.join(ids))}"]
    lines += [f"<i>{escape(example)}</i>" for example in sense.examples[:1]]
    lines += [
        f"<b>{escape(own.name)}</b> {probability:.0%} {escape(own.definition)}"
        f'<span class="si-bar"><span style="width:{probability:.0%}"></span></span>'
        for own, probability in mention.candidates[:MAX_CANDIDATES]
    ]
    return f'<span class="si-card" dir="ltr"><span>{"</span><span>".join(lines)}</span></span>'


def _word(mention: Mention, text: str) -> str:
    unsure = " si-unsure" * (mention.probability < SURE or mention.guessed)
    return (
        f'<span class="si-word si-{mention.pos}{unsure}" tabindex="0" '
        f'data-sense="{escape(mention.sense.name)}" title="{escape(mention.sense.definition)}">'
        f'<ruby><span class="si-form">{escape(text)}</span>'
        f'<rt data-label="{escape(mention.sense.name)}"></rt></ruby>{_card(mention)}</span>'
    )


def render(document: Document) -> str:
    """A long document shows its start only, since a notebook stores what it shows."""
    text, mentions = document.text, document.mentions
    end = mentions[MAX_MENTIONS].start if len(mentions) > MAX_MENTIONS else len(text)
    end = min(end, MAX_CHARACTERS)
    runs: list[tuple[int, int, Mention]] = []
    for token, mention in zip(document.tokens, document.token_mentions(), strict=True):
        if mention and token.end <= end:
            joins = runs and runs[-1][2] is mention and not text[runs[-1][1] : token.start].strip()
            runs.append((runs.pop()[0] if joins else token.start, token.end, mention))
    parts, at = [], 0
    for start, stop, mention in runs:
        parts += [escape(text[at:start]), _word(mention, text[start:stop])]
        at = stop
    parts.append(escape(text[at:end]))
    if end < len(text):
        parts.append(f"<i>… and {len(text) - end:,} more characters</i>")
    style = files("senseindex").joinpath("server/static/marks.css").read_text(encoding="utf-8")
    classes = "si si-text si-notebook tex2jax_ignore mathjax_ignore"
    html = f'<style>{style}</style><div class="{classes}" dir="auto">{"".join(parts)}</div>'
    return html.encode(errors="replace").decode()
