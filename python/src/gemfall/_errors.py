"""What the package raises."""


class GemfallError(Exception):
    """Bad input, or a run that failed. The message gives the cause and the remedy."""

    __module__ = "gemfall"


def missing_extra(extra: str) -> ImportError:
    return ImportError(
        f"this needs gemfall's `{extra}` extra; install it with "
        f"`pip install {'distributed' if extra == 'dask' else extra}`"
    )
