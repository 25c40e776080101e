"""Upload a checkpoint, an adapter, a prepared dataset or a Space. Only files that are known to belong are sent."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi, get_token

from .checkpoints import locate
from .errors import InputError, blaming
from .hub import reaching

_CHECKPOINT = (
    *("config.json", "generation_config.json", "processor_config.json", "preprocessor_config.json", "vocab.json"),
    *("model*.safetensors", "model.safetensors.index.json", "README.md", "loss.png"),
)
# The file that marks each kind of folder, its kind of repository, and what is uploaded from it.
_KINDS = {
    "config.json": ("model", _CHECKPOINT),
    "adapter_config.json": ("model", ("adapter_config.json", "adapter_model.safetensors", "README.md")),
    "app.py": ("space", ("*.py", "README.md", "requirements.txt", "packages.txt")),
    "*data/*.parquet": ("dataset", ("data/*.parquet", "metadata/*.parquet", "README.md", "statistics.png")),
}
_OTHER_PEOPLES = ("audio", "lyrics")  # a dataset's columns
_TOKEN = re.compile(rb"\bhf_[A-Za-z0-9]{30,}")


@contextmanager
def staged(name: str, with_audio: bool = False) -> Iterator[tuple[str, Path]]:
    """The kind of repository, and a temporary folder that holds exactly what would be uploaded."""
    source = Path(locate(name))
    with TemporaryDirectory() as scratch:
        with blaming(name):
            kind = _stage(source, Path(scratch), with_audio)
        yield kind, Path(scratch)


def upload(folder: Path, repo_id: str, kind: str, public: bool = False) -> str:
    """Returns the repository's address."""
    api = HfApi()
    with blaming(repo_id), reaching(kind):
        if not get_token():
            raise InputError("publishing needs a Hugging Face token: run `hf auth login`, or set HF_TOKEN")
        sdk = "gradio" if kind == "space" else None
        address = api.create_repo(repo_id, private=not public, repo_type=kind, exist_ok=True, space_sdk=sdk)
        if not public and not api.repo_info(address.repo_id, repo_type=kind).private:
            raise InputError("it exists and is public; add --public to upload to it")
        stale = ["data/*.parquet", "metadata/*.parquet"] if kind == "dataset" else None
        api.upload_folder(repo_id=address.repo_id, folder_path=folder, repo_type=kind, delete_patterns=stale)
    return str(address)


def _stage(source: Path, target: Path, with_audio: bool) -> str:
    kinds = [kind for mark, kind in _KINDS.items() if any(source.glob(mark))]
    if not kinds:
        raise InputError("it is no folder with a checkpoint, an adapter, a prepared dataset or a Space")
    kind, patterns = kinds[0]
    paths = _local_paths(source)
    for path in {path for pattern in patterns for path in source.glob(pattern)}:
        (copy := target / path.relative_to(source)).parent.mkdir(exist_ok=True)
        if path.suffix == ".parquet" and not with_audio:
            _copy_without_media(path, copy)
        elif path.suffix in (".json", ".md", ".py", ".txt"):
            if _TOKEN.search(text := path.read_bytes()):
                raise InputError(f"{path.name} holds what looks like a token; take it out")
            for local in paths:
                for form in (json.dumps(local)[1:-1], local):
                    text = text.replace(form.encode(), PureWindowsPath(local).name.encode())
            copy.write_bytes(text)
        else:
            copy.symlink_to(path.resolve())
    if kind == "space":  # it runs the very code that published it
        shutil.copytree(Path(__file__).parent, target / "hf_covers", ignore=shutil.ignore_patterns("__pycache__", ".*"))
    return kind


def _local_paths(source: Path) -> list[str]:
    """Those that libraries write into a checkpoint's settings, longest first."""
    values = [
        json.loads(f'"{value}"')
        for path in source.glob("*config.json")
        for value in re.findall(r'_or_path": "((?:[^"\\]|\\.)+)"', path.read_text(encoding="utf-8"))
    ]
    local = [value for value in values if Path(value).exists() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", value)]
    return sorted(local, key=len, reverse=True)


def _copy_without_media(path: Path, copy: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    shard = pq.ParquetFile(path)
    with pq.ParquetWriter(copy, shard.schema_arrow) as writer:
        for batch in shard.iter_batches(
            64, columns=[name for name in shard.schema_arrow.names if name not in _OTHER_PEOPLES]
        ):
            columns = [
                pa.nulls(len(batch), each.type) if each.name in _OTHER_PEOPLES else batch[each.name]
                for each in writer.schema
            ]
            writer.write_table(pa.Table.from_arrays(columns, schema=writer.schema))
