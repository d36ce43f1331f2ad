"""Progress bars, and the loop that processes a sequence in chunks behind one."""

from collections.abc import Iterator

from rich import progress
from rich.console import Console

_FIRST_CHUNK_SIZE = 256


def create_progress_bar(transient: bool = False) -> progress.Progress:
    """Return a progress bar on standard error. A `transient` one shows only on a terminal, and is erased."""
    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=transient,
        disable=transient and not console.is_terminal,
        speed_estimate_period=3600,  # BERT on a CPU takes minutes for one chunk.
    )


def iterate_chunks(
    item_count: int, description: str, *, max_chunk_size: int = 8192, transient: bool = True
) -> Iterator[slice]:
    """Yield consecutive slices that cover `range(item_count)`, advancing a progress bar after each.

    The chunk size starts small and doubles, so that a slow model shows its remaining time early and a
    fast one amortizes its cost per call.

    Args:
        item_count: The length of the sequence.
        description: The label of the progress bar.
        max_chunk_size: The upper bound on the chunk size.
        transient: As in `create_progress_bar`.

    >>> [(chunk.start, chunk.stop) for chunk in iterate_chunks(1000, "Scoring")]
    [(0, 256), (256, 768), (768, 1000)]
    """
    start, chunk_size = 0, _FIRST_CHUNK_SIZE
    with create_progress_bar(transient) as progress_bar:
        task = progress_bar.add_task(description, total=item_count)
        while start < item_count:
            chunk_size = min(chunk_size, max_chunk_size)
            stop = min(start + chunk_size, item_count)
            yield slice(start, stop)
            progress_bar.update(task, completed=stop)
            start, chunk_size = stop, 2 * chunk_size
