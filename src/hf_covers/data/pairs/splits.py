"""Seeded splits and folds, in which all covers of a song stay together."""

from collections.abc import Sequence
from random import Random

SPLITS = ("train", "validation", "test")
SEED = 3407


def seeded_splits(songs: Sequence[str], genres: Sequence[str]) -> dict[str, str]:
    """Each song's split: 80/10/10 within each genre. A song counts under the first genre that it is given."""
    genre_of = dict(reversed(list(zip(songs, genres, strict=True))))
    splits: dict[str, str] = {}
    for genre in sorted(set(genre_of.values())):
        members = _shuffled([song for song in genre_of if genre_of[song] == genre])
        tenth = (len(members) + 5) // 10
        names = ["test"] * tenth + ["validation"] * tenth + ["train"] * len(members)
        splits |= dict(zip(members, names, strict=False))
    if len(splits) > 1 and "validation" not in splits.values():
        splits[_shuffled(list(splits))[0]] = "validation"
    return splits


def seeded_folds(songs: Sequence[str], count: int) -> dict[str, int]:
    return {song: index % count for index, song in enumerate(_shuffled(songs))}


def _shuffled(songs: Sequence[str]) -> list[str]:
    distinct = sorted(set(songs))
    return Random(SEED).sample(distinct, len(distinct))
