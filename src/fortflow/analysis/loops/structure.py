"""A routine as nested contexts, and what its jumps do to them.

Statement n is at position 2n, and what a one-line IF guards at 2n + 1. Invariant: what runs at
position p has run again whenever control is at a later q in p's context with `q < until(p)`.
"""

from bisect import bisect_right
from heapq import heappop, heappush
from typing import Final, final

from fortflow.source.lines import SENTINEL, Line
from fortflow.syntax import statements as s
from fortflow.syntax.declarations import Unit
from fortflow.syntax.expressions import AlternateReturn, Expr, Literal, LoopControl

# Kinds of context.
PLAIN: Final = 0
LOOP: Final = 1
ARM: Final = 2
MASKED: Final = 3  # WHERE and FORALL, in which no write is certain

MAX_NESTING: Final = 50  # the cost of a nest grows with the cube of this; real code has 14
NEVER: Final = 1 << 40
ENDING_VERBS: Final = ("return", "stop", "error stop", "fail image")


@final
class Branch:
    """The statements `first` to `stop` that one branch of a cpp conditional holds."""

    def __init__(self, first: int, stop: int) -> None:
        self.first = first
        self.stop = stop
        self.tests: list[tuple[str, bool]] = []  # with the values that lead here
        self.follows: Branch | None = None  # the branch before it
        self.is_default = False


@final
class Choice:
    """The arms of one IF, SELECT or cpp conditional."""

    def __init__(self) -> None:
        self.arms: list[Context] = []
        self.complete = False  # one of them certainly runs
        self.end = 0  # the position after the last


@final
class Context:
    """The positions `first` to `last`. A loop's begin after its DO, unless that repeats too."""

    def __init__(self, kind: int, index: int, first: int, outer: "Context | None") -> None:
        self.kind = kind
        self.index = index  # of the statement that opens it
        self.first = first
        self.last = first
        self.outer = outer
        self.loop: Context | None = None if outer is None else outer.loop  # the innermost
        self.depth: int = 0 if outer is None else outer.depth
        self.nesting: int = 0 if outer is None else outer.nesting + 1
        self.masked: bool = kind == MASKED or (outer is not None and outer.masked)
        self.control: LoopControl | None = None
        self.left = -1  # the position of the first jump out of a loop
        self.choice: Choice | None = None
        self.rank = 0  # among the arms of its choice
        self.condition: Expr | None = None
        self.branch: Branch | None = None
        self.diverges = False  # it never reaches its end
        if kind == LOOP:
            self.loop = self
            self.depth += 1

    def holds(self, position: int) -> bool:
        return self.first <= position <= self.last

    def outer_loop(self) -> "Context | None":
        return None if self.outer is None else self.outer.loop

    def opening(self) -> "Context":
        """Return the context in which its opening statement stands."""
        return self.outer or self


