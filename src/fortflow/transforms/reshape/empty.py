"""What a reordered nest must do when one of its loops has no iteration.

Invariant: it computes nothing then that the old nest did not, and leaves each counter that is read
afterwards as the old nest did.
"""

from fortflow.edit.rows import Row, code, shifted
from fortflow.transforms.reshape.between import Between
from fortflow.transforms.reshape.counted import Counted, live_counter
from fortflow.transforms.reshape.layout import Layout
from fortflow.transforms.reshape.routine import refusal


class Empty:
    """Making one raises `Refused` if that cannot be done.

    `is_swapped` says that the inner bounds are now computed before the outer ones.
    """

    def __init__(self, nest: list[Counted], between: Between | None, is_swapped: bool) -> None:
        self.nest, self.between = nest, between
        may_fail = any(
            inner.may_fail() and not all(e.runs for e in nest[:n]) for n, inner in enumerate(nest)
        )
        is_seen = between is not None and between.needs_guard()
        self.is_guarded = is_seen or (is_swapped and may_fail)
        self.live = None if all(loop.runs for loop in nest) else live_counter(nest)
        if self.live and (is_seen or may_fail):
            reason = f"{self.live.name} may be read afterwards, and would have another value if a "
            raise refusal("counter", reason + "loop has no iteration; count with a local variable")

    def enclose(self, layout: Layout) -> None:
        if self.live:
            conditions = {loop.condition(): None for loop in self.nest if not loop.runs}
            layout.guard(layout.word(" .and. ").join(conditions), self._counting(layout))
        if self.between:
            self.between.hoist(layout)
        if self.is_guarded:
            layout.guard(self.nest[0].condition())

    def _counting(self, layout: Layout) -> list[Row]:
        """Return the old nest without its body."""
        rows, word = list[Row](), layout.word
        for loop in reversed(self.nest):
            head = code(f"{word('do')} {loop.slice(*loop.span)}")
            rows = [head, *shifted(rows, layout.writer.step), code(word("end do"))]
        return rows
