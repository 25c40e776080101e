"""GreekSong2Piano, from its authors' manifests and your media. docs/datasets.md has the steps."""

import re
from pathlib import Path
from typing import Any

from datasets import ClassLabel, Value

from hf_covers.data.pairs.card import About
from hf_covers.data.pairs.listing import Pair
from hf_covers.data.pairs.published import VIDEO_ID, Media, PublishedDataset, read_descriptions
from hf_covers.data.pairs.splits import seeded_splits
from hf_covers.errors import InputError, blaming
from hf_covers.formats.tables import read_table
from hf_covers.formats.text import read_text

GENRES = ["rembetiko", "laiko", "modern laiko", "entexno", "hip hop/r&b", "pop", "enallaktiko", "rock"]
SPELLINGS = {re.sub("[^a-z]", "", genre): genre for genre in GENRES} | {
    **dict.fromkeys(("entekhno", "entechno"), "entexno"),
    "hiphop": "hip hop/r&b",
    "rempetiko": "rembetiko",
    "ennalaktiko": "enallaktiko",
}
TEXT = """Greek songs in eight genres, each with a piano cover. The list is the work of its authors, at
github.com/gerasmark/GreekSong2Piano-Dataset (MIT). Most covers are by Giannis Grigoriou; the others are by
pianistas and GreekSongsPiano. The recordings, covers and lyrics belong to their makers, and were supplied by
whoever built this copy.

The published list has 675 rows. One has a dot for a comma; the other 674 give exactly the thesis's counts by
genre, of which its filters and its check by ear left 659. It does not say which, so this copy is filtered
afresh, and its splits are seeded: 80/10/10 within each genre, with all covers of a song in one split. The
`mended` column says what was repaired in each row."""


class GreekSong2Piano(PublishedDataset):
    ABOUT = About("GreekSong2Piano", TEXT, tags=["greek", "piano"])
    COLUMNS = {  # noqa: RUF012
        "genre": ClassLabel(names=GENRES),
        **dict.fromkeys(("song_video", "cover_video", "lyrics", "mended"), Value("string")),
    }

    @classmethod
    def pairs(cls, manifests: Path, media: Media) -> list[Pair]:
        listing = manifests if manifests.is_file() else next(iter(sorted(manifests.glob("*.csv"))), None)
        if listing is None:
            raise InputError(f"{manifests}: it has no GreekSong2Piano.csv")
        described = {each["piano"]["ytid"]: each for each in read_descriptions(listing.parent).values()}
        known = {*media.files, *described, *(each["song"]["ytid"] for each in described.values())}
        with blaming(listing):
            rows = [
                (
                    number,
                    [
                        dict(zip(header, cells, strict=False)).get(name, "")
                        for name in ("piano_ids", "song_ids", "genre")
                    ],
                )
                for number, header, cells in read_table(listing, ("piano_ids", "song_ids"))
            ]
        pairs = [read_row(number, *cells, described, known, media) for number, cells in rows]
        songs = [pair.extras["song_video"] for pair in pairs]
        splits = seeded_splits(songs, [pair.genre for pair in pairs])
        for index, (pair, song) in enumerate(zip(pairs, songs, strict=True)):
            pair.split = splits[song]
            if any(pair.id == earlier.id for earlier in pairs[:index]):
                pair.problem = "it repeats an earlier row's cover"
            elif song in songs[:index]:
                pair.extras["mended"] += "the song has another cover too, and both share a split; "
            pair.extras["mended"] = pair.extras["mended"].removesuffix("; ")
        return pairs


def read_row(
    number: int, cover: str, song: str, genre: str, described: dict[str, Any], known: set[str], media: Media
) -> Pair:
    mended, problem = "", ""
    if not genre and "." in song:
        (song, genre), mended = song.split(".", 1), "a dot stood for a comma; "
    ids = []
    for name in (cover, song):
        whole = (
            [name]
            if VIDEO_ID.fullmatch(name)
            else [k for k in known if VIDEO_ID.fullmatch(k) and name[:7] and name in k]
        )
        if len(whole) != 1:
            problem = f"row {number}: the id {name!r} is cut off, and no file has the whole of it"
        elif whole != [name]:
            mended += f"{name} was cut off; "
        ids.append(whole[0] if len(whole) == 1 else name)
    (cover, song), spelt = ids, SPELLINGS.get(re.sub("[^a-z]", "", genre.casefold()))
    if spelt is None:
        problem = f"row {number}: {genre!r} is none of the eight genres"
    details = described.get(cover, {"piano": {}, "song": {}})
    words = media.find(song, (".txt",)) or media.find(cover, (".txt",))
    lyrics = words and read_text(words)
    extras = {"genre": spelt, "song_video": song, "cover_video": cover, "lyrics": lyrics, "mended": mended}
    arranger, title = str(details["piano"].get("uploader", "")), str(details["song"].get("title", ""))
    return media.attach(
        Pair(cover, None, None, "piano", arranger, spelt or "", title, "", problem, extras), song, cover
    )


if __name__ == "__main__":
    GreekSong2Piano.main()
