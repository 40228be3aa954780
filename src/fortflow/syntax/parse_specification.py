"""Specification statements, one at a time.

Invariant: each function starts after the statement's keywords, and either raises
`ParseError` or returns a node. The caller checks that nothing is left. An attribute that is
not known is an error, because it may be a macro for one that matters.
"""

from typing import Final

from fortflow.syntax import characters as ch
from fortflow.syntax import keywords as kw
from fortflow.syntax import lexer as tk
from fortflow.syntax.declarations import (
    Binding,
    CrayPointer,
    Data,
    Declaration,
    Entity,
    Equivalence,
    Grouping,
    Implicit,
    Import,
    Use,
)
from fortflow.syntax.expressions import (
    CHARACTER,
    ArrayConstructor,
    Expr,
    Keyword,
    Literal,
    Name,
    Operation,
    TypeSpec,
)
from fortflow.syntax.keywords import Phrase, keyword
from fortflow.syntax.lexer import ParseError, Scanner
from fortflow.syntax.parse_expressions import (
    VARIABLES,
    arguments,
    bare_type,
    bracketed,
    expression,
    intrinsic_type,
    items,
    star_length,
)
from fortflow.syntax.statements import Stmt

_PLAIN_ATTRIBUTES: Final = frozenset(
    [
        *("allocatable", "asynchronous", "contiguous", "external", "intrinsic", "optional"),
        *("parameter", "pointer", "private", "protected", "public", "save", "target", "value"),
        *("volatile", "kind", "len", "nopass", "deferred", "non_overridable"),
        *("automatic", "static"),
        *("device", "managed", "constant", "shared", "pinned", "texture", "unified"),
    ]
)


def specification(s: Scanner, phrase: Phrase) -> Stmt:
    """Parse a specification that is complete in one statement."""
    code = phrase.code
    if code == kw.INTRINSIC_TYPE or code == kw.DERIVED_TYPE or code == kw.PROCEDURE:
        return _declaration(s, declared_type(s, phrase, True))
    if code == kw.USE:
        return _use(s)
    if code == kw.ATTRIBUTE:
        if phrase.text == "pointer" and s.kind == tk.OPEN:
            return _cray_pointer(s)
        return _attribute_statement(s, phrase.text)
    if code == kw.PARAMETER:
        return _parameter(s)
    if code == kw.IMPLICIT:
        return _implicit(s)
    if code == kw.DATA:
        return _data(s)
    if code == kw.GROUPING:
        return _grouping(s, phrase.text)
    if code == kw.EQUIVALENCE:
        sets = [arguments(s)]
        while s.accept(tk.COMMA) or s.kind == tk.OPEN:
            sets.append(arguments(s))
        return Equivalence(s.line, sets)
    if code == kw.IMPORT:
        return _import(s)
    if code == kw.GENERIC:
        return binding(s, "generic")
    raise ParseError(f"{phrase.text.upper()} cannot stand here")


def declared_type(s: Scanner, phrase: Phrase, bracket_selects: bool) -> TypeSpec:
    base = phrase.text
    if phrase.code == kw.INTRINSIC_TYPE:
        return intrinsic_type(s, base, bracket_selects)
    type = TypeSpec(base)
    if base == "procedure" and s.kind != tk.OPEN:
        return type
    s.expect(tk.OPEN)
    if base == "typeof" or base == "classof":
        type.parameters.append(expression(s))
    elif base != "procedure":
        if not s.accept(tk.STAR):
            type = bare_type(s, base)
    elif s.kind != tk.CLOSE:
        if s.value in ("type", "class") and s.peek() == ch.OPEN:
            type.result = declared_type(s, keyword(s, s.start), True)
        else:
            inner = bare_type(s, "type")
            type.name = inner.name
            type.result = inner if inner.name is None else None
    s.expect(tk.CLOSE)
    return type


def _declaration(s: Scanner, type: TypeSpec) -> Stmt:
    declaration = Declaration(s.line, type, [], [])
    if s.kind == tk.COMMA and type.length is not None and "::" not in s.text:
        s.advance()  # `character*8, a`
    attribute_list(s, declaration)
    s.accept_double_colon()
    declaration.entities = entity_list(s)
    return declaration


def attribute_list(s: Scanner, declaration: Declaration) -> None:
    while s.accept(tk.COMMA):
        _attribute(s, s.word(), declaration)


