"""Dominators and dominance frontiers of a graph that is entered at node 0.

Dead code hangs from a root of its own, so that questions about it have answers, and its
edges into live code are dropped. The algorithm is Lengauer and Tarjan's, without recursion.
"""

from typing import Final, final

FRONTIER_BUDGET: Final = 32  # entries for each node; a web of GO TOs can need n squared


@final
class Dominance:
    """Node `len(successors)` is the root above the entry and the dead code."""

    def __init__(self, successors: list[list[int]]) -> None:
        count = len(successors)
        self.root = count
        self.predecessors: list[list[int]] = [[] for _ in range(count + 1)]
        self.live = [False] * (count + 1)
        self.order: list[int] = []  # the live nodes, in reverse postorder
        self.parent = [count] * (count + 1)  # the immediate dominator
        self.first = [0] * (count + 1)  # the position in a preorder walk of the dominator tree
        self.stop = [0] * (count + 1)  # the position after its subtree
        self.node_at = [0] * (count + 1)
        self.find_dominators(successors)
        self.frontiers: list[list[int]] | None = None
        self.has_frontiers = False

    def dominates(self, above: int, below: int) -> bool:
        return self.first[above] <= self.first[below] < self.stop[above]

    def search(self, successors: list[list[int]], number: list[int], tree: list[int]) -> list[int]:
        """Number the nodes depth first, and note each one's parent in that search by number."""
        visited = [self.root]
        number[self.root] = 0
        tree.append(0)
        next_edge = [0] * self.root
        for start in range(self.root):
            if number[start] >= 0:
                continue
            self.predecessors[start].append(self.root)
            stack = [start]
            number[start] = len(visited)
            visited.append(start)
            tree.append(0)
            self.live[start] = start == 0
            while stack:
                node = stack[-1]
                edges = successors[node]
                if next_edge[node] == len(edges):
                    stack.pop()
                    if start == 0:
                        self.order.append(node)
                    continue
                target = edges[next_edge[node]]
                next_edge[node] += 1
                if start == 0 or not self.live[target]:
                    self.predecessors[target].append(node)
                if number[target] < 0:
                    number[target] = len(visited)
                    visited.append(target)
                    tree.append(number[node])
                    self.live[target] = start == 0
                    stack.append(target)
        self.order.reverse()
        return visited

    def find_dominators(self, successors: list[list[int]]) -> None:
        count = self.root + 1
        number = [-1] * count
        tree: list[int] = []
        visited = self.search(successors, number, tree)
        semi = list(range(count))
        best = semi.copy()
        ancestor = [-1] * count
        dominator = [0] * count
        bucket = [-1] * count  # linked lists of the nodes with one semidominator
        following = [-1] * count
        for node in range(count - 1, 0, -1):
            for predecessor in self.predecessors[visited[node]]:
                lowest = semi[compress(number[predecessor], ancestor, best, semi)]
                if lowest < semi[node]:
                    semi[node] = lowest
            following[node] = bucket[semi[node]]
            bucket[semi[node]] = node
            above = ancestor[node] = tree[node]
            waiting = bucket[above]
            bucket[above] = -1
            while waiting >= 0:
                lowest = compress(waiting, ancestor, best, semi)
                dominator[waiting] = lowest if semi[lowest] < semi[waiting] else above
                waiting = following[waiting]
        size = [1] * count
        for node in range(1, count):
            if dominator[node] != semi[node]:
                dominator[node] = dominator[dominator[node]]
        for node in range(count - 1, 0, -1):
            size[dominator[node]] += size[node]
        free = [1] * count  # the next position under each node
        self.stop[self.root] = count
        self.node_at[0] = self.root
        for node in range(1, count):
            position = free[dominator[node]]
            free[dominator[node]] += size[node]
            free[node] = position + 1
            block = visited[node]
            self.parent[block] = visited[dominator[node]]
            self.first[block] = position
            self.stop[block] = position + size[node]
            self.node_at[position] = block

    def find_frontiers(self) -> list[list[int]] | None:
        """Return each node's dominance frontier, or None if they are too large to be worth it."""
        if not self.has_frontiers:
            self.has_frontiers = True
            empty: list[int] = []
            frontiers = [empty] * (self.root + 1)
            budget = FRONTIER_BUDGET * (self.root + 100)
            for join in range(self.root):
                if len(self.predecessors[join]) < 2:
                    continue
                for node in self.predecessors[join]:
                    while node != self.parent[join]:
                        frontier = frontiers[node]
                        if frontier and frontier[-1] == join:
                            break
                        if frontier is empty:
                            frontiers[node] = [join]
                        else:
                            frontier.append(join)
                        budget -= 1
                        node = self.parent[node]
                if budget < 0:
                    return None
            self.frontiers = frontiers
        return self.frontiers


def compress(node: int, ancestor: list[int], best: list[int], semi: list[int]) -> int:
    """Return the node with the lowest semidominator on the way up from `node`."""
    if ancestor[node] >= 0 and ancestor[ancestor[node]] >= 0:
        path: list[int] = []
        step = node
        while ancestor[ancestor[step]] >= 0:
            path.append(step)
            step = ancestor[step]
        while path:
            step = path.pop()
            above = ancestor[step]
            if semi[best[above]] < semi[best[step]]:
                best[step] = best[above]
            ancestor[step] = ancestor[above]
    return best[node]
