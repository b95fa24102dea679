"""Downloads from the Hugging Face hub, with its failures as plain messages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kgpipe.errors import KgpipeError


@contextmanager
def _hub_errors(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise KgpipeError(f"Cannot get {what} from the Hugging Face hub: {cause}") from error


def _fetch(repository: str, name: str, revision: str | None) -> Path:
    """A cached file is used as it is: `hf_hub_download` would ask the hub about it first."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name, revision=revision)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, name, revision=revision))


def download_model(hub_id: str, files: Sequence[str]) -> Path:
    """`hub_id` is `owner/name`, or `owner/name@revision`."""
    repository, _, revision = hub_id.partition("@")
    with _hub_errors(f"the model {hub_id}, which is not a folder here,"):
        folder = _fetch(repository, files[0], revision or None).parent
    for name in files[1:]:
        with _hub_errors(f"{name}, which every kgpipe model has, of {hub_id}"):
            # The cache names a folder for its commit, so all files come from that one.
            _fetch(repository, name, folder.name)
    return folder


def download_base_weights(repository: str, revision: str | None) -> Path:
    with _hub_errors(f"the base encoder {repository}"):
        return _fetch(repository, "model.safetensors", revision)


def pin_revision(repository: str, revision: str | None) -> str:
    """The commit that `revision` names today."""
    from huggingface_hub import hf_hub_download

    with _hub_errors(f"the encoder {repository}"):
        return Path(hf_hub_download(repository, "config.json", revision=revision)).parent.name
