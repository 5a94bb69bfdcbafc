"""A progress bar for long work at a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from logitflow.runtime import running
from logitflow.tables.table import Table


@contextmanager
def reading_bar(table: Table) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm  # slow to load

    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=table.path.name, total=1.0, bar_format=shape, delay=0.5, leave=False) as bar:

        def advance(news: str | None) -> None:
            if news:
                bar.update(min(table.source.progress, 1.0) - bar.n)

        with running(callback=advance):
            yield
