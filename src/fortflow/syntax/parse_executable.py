"""Executable statements, one at a time.

Invariant: each function starts after the statement's keywords, and either raises
`ParseError` or returns a node that holds every expression it passed over. The caller checks
that nothing is left, and matches the constructs.
"""

from fortflow.syntax import characters as ch
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.expressions import Apply, Expr, Keyword, LoopControl, Mark, Name, TypeSpec
from fortflow.syntax.keywords import Phrase, classify
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.parse_expressions import (
    OUTPUTS,
    VARIABLES,
    argument,
    arguments,
    bare_type,
    bracketed,
    expression,
    items,
    loop_control,
    type_prefix,
    variable,
)
from fortflow.syntax.statements import (
    Allocate,
    Arm,
    AssignLabel,
    Assignment,
    Associate,
    Block,
    Call,
    Concurrent,
    ConcurrentHeader,
    Do,
    End,
    ForallStatement,
    Guarded,
    If,
    ImageConstruct,
    Io,
    Jump,
    Leave,
    Opener,
    PointerAssignment,
    Select,
    Simple,
    Stmt,
)


def executable(s: Scanner, phrase: Phrase, name: str) -> Stmt:
    """Parse an action, or the opener of a construct with this name."""
    code = phrase.code
    if code == kw.ASSIGNMENT:
        return _assignment(s)
    if code == kw.CALL:
        return _call(s)
    if code == kw.IF:
        return _if(s, name)
    if code == kw.WHERE:
        mask = bracketed(s)
        if s.kind == tk.END:
            return If(s.line, name, mask, True)
        return Guarded(s.line, mask, _assignment(s), True)
    if code == kw.FORALL:
        header = _concurrent_header(s)
        if s.kind == tk.END:
            return Concurrent(s.line, name, header, True)
        return ForallStatement(s.line, header, _assignment(s))
    if code == kw.IO:
        return _io(s, "endfile" if phrase.text == "end file" else phrase.text)
    if code == kw.BARE:
        return Simple(s.line, phrase.text, [])
    if code == kw.STOP:
        return _stop(s, phrase.text)
    if code == kw.LISTED:
        return Simple(s.line, phrase.text, _optional_arguments(s))
    if code == kw.ALLOCATE:
        return _allocate(s)
    if code == kw.LEAVE:
        return Leave(s.line, phrase.text == "cycle", _optional_name(s))
    if code == kw.GO_TO:
        return _go_to(s)
    if code == kw.ASSIGN:
        label = s.digits()
        s.expect_phrase("to")
        return AssignLabel(s.line, label, s.name())
    if code == kw.SELECT:
        return _select(s, name, phrase.text.removeprefix("select "))
    if code == kw.ASSOCIATE:
        return _associate(s, name)
    if code == kw.BLOCK:
        return Block(s.line, name)
    if code == kw.IMAGE_CONSTRUCT:
        args = _optional_arguments(s) if phrase.text == "critical" else _team_arguments(s)
        return ImageConstruct(s.line, name, phrase.text, args)
    raise ParseError(f"{phrase.text.upper()} cannot stand here")


def _optional_name(s: Scanner) -> str:
    return s.word() if s.kind == tk.NAME else ""


def _optional_arguments(s: Scanner) -> list[Expr]:
    return arguments(s) if s.kind == tk.OPEN else []


def _assignment(s: Scanner) -> Stmt:
    target = variable(s)
    if s.accept(tk.EQUALS):
        return Assignment(s.line, target, expression(s))
    if s.accept(tk.ARROW):
        return PointerAssignment(s.line, target, expression(s))
    raise ParseError("unknown statement")


def _call(s: Scanner) -> Stmt:
    callee = variable(s)
    if isinstance(callee, Apply):
        if isinstance(callee.base, Apply):
            raise ParseError("a call has one list of arguments")
        return Call(s.line, callee.base, callee.args)
    launch: list[Expr] = []
    if s.kind == tk.COMPARE and s.text.startswith("<<<", s.start):
        s.seek(s.start + 3)
        while not launch or s.accept(tk.COMMA):
            value = _value_or_star(s)
            launch.append(Keyword(value.start, value.end, "<<<", value))
        s.expect(tk.CLOSE_CHEVRON)
    return Call(s.line, callee, _optional_arguments(s) + launch)


