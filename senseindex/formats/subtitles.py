"""SRT and WebVTT. A record is a run of cues that ends where a sentence does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

from senseindex._util.source import Source
from senseindex.formats.documents import library_errors
from senseindex.formats.markup import html_text, markup
from senseindex.formats.records import Reading, Record, text_record

LONGEST_PAUSE = timedelta(seconds=4)
MAX_CUES = 12  # in a record; automatic captions have no full stops
_SENTENCE_END = re.compile(r"(?<!\.\.)[.!?。！？؟♪][\"'”’)\]]*$")
_POSITIONING = re.compile(r"\{\\[^{}]*\}|<\d[\d:.]*>")


class Cue(NamedTuple):
    start: timedelta
    end: timedelta
    text: str


def _clock(time: timedelta) -> str:
    minutes, milliseconds = divmod(round(time.total_seconds() * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _records(source: Source, cues: Iterable[Cue]) -> Iterator[Record]:
    runs: list[list[Cue]] = []
    for cue in cues:
        if not (text := html_text(_POSITIONING.sub("", cue.text).replace("\n", "<br>"))):
            continue
        last = runs[-1][-1] if runs and len(runs[-1]) < MAX_CUES else None
        if not last or _SENTENCE_END.search(last.text) or cue.start - last.end > LONGEST_PAUSE:
            runs.append([])
        runs[-1].append(cue._replace(text=text))
    for run in runs:
        times = {"cue_start": _clock(run[0].start), "cue_end": _clock(run[-1].end)}
        text = "\n".join(cue.text for cue in run)
        yield text_record(f"{source.name}, {times['cue_start']}", text, times)


def read_srt(source: Source, _: Reading) -> Iterator[Record]:
    import srt

    with library_errors(source, "SRT"):
        cues = [Cue(cue.start, cue.end, cue.content) for cue in srt.parse(markup(source))]
    return _records(source, cues)


def read_vtt(source: Source, _: Reading) -> Iterator[Record]:
    import srt
    import webvtt

    time = srt.srt_timestamp_to_timedelta
    with library_errors(source, "WebVTT"):
        captions = webvtt.from_string(markup(source)).captions
        cues = [Cue(time(cue.start), time(cue.end), cue.raw_text) for cue in captions]
    return _records(source, cues)
