"""Prepare pairs on every core. Each result is kept in a folder of its own, so that a killed run loses little."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from tqdm.auto import tqdm

from ...errors import InputError
from ...models.listener import RATE
from .listing import Pair
from .preparation import prepare_pair
from .report import write_evidence
from .rows import FORMAT_VERSION, content_id, cover_columns, timing_columns

RESULT, COVER = "result.json", "cover.mid"


def prepare_each(pairs: Sequence[Pair], work: Path, workers: int | None, progress: bool) -> list[dict[str, Any]]:
    """Each pair's scores and small columns. `evidence` names its folder in `work`, and `dropped` any fault."""
    work.mkdir(parents=True, exist_ok=True)
    names = [_name(pair) for pair in pairs]
    waiting = {name: pair for name, pair in zip(names, pairs, strict=True) if not (work / name).exists()}
    # Failures are not kept, since the next run may have the file or the extra that this one lacks.
    failures = {name: pair.problem for name, pair in waiting.items() if pair.problem}
    jobs = {name: delayed(_prepare)(pair, work / name) for name, pair in waiting.items() if not pair.problem}
    with tqdm(
        total=len(pairs), initial=len(pairs) - len(jobs), desc="Preparing", unit="pair", disable=not progress
    ) as meter:
        try:
            pool = Parallel(
                min(workers or cpu_count(), max(len(jobs), 1)), return_as="generator_unordered", batch_size=1
            )
            for name, failure in pool(list(jobs.values())):
                failures[name] = failure
                meter.update()
        except TerminatedWorkerError:  # one pair has killed its process; alone, it can take no other with it
            for name in [name for name in jobs if name not in failures and not (work / name).exists()]:
                try:
                    failures |= Parallel(2)([jobs[name]])
                except TerminatedWorkerError:
                    failures[name] = "it crashed its process, perhaps for want of memory"
                meter.update()
    return [
        {"dropped": failures[name]}
        if failures.get(name)
        else {**json.loads((work / name / RESULT).read_text()), "evidence": name}
        for name in names
    ]


def _name(pair: Pair) -> str:
    """It changes when either file does."""
    files = [
        (str(p.resolve()), p.stat().st_size, p.stat().st_mtime_ns) if p and p.is_file() else str(p)
        for p in (pair.song, pair.cover)
    ]
    return hashlib.sha256(ascii((files, pair.instrument, pair.problem, FORMAT_VERSION)).encode()).hexdigest()[:16]


def _prepare(pair: Pair, folder: Path) -> tuple[str, str]:
    """The folder's name, and what went wrong if anything did."""
    assert pair.song and pair.cover
    try:
        prepared = prepare_pair(pair.song, pair.cover)
    except Exception as error:  # one bad pair never costs the others
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return folder.name, cause.replace(str(pair.song), pair.song.name).replace(str(pair.cover), pair.cover.name)
    scratch, shift = Path(mkdtemp(dir=folder.parent)), prepared.alignment.shift
    result = cover_columns(prepared.notes, prepared.grid, pair.instrument, -shift if pair.instrument == "guitar" else 0)
    (scratch / COVER).write_bytes(result.pop("midi"))
    result |= timing_columns(prepared.grid, len(prepared.samples) / RATE)
    result |= {"song_id": content_id(pair.song), "dropped": prepared.dropped}
    result |= {"key_difference": shift, "mca": prepared.mca, "match": prepared.alignment.match}
    (scratch / RESULT).write_text(json.dumps(result))
    write_evidence(prepared, pair.instrument, scratch)
    scratch.rename(folder)
    return folder.name, ""
