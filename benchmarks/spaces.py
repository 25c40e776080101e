"""The first Space's time over the library's own, and eight visitors at once.

python benchmarks/spaces.py DATA [--crowd]
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments, peak_gigabytes, seconds, table
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from speed import SONG, WARM_UP

import hf_covers
from hf_covers import BeatGrid, Chord, LeadSheet, Metre, Note
from hf_covers.formats.audio import write_audio
from hf_covers.formats.engraving import pages
from hf_covers.formats.synthesis import render
from hf_covers.spaces import cover_page, serve
from hf_covers.spaces.cover import PREVIEW_RATE

CHOICES = ("piano", "automatic", "full", "automatic")
VISITORS, REQUESTS = 8, 100


def times(visitor, song, folder):
    make_cover, client = hf_covers.pipeline(), visitor()

    def library(path):
        cover = make_cover(path)
        write_audio(render(cover, PREVIEW_RATE), PREVIEW_RATE, folder / "a.wav")
        cover.save(folder / "a.mid")
        pages(cover, count=1)

    library(WARM_UP)
    client.predict(handle_file(WARM_UP), None, *CHOICES, api_name="/first_take")
    own, first = (
        seconds(library, song),
        seconds(client.predict, handle_file(song), None, *CHOICES, api_name="/first_take"),
    )
    again = seconds(client.predict, *CHOICES, api_name="/another_take")
    yield ["From upload to sound and score", f"{first:.1f} s, {first / own:.2f} of the library's time"]
    yield ["Another take", f"{again:.1f} s, {again / first:.2f} of the first"]


def crowd(visitor, folder):
    """Each request's song is one note of its own, and every fifth file is no song."""
    clients = [visitor() for _ in range(VISITORS)]

    def request(client, number):
        path, pitch = folder / f"{number}.mid", 66 + number % 19
        sheet = LeadSheet(BeatGrid.steady(120, [Metre()]), [Note(0, 4, pitch)], [Chord(0, 4, 0)])
        sheet.save(path) if number % 5 else path.write_text("no song")
        try:
            midi = client.predict(handle_file(path), None, *CHOICES, api_name="/first_take")[3]
        except AppError as error:
            return number % 5 == 0 and f"{number}.mid: it is not" in str(error)
        return Path(midi).stem == str(number) and hf_covers.lead_sheet(midi).melody[0].pitch == pitch

    for half in (range(REQUESTS // 2), range(REQUESTS // 2, REQUESTS)):
        shares = [half[index::VISITORS] for index in range(VISITORS)]
        right = sum(
            ThreadPoolExecutor(VISITORS).map(lambda c, share: sum(request(c, n) for n in share), clients, shares)
        )
        yield [
            f"Requests {half[0] + 1} to {half[-1] + 1}",
            f"{right} got their own result or message; peak {peak_gigabytes()}",
        ]


def main():
    given = arguments(__doc__, crowd="eight visitors, in place of the times")
    address = serve(cover_page(), wait=False)
    with TemporaryDirectory() as folder:

        def visitor():
            return Client(address, verbose=False, download_files=folder, analytics_enabled=False)

        rows = crowd(visitor, Path(folder)) if given.crowd else times(visitor, given.data / SONG, Path(folder))
        table("Cover a song", ["Measure", "Result"], list(rows))


if __name__ == "__main__":
    main()