def _if(s: Scanner, name: str) -> Stmt:
    condition = bracketed(s)
    if s.kind == tk.NAME and s.value == "then" and s.peek() == 0:
        s.advance()
        return If(s.line, name, condition, False)
    if s.at_digit():
        return _arithmetic_if(s, condition)
    phrase = classify(s, s.start)
    # Only an arithmetic IF can follow an IF, so these never nest further.
    action = _arithmetic_if(s, bracketed(s)) if phrase.code == kw.IF else executable(s, phrase, "")
    if isinstance(action, Opener):
        raise ParseError("a construct cannot follow IF")
    return Guarded(s.line, condition, action, False)


def _arithmetic_if(s: Scanner, selector: Expr) -> Stmt:
    labels = _labels(s)
    if len(labels) != 3:
        raise ParseError("an arithmetic IF has three labels")
    return Jump(s.line, labels, selector, False)


def _labels(s: Scanner) -> list[int]:
    labels = [s.digits()]
    while s.accept(tk.COMMA):
        labels.append(s.digits())
    return labels


def _go_to(s: Scanner) -> Stmt:
    if s.at_digit():
        return Jump(s.line, [s.digits()], None, False)
    assigned = s.name() if s.kind == tk.NAME else None
    if assigned is not None:
        if s.kind == tk.END:
            return Jump(s.line, [], assigned, False)
        s.accept(tk.COMMA)
    s.expect(tk.OPEN)
    labels = _labels(s)
    s.expect(tk.CLOSE)
    if assigned is not None:
        return Jump(s.line, labels, assigned, False)
    s.accept(tk.COMMA)
    return Jump(s.line, labels, expression(s), True)


def _stop(s: Scanner, verb: str) -> Stmt:
    args: list[Expr] = []
    if s.kind != tk.END and s.kind != tk.COMMA:
        args.append(expression(s))
    if s.accept(tk.COMMA):
        if not s.at_keyword_argument():
            raise s.unexpected()
        args.append(argument(s))
    return Simple(s.line, verb, args)


def _allocate(s: Scanner) -> Stmt:
    s.expect(tk.OPEN)
    statement = Allocate(s.line, type_prefix(s), [], [])
    while not statement.objects or s.accept(tk.COMMA):
        value = argument(s) if statement.objects and s.at_keyword_argument() else variable(s)
        if isinstance(value, Keyword):
            statement.options.append(value)
        else:
            statement.objects.append(value)
    s.expect(tk.CLOSE)
    return statement


def _value_or_star(s: Scanner) -> Expr:
    if s.accept(tk.STAR):
        return Mark(s.previous - 1, s.previous, "*")
    return expression(s)


def _io(s: Scanner, verb: str) -> Stmt:
    transfers = verb == "read" or verb == "write" or verb == "print" or verb == "inquire"
    controls: list[Keyword] = []
    if verb != "print" and _at_control_list(s, transfers):
        for index, value in enumerate(arguments(s)):
            if isinstance(value, Keyword):
                controls.append(value)
            elif index < 2:
                controls.append(Keyword(value.start, value.end, "fmt" if index else "unit", value))
            else:
                raise ParseError("an I/O control has no name")
    else:
        value = _value_or_star(s)
        controls.append(Keyword(value.start, value.end, "fmt" if transfers else "unit", value))
    if not transfers:
        return Io(s.line, verb, controls, [])
    s.accept(tk.COMMA)
    if s.kind == tk.END:
        return Io(s.line, verb, controls, [])
    return Io(s.line, verb, controls, items(s, VARIABLES if verb == "read" else OUTPUTS))


def _at_control_list(s: Scanner, transfers: bool) -> bool:
    """Tell a control list from the first operand in `read (a)//b, x` or `rewind (n)+1`."""
    if s.kind != tk.OPEN:
        return False
    following = ord(s.text[ch.skip_brackets(s.text, s.start)])
    return following != ch.SOLIDUS if transfers else following == 0