@final
class Structure:
    """`branches` are in the order in which they open."""

    def __init__(self, unit: Unit, branches: list[Branch], optional: set[Line]) -> None:
        self.optional = optional
        self.settled: set[Line] = set()  # see `Branches.settled`
        self.body = unit.body
        self.root = self.top = Context(PLAIN, -1, 0, None)
        self.root.last = NEVER
        self.contexts: list[Context] = []  # by position
        self.loops: list[Context] = []  # in the order of the text
        self.irregular = unit.irregular or unit.loose  # control may not follow the nesting
        self.open: list[Context] = []  # the outermost context of each open construct
        self.choices: dict[Branch, Choice] = {}
        self.labels: dict[int, int] = {unit.end.label: 2 * len(unit.body)}
        self.gotos: list[tuple[int, int]] = []  # a position and a label
        self.leaves: list[tuple[int, Context, bool]] = []  # a position, a construct, and CYCLE
        self.jumps: list[tuple[int, int]] = []  # between positions
        self.targets: list[int] = []
        self.knots: list[int] = []  # the first and last position of each run of backward jumps
        self.untils: list[int] = []
        following = 0
        for index, stmt in enumerate(unit.body):
            self.close_branches(index)
            while following < len(branches) and branches[following].first == index:
                self.open_branch(branches[following])
                self.close_branches(index)
                following += 1
            self.add(index, stmt)
            if stmt.line.others is not None:
                self.add_readings(2 * index, unit.readings.get(stmt.line, []))
        self.close_branches(len(unit.body))
        self.contexts.append(self.root)
        self.follow_jumps()

    def statement(self, position: int) -> s.Stmt:
        stmt = self.body[position // 2]
        return stmt.action if position % 2 and isinstance(stmt, s.Guarded) else stmt

    def is_optional(self, line: Line) -> bool:
        """Tell whether some configuration may lack the statement, or a part of it."""
        return line.flags & SENTINEL != 0 or line in self.optional

    def until(self, position: int) -> int:
        """Return the first position that a jump over this one may lead to."""
        return self.untils[position] if self.untils else NEVER

    def label_before(self, position: int) -> int:
        """Return the last position up to this one that a jump leads to, or -1."""
        count = bisect_right(self.targets, position)
        return self.targets[count - 1] if count else -1

    def knot_end(self, position: int) -> int:
        """Return the last position from which backward jumps may lead to this one, or -1."""
        count = bisect_right(self.knots, position)
        return self.knots[count] - 1 if count % 2 else -1

    # Nesting.

    def push(self, kind: int, index: int, first: int) -> Context:
        self.top = Context(kind, index, first, self.top)
        self.irregular |= self.top.nesting > MAX_NESTING
        return self.top

    def push_arm(self, choice: Choice, index: int, first: int, condition: Expr | None) -> Context:
        arm = self.push(ARM, index, first)
        arm.choice, arm.rank, arm.condition = choice, len(choice.arms), condition
        choice.arms.append(arm)
        return arm

    def pop(self, last: int) -> None:
        context = self.top
        context.last = last
        if context.choice is not None:
            context.choice.end = last + 1
        self.top = context.opening()

    def open_branch(self, branch: Branch) -> None:
        choice = Choice() if branch.follows is None else self.choices[branch.follows]
        self.choices[branch] = choice
        choice.complete = branch.is_default
        self.push_arm(choice, branch.first, 2 * branch.first, None).branch = branch

    def close_branches(self, index: int) -> None:
        while self.top.branch is not None and self.top.branch.stop <= index:
            self.irregular |= self.top.branch.stop < index
            self.pop(2 * index - 1)

    def add(self, index: int, stmt: s.Stmt) -> None:
        position = 2 * index
        line = stmt.line
        if line.label and not (isinstance(stmt, s.End) and stmt.implied):
            self.labels[line.label] = position
        if isinstance(stmt, s.Opener):
            self.contexts.append(self.top)
            self.open_construct(index, stmt)
            self.contexts.append(self.top)
        elif isinstance(stmt, s.Arm) or isinstance(stmt, s.End):
            self.continue_construct(index, stmt)
        elif isinstance(stmt, s.Guarded):
            self.contexts.append(self.top)
            if stmt.masked:
                self.push(MASKED, index, position + 1)
            else:
                self.push_arm(Choice(), index, position + 1, stmt.condition)
            self.contexts.append(self.top)
            self.act(position + 1, stmt.action)
            self.pop(position + 1)
        else:
            self.contexts += [self.top, self.top]
            if not isinstance(stmt, s.Assignment):
                self.act(position, stmt)

    def open_construct(self, index: int, stmt: s.Opener) -> None:
        first = 2 * index + 1
        outer = self.top
        if isinstance(stmt, s.Do):
            loop = self.push(LOOP, index, first if stmt.control else first - 1)
            loop.control = stmt.control
            self.contexts[-1] = outer if stmt.control else loop
            self.loops.append(loop)
        elif isinstance(stmt, s.Concurrent) and not stmt.forall:
            for control in stmt.header.controls:
                self.loops.append(self.push(LOOP, index, first))
                self.top.control = control
            if stmt.header.mask is not None:
                self.push_arm(Choice(), index, first, None)
        elif isinstance(stmt, s.Concurrent) or (isinstance(stmt, s.If) and stmt.masked):
            self.push(MASKED, index, first)
        elif isinstance(stmt, s.If):
            self.push_arm(Choice(), index, first, stmt.condition)
        elif isinstance(stmt, s.Select):
            self.push_arm(Choice(), index, first, None).diverges = True  # it holds nothing
        else:
            self.push(PLAIN, index, first)
        context = self.top
        while context.opening() is not outer:
            context = context.opening()
        self.open.append(context)

    def continue_construct(self, index: int, stmt: s.Stmt) -> None:
        position = 2 * index
        construct = self.open[-1]
        choice = construct.choice
        inside = self.top
        if isinstance(stmt, s.End) or choice is not None:
            is_loop = construct.kind == LOOP
            while self.top is not construct.outer:
                self.irregular |= self.top.branch is not None
                self.pop(position if is_loop else position - 1)
            inside = inside if is_loop else self.top
        if isinstance(stmt, s.End):
            self.open.pop()
        elif isinstance(stmt, s.Arm) and choice is not None:
            tests = isinstance(self.body[construct.index], s.If) and len(stmt.values) == 1
            inside = self.push_arm(choice, index, position, stmt.values[0] if tests else None)
            optional = self.is_optional(stmt.line) or self.is_optional(
                self.body[construct.index].line
            )
            choice.complete = not stmt.values and stmt.type is None and not optional
        self.contexts += [inside, self.top]

    # Jumps.

    def act(self, position: int, stmt: s.Stmt) -> None:
        diverges = False
        if isinstance(stmt, s.Jump):
            self.gotos += [(position, label) for label in stmt.labels]
            self.irregular |= not stmt.labels
            diverges = not stmt.falls_through
        elif isinstance(stmt, s.Leave):
            self.leave(position, stmt)
            diverges = True
        elif isinstance(stmt, s.Simple) and stmt.verb in ENDING_VERBS:
            if stmt.verb == "return":
                self.jumps.append((position, 2 * len(self.body)))
            diverges = True
        elif isinstance(stmt, s.Call):
            self.gotos += [(position, a.label) for a in stmt.args if isinstance(a, AlternateReturn)]
        elif isinstance(stmt, s.Io):
            for control in stmt.controls:
                value = control.value
                if control.name in ("end", "eor", "err") and isinstance(value, Literal):
                    self.gotos.append((position, int(value.text) if value.text.isdigit() else -1))
        elif isinstance(stmt, s.Entry):
            self.jumps.append((-1, position))
        elif isinstance(stmt, s.Opaque) or isinstance(stmt, s.MissingInclude):
            self.guess(position, stmt)
        if diverges and not self.is_optional(stmt.line):
            self.top.diverges = self.top.kind == ARM

    def add_readings(self, position: int, readings: list[s.Stmt]) -> None:
        """Add the jumps that a statement makes in other configurations."""
        diverges = self.top.diverges
        for stmt in readings:
            self.act(position, stmt.action if isinstance(stmt, s.Guarded) else stmt)
        self.top.diverges = diverges

    def guess(self, position: int, stmt: s.Stmt) -> None:
        """What could not be read may leave any construct, or jump to a number in it."""
        for construct in self.open:
            self.leaves += [(position, construct, False), (position, construct, True)]
        if isinstance(stmt, s.Opaque):
            self.gotos += [(position, -label) for label in stmt.labels]
        else:
            self.irregular |= any(each.line.label for each in self.body)

    def leave(self, position: int, stmt: s.Leave) -> None:
        for construct in reversed(self.open):
            opener = self.body[construct.index]
            assert isinstance(opener, s.Opener)
            if opener.name == stmt.construct if stmt.construct else construct.kind == LOOP:
                self.leaves.append((position, construct, stmt.cycles))
                return
        self.irregular = True

    def follow_jumps(self) -> None:
        for position, label in self.gotos:
            if abs(label) in self.labels and label:
                self.jumps.append((position, self.labels[abs(label)]))
            elif label > 0:
                self.irregular = True
        for position, construct, cycles in self.leaves:
            end = construct.last if construct.choice is None else construct.choice.end - 1
            self.jumps.append((position, end if cycles and construct.kind == LOOP else end + 1))
        if not self.jumps:
            return
        self.jumps.sort()
        self.targets = sorted({target for _, target in self.jumps})
        for source, target in self.jumps:
            self.cross(source, target)
        backward = sorted([(target, source) for source, target in self.jumps if target <= source])
        for target, source in backward:
            if self.knots and target < self.knots[-1]:
                self.knots[-1] = max(self.knots[-1], source + 1)
            else:
                self.knots += [target, source + 1]
        self.find_untils([target for target, _ in backward])

    def cross(self, source: int, target: int) -> None:
        """Mark the loops that a jump leaves. No jump should enter a construct."""
        context = self.contexts[max(source, 0)]
        while not context.holds(target):
            if context.left < 0:
                context.left = source
            context = context.opening()
        entered = self.contexts[target]
        entered.diverges = False  # the label may follow the jump that ends it
        if entered.kind == LOOP and entered.first == target:
            entered = entered.opening()  # a DO WHILE is entered at its DO
        self.irregular |= not entered.holds(max(source, 0))

    def find_untils(self, heads: list[int]) -> None:
        pending: list[int] = []
        jump = head = 0
        for position in range(len(self.contexts)):
            while jump < len(self.jumps) and self.jumps[jump][0] <= position:
                heappush(pending, self.jumps[jump][1])
                jump += 1
            while pending and pending[0] <= position:
                heappop(pending)
            while head < len(heads) and heads[head] <= position:
                head += 1
            # From where it lands, a backward jump may come nearer.
            nearest = heads[head] if head < len(heads) else NEVER
            self.untils.append(min(pending[0], nearest) if pending else NEVER)
