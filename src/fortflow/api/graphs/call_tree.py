"""The picture of all that a routine may call, directly or not."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from fortflow.api.graphs import canvas as look
from fortflow.api.graphs.canvas import Canvas, counted, faint, markup

if TYPE_CHECKING:
    from fortflow.analysis.accesses.body import Site
    from fortflow.api.views import View

# Arrows to a leaf that nearly everything calls, such as a profiler's hook, would hide the rest.
_MOST_CALLERS_OF_A_LEAF = 8


def draw_calls(view: View, name: str) -> str:
    """With a name, follow only the calls in statements that may touch it."""
    canvas = Canvas(f"Calls from {view.name}" + (f" that may touch {name}" if name else ""), "LR")
    tree = _Tree(view)
    sites = view.analyses.body.sites
    tree.grow([site for site in sites if not name or view.touching(site.stmt.line, name)])
    tree.draw(canvas)
    return canvas.dot()


class _Tree:
    def __init__(self, root: View) -> None:
        self._root = root
        self._names = {root.scope.key: root.name}
        self._missing: set[str] = set()
        self._calls: Counter[tuple[str, str]] = Counter()
        self._doubtful: set[tuple[str, str]] = set()

    def grow(self, first: list[Site]) -> None:
        views = self._root.views
        pending = [(self._root.scope.key, self._root.analyses.flow, first)]
        while pending:
            caller, flow, sites = pending.pop()
            for site in sites:
                callees, complete = flow.callees(site)
                for key, name in callees or [(site.name, site.name)]:
                    self._calls[caller, key] += 1
                    if not complete:
                        self._doubtful.add((caller, key))
                    if key not in self._names:
                        self._names[key] = name
                        flows = views.program.flows(key) if callees else []
                        pending += [(key, inner, inner.body.sites) for inner in flows]
                        if not flows:
                            self._missing.add(key)

    def draw(self, canvas: Canvas) -> None:
        callers = Counter(callee for _, callee in self._calls)
        inner = {caller for caller, _ in self._calls}
        common = {key for key, n in callers.items() if n > _MOST_CALLERS_OF_A_LEAF} - inner
        nodes = {key: f"r{index}" for index, key in enumerate(self._names)}
        for key, name in self._names.items():
            lines = [markup(name)]
            if host := key.rpartition("::")[0]:
                lines.append(f'<font point-size="9">{faint(host)}</font>')
            if key in common:
                lines.append(faint(f"called by {counted(callers[key], 'routine')}"))
            if key in self._missing:
                canvas.tag(nodes[key], lines, "white", style="rounded,dashed")
            else:
                is_root = key == self._root.scope.key
                canvas.tag(nodes[key], lines, look.ENTRY_FILL if is_root else look.PLAIN_FILL)
        for (caller, callee), count in self._calls.items():
            if callee not in common:
                style = "dotted" if (caller, callee) in self._doubtful else "solid"
                labels = [f"{count}x"] if count > 1 else []
                canvas.arrow(nodes[caller], nodes[callee], labels, style=style)
        legend = ["dashed box: no body"] * bool(self._missing)
        legend += ["dotted arrow: the callee is in doubt"] * bool(self._doubtful)
        if legend:
            canvas.notes.append("; ".join(legend))
