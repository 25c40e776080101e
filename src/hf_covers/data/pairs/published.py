"""What the published datasets share: a manifest of video ids, and media that the user brings."""

import argparse
import hashlib
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import datasets
import yaml

from ...errors import InputError
from ...formats.suffixes import AUDIO_SUFFIXES, SCORE_SUFFIXES
from .building import prepare
from .card import About
from .listing import Pair
from .splits import SPLITS
from .storage import DATA, DOWNLOADS, METADATA, MISSING

VIDEO_ID = re.compile(r"[A-Za-z0-9_-]{11}")


def read_descriptions(folder: Path) -> dict[str, dict[str, Any]]:
    """The authors' YAML files by name. Each has `song` and `piano`, with a `ytid`; a faulty one has a `problem` too."""
    described = {}
    for path in sorted(folder.rglob("*.yaml")):
        try:
            found = yaml.load(path.read_bytes(), yaml.BaseLoader)  # as text: an id may look like a number
            found = {part: {**found[part], "ytid": found[part]["ytid"].strip()} for part in ("song", "piano")}
        except (yaml.YAMLError, TypeError, KeyError, AttributeError):
            found = {
                "song": {"ytid": ""},
                "piano": {"ytid": ""},
                "problem": f"{path.name} does not name a song and a cover",
            }
        described[unicodedata.normalize("NFC", path.stem)] = found
    return described


class Media:
    """A folder's files by name, as `ID.ext` or as yt-dlp's `Title [ID].ext`. Subfolders are searched too."""

    def __init__(self, folder: Path | None):
        if folder and not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        self.files: dict[str, list[Path]] = {}
        for path in sorted(folder.rglob("*")) if folder else []:
            stem = unicodedata.normalize("NFC", path.stem)
            for name in {stem, *re.findall(r"\[([\w-]{11})\]$", stem)}:
                self.files.setdefault(name, []).append(path)
        self.missing: dict[str, str] = {}  # what each absent file would have been

    def find(self, name: str, suffixes: tuple[str, ...]) -> Path | None:
        """The file whose extension comes first in `suffixes`."""
        files = self.files.get(unicodedata.normalize("NFC", name), [])
        return next((path for suffix in suffixes for path in files if path.suffix.lower() == suffix), None)

    def attach(self, pair: Pair, song: str, cover: str) -> Pair:
        """A piano cover may be a recording, but a score of it is better."""
        kinds = SCORE_SUFFIXES + (AUDIO_SUFFIXES if pair.instrument == "piano" else ())
        pair.song, pair.cover = self.find(song, AUDIO_SUFFIXES), self.find(cover, kinds)
        if not pair.problem:
            self.missing |= {} if pair.song else {song: "a song's recording"}
            self.missing |= {} if pair.cover else {cover: f"a {pair.instrument} cover"}
        return pair


@dataclass
class PublishedConfig(datasets.BuilderConfig):
    manifests: str = ""
    media: str = ""
    fingerprint: str = ""


class PublishedDataset(datasets.GeneratorBasedBuilder):
    """`Builder(manifests=..., media=...)`. Without `media`, it builds the `metadata` configuration."""

    BUILDER_CONFIG_CLASS = PublishedConfig
    BUILDER_CONFIGS = [PublishedConfig(name="default"), PublishedConfig(name=METADATA)]  # noqa: RUF012
    ABOUT: ClassVar[About]
    COLUMNS: ClassVar[dict[str, Any]]

    def __init__(self, manifests: str | Path, media: str | Path | None = None, **options: Any):
        # The cache would go stale if only the files changed.
        files = [path for folder in filter(None, (manifests, media)) for path in sorted(Path(folder).rglob("*"))]
        listing = ascii([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()])
        identity = {
            "manifests": str(manifests),
            "media": str(media or ""),
            "config_name": "default" if media else METADATA,
        }
        super().__init__(**{**identity, **options}, fingerprint=hashlib.sha256(listing.encode()).hexdigest())

    @classmethod
    def pairs(cls, manifests: Path, media: Media) -> list[Pair]:
        raise NotImplementedError

    @classmethod
    def write(cls, folder: Path, manifests: Path, media: Path | None, **settings: Any) -> list[dict[str, Any]]:
        """Parquet with a card, which `load_dataset(folder)` reads. `settings` are those of `prepare`."""
        files = Media(media)
        pairs = cls.pairs(manifests, files)
        for pair in pairs if media else []:
            absent = [name for name, path in (("song", pair.song), ("cover", pair.cover)) if not path]
            pair.problem = pair.problem or (f"no file for the {' or the '.join(absent)}" if absent else "")
        notes = {
            MISSING: "".join(f"{name}\t{what}\n" for name, what in files.missing.items()),
            DOWNLOADS: "".join(
                f"https://www.youtube.com/watch?v={name}\n"
                for name, what in files.missing.items()
                if VIDEO_ID.fullmatch(name) and "guitar" not in what
            ),
        }
        options: dict[str, Any] = {"about": cls.ABOUT, "columns": cls.COLUMNS, "notes": notes}
        return prepare(pairs, folder, metadata_only=not media, **options, **settings)

    @classmethod
    def main(cls) -> None:
        parser = argparse.ArgumentParser(description=f"Build {cls.ABOUT.name}. docs/datasets.md has the steps.")
        parser.add_argument("manifests", type=Path, help="a copy of the authors' repository")
        parser.add_argument("--media", type=Path, help="your recordings and covers; without it, only the metadata")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
        arguments = parser.parse_args()
        try:
            rows = cls.write(arguments.output, arguments.manifests, arguments.media, progress=sys.stderr.isatty())
        except InputError as error:
            sys.exit(f"{parser.prog}: {error}")
        missing = len((arguments.output / MISSING).read_text(encoding="utf-8").splitlines())
        print(f"{arguments.output}: {sum(not row['dropped'] for row in rows)} of {len(rows)} rows are usable.")
        print(f"Files missing: {missing}. {arguments.output / MISSING} names each.")

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(description=self.ABOUT.text, license=self.ABOUT.licence)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        folder, only_metadata = Path(self._output_dir + ".parquet"), self.config.name == METADATA
        self.write(folder, Path(self.config.manifests), None if only_metadata else Path(self.config.media))
        part = METADATA if only_metadata else DATA
        shards = {split: sorted(map(str, folder.glob(f"{part}/{split}-*"))) for split in SPLITS}
        if not any(shards.values()):
            raise InputError(f"no pair could be prepared; {folder / MISSING} names the missing files")
        self._splits = datasets.load_dataset(str(folder), self.config.name, streaming=True)
        self.info.features = features = next(iter(self._splits.values())).features.copy()
        if "audio" in features:  # as an `Audio`, storing it would need torchcodec
            features["audio"] = {"bytes": datasets.Value("binary"), "path": datasets.Value("string")}
        return [datasets.SplitGenerator(split, {"split": split}) for split in self._splits]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(self._splits[split])