def _attribute(s: Scanner, word: str, declaration: Declaration) -> None:
    if word == "intent":
        s.expect(tk.OPEN)
        word = s.word()
        if s.kind == tk.NAME:
            word += s.word()
        if word != "in" and word != "out" and word != "inout":
            raise ParseError("unknown intent")
        s.expect(tk.CLOSE)
    elif word == "dimension":
        declaration.shape = arguments(s)
        return
    elif word == "codimension":
        declaration.coshape = arguments(s, tk.OPEN_SQUARE, tk.CLOSE_SQUARE)
        return
    elif word == "rank":
        declaration.rank = bracketed(s)
        return
    elif word == "bind":
        declaration.binding = c_name(arguments(s), "")
    elif word == "pass":
        if s.accept(tk.OPEN):
            declaration.passed = s.word()
            s.expect(tk.CLOSE)
    elif word not in _PLAIN_ATTRIBUTES:
        raise ParseError(f"unknown attribute {word!r}")
    declaration.attributes.append(word)


def c_name(bracket: list[Expr], default: str) -> str:
    """Return the NAME= in the bracket of BIND, if that is a literal."""
    for value in bracket:
        if isinstance(value, Keyword):
            name = value.value
            if isinstance(name, Literal) and name.type == CHARACTER:
                return name.text.strip()
    return default


def entity_list(s: Scanner) -> list[Entity]:
    entities = [_entity(s)]
    while s.accept(tk.COMMA):
        entities.append(_entity(s))
    return entities


def _shaped(s: Scanner) -> Entity:
    entity = Entity(s.name())
    if s.kind == tk.OPEN:
        entity.shape = arguments(s)
    if s.kind == tk.OPEN_SQUARE:
        entity.coshape = arguments(s, tk.OPEN_SQUARE, tk.CLOSE_SQUARE)
    return entity


def _entity(s: Scanner) -> Entity:
    entity = _shaped(s)
    if s.accept(tk.STAR):
        entity.length = star_length(s)
        if s.kind == tk.OPEN and entity.shape is None:
            entity.shape = arguments(s)
    if s.accept(tk.EQUALS) or s.accept(tk.ARROW):
        entity.initial = expression(s)
    elif s.kind == tk.SLASH:
        start = s.start
        values: list[Expr] = []
        _data_values(s, values)
        entity.initial = ArrayConstructor(start, s.previous, None, values)
    return entity


def _attribute_statement(s: Scanner, word: str) -> Stmt:
    declaration = Declaration(s.line, None, [], [])
    if word == "attributes":
        s.expect(tk.OPEN)
        for name in s.names():
            _attribute(s, name.name, declaration)
        s.expect(tk.CLOSE)
    elif word != "dimension" and word != "codimension":
        _attribute(s, word, declaration)
    is_access = word == "public" or word == "private"
    if s.kind == tk.END and (is_access or word in ("save", "automatic", "static")):
        return declaration
    s.accept_double_colon()
    entities = declaration.entities
    while not entities or s.accept(tk.COMMA):
        start = s.start
        if is_access:
            entities.append(Entity(generic_name(s)))
        elif s.accept(tk.SLASH):
            block = s.word()
            s.expect(tk.SLASH)
            entities.append(Entity(Name(start, s.previous, f"/{block}/")))
        else:
            entities.append(_shaped(s))
    return declaration


def generic_name(s: Scanner) -> Name:
    """Parse a name or a generic specification."""
    name = s.name()
    if s.kind != tk.OPEN:
        return name
    s.advance()
    word = name.name
    if word == "operator" and s.accept(tk.CLOSE_ARRAY):
        return Name(name.start, s.previous, "operator(/)")
    if word == "assignment" and s.kind == tk.EQUALS:
        inner = "="
    elif (word == "operator" and s.kind >= tk.NOT) or (
        word in ("read", "write") and s.kind == tk.NAME
    ):
        inner = s.value
    else:
        raise s.unexpected()
    s.advance()
    s.expect(tk.CLOSE)
    return Name(name.start, s.previous, f"{word}({inner})")


def _parameter(s: Scanner) -> Stmt:
    has_bracket = s.accept(tk.OPEN)
    entities: list[Entity] = []
    while not entities or s.accept(tk.COMMA):
        entity = Entity(s.name())
        s.expect(tk.EQUALS)
        entity.initial = expression(s)
        entities.append(entity)
    if has_bracket:
        s.expect(tk.CLOSE)
    return Declaration(s.line, None, ["parameter"], entities)


def _cray_pointer(s: Scanner) -> Stmt:
    pairs: list[tuple[Name, Entity]] = []
    while not pairs or s.accept(tk.COMMA):
        s.expect(tk.OPEN)
        pointer = s.name()
        s.expect(tk.COMMA)
        pairs.append((pointer, _shaped(s)))
        s.expect(tk.CLOSE)
    return CrayPointer(s.line, pairs)


