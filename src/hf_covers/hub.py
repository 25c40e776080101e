"""What goes wrong on the way to the Hub, in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import errors

from .errors import InputError


@contextmanager
def reaching(kind: str) -> Iterator[None]:
    """`kind` is "model", "dataset" or "space". transformers wraps the client's errors, so causes are looked at too."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, InputError):
            if explanation := _explain(cause, kind):
                raise InputError(explanation) from error
            cause = cause.__cause__ or cause.__context__
        raise


def _explain(error: BaseException, kind: str) -> str | None:
    log_in = "run `hf auth login`, or set HF_TOKEN"
    if isinstance(error, errors.LocalTokenNotFoundError):
        return f"this needs a Hugging Face token: {log_in}"
    if isinstance(error, errors.GatedRepoError):
        return f"the {kind} is gated: accept its terms on the Hub, and {log_in}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"the {kind} has no such revision"
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"there is no such folder, and no such {kind} on the Hub; if it is private, {log_in}"
    if isinstance(error, errors.HFValidationError):
        return f"it is no folder, and no valid name of a {kind} on the Hub"
    unreachable = (errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled, ConnectionError, TimeoutError)
    if isinstance(error, unreachable) or type(error).__name__ in ("ConnectError", "ConnectTimeout"):
        return f"the Hub cannot be reached or does not serve it, and the {kind} is not in the cache"
    if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403):
        return f"the Hub refused the token, or there is none: {log_in}"
    return None