def loop(s: Scanner, name: str) -> Opener:
    """Parse a DO statement from after its label."""
    s.accept(tk.COMMA)
    if s.kind == tk.END:
        return Do(s.line, name, None, None)
    if s.at_keyword_argument():
        return Do(s.line, name, loop_control(s, tk.COMMA), None)
    if s.accept_phrase("while"):
        return Do(s.line, name, None, bracketed(s))
    s.expect_phrase("concurrent")
    header = _concurrent_header(s)
    while s.kind != tk.END:
        _locality(s, header)
    return Concurrent(s.line, name, header, False)


def _concurrent_header(s: Scanner) -> ConcurrentHeader:
    s.expect(tk.OPEN)
    type = type_prefix(s)
    controls: list[LoopControl] = [loop_control(s, tk.COLON)]
    mask: Expr | None = None
    while mask is None and s.accept(tk.COMMA):
        if s.at_keyword_argument():
            controls.append(loop_control(s, tk.COLON))
        else:
            mask = expression(s)
    s.expect(tk.CLOSE)
    return ConcurrentHeader(type, controls, mask)


def _locality(s: Scanner, header: ConcurrentHeader) -> None:
    word = s.word()
    s.expect(tk.OPEN)
    if word == "default":
        s.expect_phrase("none")
    elif word in ("local", "local_init", "shared", "reduce"):
        if word == "reduce":
            s.advance()
            s.expect(tk.COLON)
        for name in s.names():
            header.locality.append((word, name))
    else:
        raise ParseError("unknown locality")
    s.expect(tk.CLOSE)


def _select(s: Scanner, name: str, what: str) -> Stmt:
    s.expect(tk.OPEN)
    alias: Name | None = None
    selector = expression(s)
    if isinstance(selector, Name) and what != "case" and s.accept(tk.ARROW):
        alias = selector
        selector = expression(s)
    s.expect(tk.CLOSE)
    return Select(s.line, name, what, alias, selector)


def _associate(s: Scanner, name: str) -> Stmt:
    s.expect(tk.OPEN)
    pairs: list[tuple[Name, Expr]] = []
    while not pairs or s.accept(tk.COMMA):
        alias = s.name()
        s.expect(tk.ARROW)
        pairs.append((alias, expression(s)))
    s.expect(tk.CLOSE)
    return Associate(s.line, name, pairs)


def _team_arguments(s: Scanner) -> list[Expr]:
    s.expect(tk.OPEN)
    args = [expression(s)]
    while s.accept(tk.COMMA):
        if s.at_keyword_argument():
            args.append(argument(s))
            continue
        alias = s.name()
        cobounds = arguments(s, tk.OPEN_SQUARE, tk.CLOSE_SQUARE)
        s.expect(tk.ARROW)
        selector = expression(s)
        args.append(Keyword(alias.start, selector.end, alias.name, selector))
        # Cobounds are read too, so they follow as plain arguments.
        args.extend([bound for bound in cobounds if not isinstance(bound, Mark)])
    s.expect(tk.CLOSE)
    return args


def arm(s: Scanner, verb: str) -> Arm:
    values: list[Expr] = []
    type: TypeSpec | None = None
    if verb == "else if":
        values.append(bracketed(s))
        s.expect_phrase("then")
    elif verb == "else where" and s.kind == tk.OPEN:
        values.append(bracketed(s))
    elif verb == "case" or verb == "rank":
        values = arguments(s)
        if not values:
            raise ParseError("the bracket is empty")
    elif verb == "type is" or verb == "class is":
        s.expect(tk.OPEN)
        type = bare_type(s, verb.removesuffix(" is"))
        s.expect(tk.CLOSE)
    return Arm(s.line, values, type, _optional_name(s))


def end(s: Scanner, verb: str) -> End:
    args = _optional_arguments(s) if verb == "end team" else []
    _optional_name(s)
    return End(s.line, args, False)