def _use(s: Scanner) -> Stmt:
    nature = s.word() if s.accept(tk.COMMA) else ""
    if nature and nature != "intrinsic" and nature != "non_intrinsic":
        raise ParseError("unknown module nature")
    s.accept_double_colon()
    use = Use(s.line, s.word(), nature, False, [])
    if not s.accept(tk.COMMA):
        return use
    if s.kind == tk.NAME and s.value == "only" and s.peek() == ch.COLON:
        use.only = True
        s.advance()
        s.advance()
        if s.kind == tk.END:
            return use
    while not use.items or s.accept(tk.COMMA):
        local = generic_name(s)
        use.items.append((local, generic_name(s).name if s.accept(tk.ARROW) else local.name))
    return use


def _import(s: Scanner) -> Stmt:
    mode = s.word() if s.accept(tk.COMMA) else ""
    if mode == "only":
        s.expect(tk.COLON)
    elif not mode:
        s.accept_double_colon()
    elif mode != "none" and mode != "all":
        raise ParseError("unknown kind of IMPORT")
    names: list[Name] = []
    if s.kind != tk.END:
        while not names or s.accept(tk.COMMA):
            names.append(generic_name(s))
    return Import(s.line, mode, names)


def _implicit(s: Scanner) -> Stmt:
    if s.accept_phrase("none"):
        banned: list[str] = []
        if s.accept(tk.OPEN):
            if s.kind != tk.CLOSE:
                banned = [name.name for name in s.names()]
            s.expect(tk.CLOSE)
        return Implicit(s.line, [], not banned or "type" in banned)
    rules: list[tuple[TypeSpec, str]] = []
    while not rules or s.accept(tk.COMMA):
        phrase = keyword(s, s.start)
        if phrase.code != kw.INTRINSIC_TYPE and phrase.code != kw.DERIVED_TYPE:
            raise ParseError("unknown type")
        # The last bracket holds the letters, so a kind needs a second one.
        selects = s.kind == tk.OPEN and ord(s.text[ch.skip_brackets(s.text, s.start)]) == ch.OPEN
        type = declared_type(s, phrase, selects)
        rules.append((type, _letters(s)))
    return Implicit(s.line, rules, False)


def _letters(s: Scanner) -> str:
    s.expect(tk.OPEN)
    letters: list[str] = []
    while not letters or s.accept(tk.COMMA):
        first = last = s.word()
        if s.kind == tk.SIGN and s.value == "-":
            s.advance()
            last = s.word()
        if len(first) != 1 or len(last) != 1 or last < first:
            raise ParseError("IMPLICIT needs letters in order")
        letters.extend([chr(code) for code in range(ord(first), ord(last) + 1)])
    s.expect(tk.CLOSE)
    return "".join(letters)


def _grouping(s: Scanner, verb: str) -> Stmt:
    groups: list[tuple[Name, list[Entity]]] = []
    while not groups or s.kind != tk.END:
        name = Name(s.start, s.start, "")
        if s.accept(tk.SLASH):
            if s.kind == tk.NAME:
                name = s.name()
            s.expect(tk.SLASH)
        elif not s.accept(tk.CONCATENATE) and groups:
            raise s.unexpected()
        if verb == "namelist" and not name.name:
            raise ParseError("a namelist group needs a name")
        entities = [_shaped(s)]
        while s.accept(tk.COMMA) and s.kind == tk.NAME:
            entities.append(_shaped(s))
        groups.append((name, entities))
    return Grouping(s.line, verb, groups)


def _data(s: Scanner) -> Stmt:
    data = Data(s.line, [], [])
    while not data.objects or s.kind != tk.END:
        data.objects.extend(items(s, VARIABLES))
        _data_values(s, data.values)
        s.accept(tk.COMMA)
    return data


def _data_values(s: Scanner, values: list[Expr]) -> None:
    s.expect(tk.SLASH)
    while True:
        value = expression(s, tk.POWER)
        if s.accept(tk.STAR):
            repeated = expression(s, tk.POWER)
            value = Operation(value.start, repeated.end, [value, repeated], ["*"])
        values.append(value)
        if not s.accept(tk.COMMA):
            break
    s.expect(tk.SLASH)


def binding(s: Scanner, verb: str) -> Binding:
    """Parse PROCEDURE, GENERIC or FINAL where it declares no entity."""
    statement = Binding(s.line, verb, [], [])
    if verb == "procedure" and s.accept(tk.OPEN):
        statement.interface = s.name()
        s.expect(tk.CLOSE)
    attributes = Declaration(s.line, None, statement.attributes, [])
    attribute_list(s, attributes)
    statement.passed = attributes.passed
    s.accept_double_colon()
    if verb == "generic":
        name = generic_name(s)
        s.expect(tk.ARROW)
        statement.items.append((name, s.names()))
        return statement
    while not statement.items or s.accept(tk.COMMA):
        name = s.name()
        statement.items.append((name, [s.name() if s.accept(tk.ARROW) else name]))
    return statement
