"""A routine that may be copied into one home, and where each name in it must come from.

Invariant: making an `Original` raises `Refused` unless every name in it can keep its meaning,
given that the routines in `required` are copied too. Those in `calls` may be copied or not.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from fortflow.edit.edits import Refused
from fortflow.edit.imports import Import, meaning
from fortflow.edit.inactive import WORD, declared_in
from fortflow.edit.name_lists import check_entry, check_line
from fortflow.edit.occurrences import FileNames, Occurrence, Role
from fortflow.project.loaded import Analyses
from fortflow.project.program import Program
from fortflow.semantics import symbols as sym
from fortflow.semantics.interfaces import used_modules
from fortflow.semantics.intrinsics import intrinsic
from fortflow.semantics.lookup import PERHAPS, find, has_no_implicit_type
from fortflow.source.lines import CONDITIONAL, SENTINEL
from fortflow.syntax import declarations as d
from fortflow.syntax import statements as s
from fortflow.syntax.expressions import Name
from fortflow.syntax.walk import action_of
from fortflow.transforms.localize import refusals as obstacles
from fortflow.transforms.localize.calls import Calls
from fortflow.transforms.localize.home import Home, by_word, holder
from fortflow.transforms.localize.hosts import Host


def can_drop(file: FileNames, each: Occurrence) -> bool:
    """Tell whether an occurrence only says where a procedure is, and can be taken out."""
    if each.role is Role.IMPORT:
        plain = isinstance(each.stmt, d.Use) and each.stmt.only
    elif each.role is Role.INTERFACE:
        plain = each.block is not None and each.block.name is None
    else:
        plain = each.role in (Role.DECLARED, Role.ACCESS)
    try:
        if plain:
            check_entry(file.loaded, each)
    except Refused:
        return False
    return plain


class Original:
    def __init__(
        self,
        program: Program,
        routine: Analyses,
        file: FileNames,
        home: Home,
        hosts: Callable[[Analyses], Host],
    ) -> None:
        unit = routine.scope.unit
        assert unit is not None
        self.routine, self.unit, self.file, self.home = routine, unit, file, home
        self.name = unit.name.name
        self.scope = file.scopes[unit]
        obstacles.check_form(routine, unit, home)
        obstacles.check_cpp(routine, unit, home)
        self.inactive = file.inactive(unit)
        self.inactive_words = set(WORD.findall(self.inactive))
        self.own_uses = obstacles.check_modules(unit, self.inactive, home)
        self.family = file.family(unit)
        self.analyses = [file.analyses[names.unit] for names in self.family]
        if any(names.has_inner_wildcard for names in self.family):
            raise self.refuse("unsupported", "has a USE without ONLY in a BLOCK; add an ONLY list")
        self.host = None if routine.host is None else hosts(routine.host)
        if self.host is not None:
            obstacles.check_members(unit, self.host.scope, self.inactive, home.scope)
        obstacles.check_state(self.analyses, self.inactive)
        self.found = by_word(self.family)
        self.calls: dict[str, dict[Name, Analyses]] = {}  # words that only name other routines
        self.required: dict[str, set[Analyses]] = {}
        self.imports: dict[str, list[Import]] = {}
        self.constants: list[str] = []
        self.free: list[str] = []  # nothing declares these, so the home must not
        self.doubtful: set[str] = set()  # free, unless cpp or a missing module declares them
        self._sort_words(self._targets(program))

    def refuse(self, code: str, reason: str) -> Refused:
        return Refused(f"localize-{code}", f"{self.name} {reason}")

    @cached_property
    def uses_modules(self) -> bool:
        return bool(self.imports or used_modules([self.unit]))

    def outer(self, word: str) -> list[Occurrence]:
        """Return the occurrences of a word that nothing inside the routine declares."""
        outside = (None, self.scope.host)
        found = [each for each in self.found.get(word, []) if each.role is not Role.INNER]
        return [each for each in found if holder(each.scope, word) in outside]

    def own_name(self) -> list[Occurrence]:
        """Return where its name stands for itself or for its result."""
        own = (None, self.scope.host, self.scope)
        found = [each for each in self.found.get(self.name, []) if each.role is not Role.INNER]
        return [each for each in found if holder(each.scope, self.name) in own]

    def _targets(self, program: Program) -> dict[Name, Analyses]:
        targets: dict[Name, Analyses] = {}
        for each in self.analyses:
            calls = Calls(program, each)
            for site in each.body.sites:
                with suppress(Refused):  # such a call stays as it is
                    callee = calls.callee(site)
                    if callee.host is None or callee.host.scope.kind == sym.MODULE_SCOPE:
                        call = calls.reference(site, callee, self.home.is_module)
                        check_line(each.file, call.stmt.line)
                        targets[call.name] = callee
        return targets

    def _sort_words(self, targets: dict[Name, Analyses]) -> None:
        sites = [site for each in self.analyses for site in each.body.calls]
        operators = [site.name for site in sites if "(" in site.name]
        for word in dict.fromkeys([*self.found, *sorted(self.inactive_words), *operators]):
            if word == self.name:
                continue
            self._find_calls(word, targets)
            outer = self.outer(word)
            self._check_variants(word, outer)
            unseen = word in self.inactive_words or "(" in word
            if outer or (
                unseen
                and word not in self._declared_elsewhere
                and holder(self.scope, word) is not self.scope
            ):
                self._from_outside(word, outer)
        if self.host is not None:
            self.constants = self.host.closure(self.constants)
        self._check_assignment()

    @cached_property
    def _declared_elsewhere(self) -> set[str]:
        return declared_in(self.inactive)

    def _check_variants(self, word: str, outer: list[Occurrence]) -> None:
        """Refuse a name that is its own in one configuration, and a host's in another."""
        own = [each for each in self.found.get(word, []) if each.role is not Role.MENTION]
        optional = bool(own) and all(each.stmt.line.flags & CONDITIONAL for each in own)
        if word in self._declared_elsewhere:
            doubtful = not own
        else:
            lines = [each.stmt.line for each in self.found.get(word, [])]
            certain = any(not line.flags & CONDITIONAL for line in lines)
            doubtful = optional and (certain or word in self.inactive_words)
        if not doubtful:
            return
        hosted = self.host is not None and find(self.host.scope, word) not in (None, PERHAPS)
        if hosted or (outer and self.home.has(word)):
            raise self.refuse(
                "cpp", f"declares {word} only under #if, and a host has it; rename it"
            )
        self.doubtful.add(word)

    def _find_calls(self, word: str, targets: dict[Name, Analyses]) -> None:
        found = self.found.get(word, [])
        mentions = [each.name for each in found if each.role is Role.MENTION]
        if not mentions or word in self.inactive_words or any(n not in targets for n in mentions):
            return
        entries = [each for each in found if each.role is not Role.MENTION]
        if any(each.stmt.line.flags & (CONDITIONAL | SENTINEL) for each in entries):
            return
        if self.host is not None and self.host.is_conditional(word):
            return
        if all(can_drop(self.file, each) for each in entries):
            self.calls[word] = {name: targets[name] for name in mentions}

    def _from_outside(self, word: str, outer: list[Occurrence]) -> None:
        host = self.host
        symbol = None if host is None else find(host.scope, word)
        solid = [each for each in outer if not isinstance(each.stmt, s.Directive)]
        varies = host is not None and word in host.varying and (outer or word in self._maybe_names)
        if varies and symbol in (None, PERHAPS) and not intrinsic(word):
            raise self.refuse(
                "cpp", f"uses {word}, which its module has only under #if; move it out"
            )
        if host is None or symbol is None or (symbol is PERHAPS and (intrinsic(word) or not solid)):
            self._leave_free(word, bool(solid))
        elif host.is_private_constant(word):
            self.constants.append(word)
        else:
            certain = any(not each.stmt.line.flags & CONDITIONAL for each in outer)
            if not certain and host.is_conditional(word):
                raise self.refuse("cpp", f"and its module both have {word} under #if; drop one")
            try:
                self.imports[word] = host.provide(word)
            except Refused:
                if word not in self.calls:
                    helpers = self.routine.file.routines.get(symbol.key())
                    if not helpers or (not self.home.is_module and word in self.inactive_words):
                        raise
                    self.calls[word] = {each.name: helpers[0] for each in outer}
                    self.required[word] = {helpers[0]}
                else:
                    self.required[word] = set(self.calls[word].values())

    @cached_property
    def _maybe_names(self) -> set[str]:
        """The words of its inactive branches, less those that begin or qualify a statement."""
        keywords = r"(?m)^\s*(?:use\b.*|.*::|end\b.*)|\b(?:if|then|else|call|do)\b"
        return set(WORD.findall(re.sub(keywords, " ", self.inactive)))

    def _leave_free(self, word: str, active: bool) -> None:
        if active:
            self.free.append(word)
        unseen = self.scope.open or find(self.scope, word) is PERHAPS
        if unseen or not active:
            self.doubtful.add(word)
        if not self.home.has(word):
            return
        if active and unseen and not intrinsic(word):
            reason = f"may have {word} from a missing module or from the caller's; add that module"
            raise self.refuse("missing-declaration", reason)
        if not active and word in self._maybe_names and find(self.home.scope, word) is not None:
            called = re.search(rf"\bcall\s+{word}\b", self.inactive)
            if called or intrinsic(word) or not has_no_implicit_type(self.scope, word):
                reason = f"has {word} in an inactive branch, and so has the caller; declare it"
                raise self.refuse("capture", reason)

    def _check_assignment(self) -> None:
        """The home's defined assignment would replace an intrinsic one."""
        extra = meaning(self.home.scope, "assignment(=)") - meaning(self.scope, "assignment(=)")
        for each in self.analyses if extra else []:
            for access in each.body.accesses:
                stmt = action_of(access.stmt)
                assigned = isinstance(stmt, s.Assignment) and access.offset == stmt.target.start
                if assigned and access.type().base in (sym.DERIVED, sym.NO_TYPE):
                    reason = "assigns structures, and the caller defines ASSIGNMENT(=)"
                    raise self.refuse("capture", reason + "; keep the call")
