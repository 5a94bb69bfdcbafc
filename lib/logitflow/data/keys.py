"""A column that names things, held as it was read until its role is known."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.columns import Coder
from logitflow.tables.cells import GAPS, level_key
from logitflow.tables.column import Cells

BLANK = -1
SAMPLE = 20_000
_NOBODY = GAPS | {"unknown", "anonymous", "guest", "missing", "not given", "withheld", "refused"}


def without_blanks(codes: Array, levels: list[str]) -> Array:
    """The codes, with BLANK for a level that says nothing, such as `NA`."""
    is_blank = np.array([len(level) < 10 and level_key(level) in _NOBODY for level in levels])
    return np.where(is_blank[codes], BLANK, codes.astype(np.int32)) if is_blank.any() else codes


@dataclass
class Key:
    parts: list[Cells] = field(default_factory=list)

    @cached_property
    def _hashes(self) -> Array:
        return np.concatenate([part.hashes() for part in self.parts])

    @cached_property
    def distinct(self) -> int:
        """The number of spellings: far quicker to learn than the levels."""
        return 1 + int(np.count_nonzero(np.diff(np.sort(self._hashes))))

    @cached_property
    def _has_few(self) -> bool:
        """A quick look, at rows spread over the file, that clears most categories."""
        step = sum(map(len, self.parts)) // SAMPLE + 1
        sample = np.concatenate([part[::step].hashes() for part in self.parts])
        return 4 * len(np.unique(sample)) < len(sample)

    @property
    def repeats(self) -> bool:
        return self._has_few or self.distinct < len(self._hashes)

    @cached_property
    def coder(self) -> Coder:
        coder = Coder()
        for part in self.parts:
            coder.add(part)
        return coder

    @cached_property
    def codes(self) -> Array:
        """A number for each value, in sorted order, or BLANK."""
        if self._has_few or self.distinct <= limits.LEVELS:
            return without_blanks(*self.coder.finish())
        # Among so many, making the spellings of one value agree would take longer than the reading.
        _, first, codes = np.unique(self._hashes, return_index=True, return_inverse=True)
        codes = np.argsort(np.argsort(first))[codes]
        for code in np.argsort(-np.bincount(codes))[:3]:
            if level_key(self._cell(int((codes == code).argmax()))) in _NOBODY:
                codes[codes == code] = BLANK
        return codes

    def _cell(self, row: int) -> str:
        for part in self.parts:
            if row < len(part):
                break
            row -= len(part)
        return part[row : row + 1].text()[0]

    def text(self) -> list[str]:
        return [cell for part in self.parts for cell in part.text()]

    def comparable(self) -> list[str]:
        """Each cell, spelled so that it can be looked for in another file; empty if blank."""
        cells = (cell.casefold().removesuffix(".0") for cell in self.text())
        # A spreadsheet drops the zeros of `007` when it saves a file.
        return ["" if cell in _NOBODY else cell.lstrip("0") or "0" for cell in cells]
