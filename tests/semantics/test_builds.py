"""What kinds, constants and calls mean when the build is given, and in every build at once."""

import subprocess
from textwrap import dedent

import pytest

import fortflow
from fortflow.analysis.accesses import modes
from fortflow.semantics import kinds
from fortflow.semantics import symbols as sym
from fortflow.semantics.constants import element_count, type_of, value_of
from fortflow.semantics.layout import extent_of
from fortflow.semantics.lookup import resolve
from fortflow.semantics.resolver import describe
from fortflow.semantics.varying_types import type_varies, variation
from marked_fortran import check

FLAGS = [
    "",
    "-fdefault-real-8 -fdefault-double-8",
    "-fdefault-real-8",
    "-fdefault-integer-8",
    "-fdefault-integer-8 -fdefault-real-8 -fdefault-double-8",
    "-fdefault-integer-8 -fdefault-real-8",
]


@pytest.fixture
def load(tmp_path):
    """Return the routine `s` of a text, in the view of every configuration or of a question."""

    def load(text, flags=None, every=True):
        (tmp_path / "case.F90").write_text(dedent(text))
        config = tmp_path / "fortflow.toml"
        given = f'compiler = "gfortran"\nflags = {(flags or "").split()}\n'
        config.write_text("" if flags is None else given)
        first = fortflow.Project(tmp_path / "case.F90", jobs=1, cache=False, config=config)._program
        return (first.twin if every else first).definitions("s")[0]

    return load


def type_in(routine, name):
    return type_of(resolve(routine.scope, name))


def calls(routine):
    """Describe each call as its targets, with `?` for an unknown one, and then its traits."""
    traits = {"varies": modes.VARIES, "doubtful": modes.DOUBTFUL, "flags": modes.BY_DEFAULTS}
    return [
        " ".join(
            sorted("?" if each.key == modes.SLOT else each.key for each in site.form.targets)
            + [f"({word})" for word, bit in traits.items() if site.form.traits & bit]
        )
        for site in routine.body.sites
    ]


EXPRESSIONS = [
    *("1", "1.0", "1d0", ".true.", "(1.0, 2)", "(1d0, 2.0)", "x", "i", "d", "z", "r4", "r8"),
    *("x * r4", "x * r8", "x + d", "d * r8", "i + 1_4", "i + 1_8", "z * d", "r4 < r8", "real(d)"),
    *("dble(x)", "abs(z)", "real(z)", "nint(d)", "size([1])", "cmplx(d)", "dprod(x, x)"),
    *("real(i, kind(d))", "len('a')", "z%re", "max(x, x)", "float(i)", "transfer(r4, i)"),
]
DECLARATIONS = "double precision d\ncomplex z\nreal(4) r4\nreal*8 r8\n"


@pytest.mark.parametrize("build", range(len(FLAGS)))
def test_kinds_are_those_of_gfortran(load, gfortran, tmp_path, build):
    prints = "".join(f"print *, kind({each})\n" for each in EXPRESSIONS)
    (tmp_path / "kinds.f90").write_text(f"{DECLARATIONS}{prints}end\n")
    subprocess.run([gfortran, *FLAGS[build].split(), "kinds.f90"], cwd=tmp_path, check=True)
    expected = [int(each) for each in subprocess.check_output([tmp_path / "a.out"]).split()]
    body = "".join(f"y = {each}\n" for each in EXPRESSIONS)
    text = f"subroutine s\n{DECLARATIONS}{body}end"
    for flags, every in [(FLAGS[build], False), (FLAGS[build], True), (None, True)]:
        routine = load(text, flags, every)
        values = [stmt.value for stmt in routine.scope.unit.body if hasattr(stmt, "value")]
        types = [describe(routine.scope, value).type for value in values]
        found = [kinds.kind_in(each, build) if flags is None else each.kind for each in types]
        assert dict(zip(EXPRESSIONS, found, strict=True)) == dict(
            zip(EXPRESSIONS, expected, strict=True)
        )


KINDS = """
    module precision
      use iso_fortran_env, only: real64
    #ifdef SINGLE
      integer, parameter :: wp = selected_real_kind(6)
    #else
      integer, parameter :: wp = selected_real_kind(15)
    #endif
      integer, parameter :: jprb = wp, dp = kind(1d0), bytes = 2 * wp, fixed = 2 * real64
    end module
    subroutine s
      use precision
      use lost, only: sp
      real :: plain, other
      real(kind(1.0)) :: asked
      real(4) :: four
      real(real64) :: eight
      double precision :: double
      real(dp) :: named_double
      real(wp) :: chosen, table(bytes), known(fixed)
      real(jprb) :: passed_on
      real(kind(chosen)) :: like
      real(sp) :: missing, missing_too
    end
"""


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ("plain", "other", kinds.SAME),
        ("plain", "asked", kinds.SAME),
        ("plain", "four", kinds.VARIES),
        ("plain", "double", kinds.VARIES),
        ("double", "named_double", kinds.SAME),
        ("double", "four", kinds.DIFFERENT),
        ("double", "eight", kinds.VARIES),
        ("four", "eight", kinds.DIFFERENT),
        ("chosen", "passed_on", kinds.SAME),
        ("chosen", "like", kinds.SAME),
        ("chosen", "eight", kinds.VARIES),
        ("missing", "missing_too", kinds.SAME),
        ("missing", "chosen", kinds.VARIES),
    ],
)
def test_comparing_kinds(load, one, other, verdict):
    routine = load(KINDS)
    assert kinds.compare_kinds(type_in(routine, one), type_in(routine, other)) == verdict


def test_a_refusal_names_what_decides_a_kind(load):
    routine = load(KINDS)
    assert "`flags` in fortflow.toml" in kinds.why_kinds_vary([type_in(routine, "plain")])
    assert "wp" in kinds.why_kinds_vary([type_in(routine, "passed_on")])


@pytest.mark.parametrize(("every", "values"), [(False, [16, 8, 16]), (True, [None, None, 16])])
def test_constants_that_vary_have_no_value(load, every, values):
    scope = load(KINDS, every=every).scope
    assert [value_of(resolve(scope, name)) for name in ("bytes", "dp", "fixed")] == values
    assert element_count(resolve(scope, "table")) == (-1 if every else 16)


GENERICS = """
    module m
    #ifdef SINGLE
      integer, parameter :: wp = 4
    #else
      integer, parameter :: wp = 8
    #endif
      interface sized
        module procedure r4, r8, text
      end interface
      interface named
        module procedure single, double
      end interface
      interface lone
        module procedure working, text
      end interface
    contains
      subroutine r4(x); real(4) :: x; end
      subroutine r8(x); real(8) :: x; end
      elemental subroutine single(x); real, intent(in) :: x; end
      elemental subroutine double(x); double precision, intent(in) :: x; end
      subroutine working(x); real(wp) :: x; end
      subroutine text(x); character(*) :: x; end
    end module
    subroutine s(a)
      use m
      double precision :: a(2)
      call %s
    end
"""


@pytest.mark.parametrize(
    ("call", "flags", "expected"),
    [
        ("sized(1.0)", None, "m::r4 m::r8 (doubtful) (flags)"),
        ("sized(1.0)", "", "m::r4"),
        ("sized(1.0)", "-fdefault-real-8", "m::r8"),
        ("sized(1d0)", None, "m::r8"),  # where it is 16 bytes wide, the call does not compile
        ("sized(1.0_4)", None, "m::r4"),
        ("sized(1.0_wp)", "", "m::r4 m::r8 (doubtful)"),
        ("named(1.0)", None, "m::single"),
        ("named(a)", None, "m::double"),
        ("named(1.0_8)", None, "m::double m::single (doubtful) (flags)"),
        ("lone(1.0)", None, "m::working"),
        ("lone(2 * 1.0_wp)", None, "m::working"),
    ],
)
def test_generics_in_every_build(load, call, flags, expected):
    assert calls(load(GENERICS % call, flags)) == [expected]


def test_common_is_laid_out_for_each_build(load):
    text = """
        subroutine s
          common /c/ a(10), b(10)
        contains
          subroutine t
            real(8) :: p(10), q(10)
            common /c/ p, q
          end
        end
    """

    def extents(flags):
        routine = load(text, flags)
        inner = routine.file.units[1].scope
        a, b = (extent_of(routine.scope.symbols[name]) for name in "ab")
        return a, b, *(extent_of(inner.symbols[name]) for name in "pq")

    a, b, p, q = extents(None)
    assert not a.overlaps(b) and not a.overlaps(q)
    assert b.overlaps(p) and b.overlaps(q)
    assert p.covers(a) and not p.covers(b) and not q.covers(b)
    a, b, p, q = extents("-fdefault-real-8")
    assert q.covers(b) and not b.overlaps(p)


def test_a_name_is_the_intrinsic_only_if_its_arguments_fit():
    check("""
        subroutine s(line, key, rest, v)
          use lost, only: unknown
          character(9) :: line, key, rest
          real :: v(3)
          call split(line, key, rest)   !@ calls: split
          call split(line, key, n)      !@ calls:
          call split(line, key, unknown)  !@ calls:
          y = gamma(x)                  !@ calls:
          y = gamma(x, y)               !@ calls: gamma
          y = gamma(shape=x)            !@ calls: gamma
          y = norm2(n, v)               !@ calls: norm2
          y = norm2(v, 1)               !@ calls:
          y = parity(n)                 !@ calls: parity
          y = hypot(x)                  !@ calls: hypot
          y = max(a1=x, a2=y, a7=x)     !@ calls:
        end
    """)


@pytest.mark.parametrize("every", [False, True])
def test_a_missing_module_may_hide_only_the_newer_intrinsics(load, every):
    text = """
        subroutine s(x)
          use lost
          x = max(sqrt(abs(x)), dfloat(command_argument_count()))
          x = gamma(x)
          x = rand()
        end
    """
    hidden = ["gamma (doubtful)", "rand (doubtful)"]
    assert calls(load(text, every=every)) == (hidden if every else [])


def test_comparing_ieee_classes_only_reads():
    check("""
        subroutine s(x, class, same)    !@ reads: x class; writes: same; unknown:
          use, intrinsic :: ieee_arithmetic
          type(ieee_class_type) :: class
          logical :: same
          same = ieee_class(x) == class .or. class .ne. ieee_quiet_nan
          same = same .and. x == 1      !@ calls:
        end
    """)


def test_enumerators_after_a_guarded_one_have_no_value(load):
    text = """
        subroutine s
          enum, bind(c)
            enumerator :: first = 1
        #ifdef MORE
            enumerator :: extra
        #endif
            enumerator :: last
          end enum
          enum, bind(c)
            enumerator :: after = last + 1, later
          end enum
          enum, bind(c)
            enumerator :: zero, one
          end enum
        end
    """
    scope = load(text).scope
    assert [value_of(resolve(scope, name)) for name in ("last", "later", "one")] == [None, None, 1]


RIVALS = """
    module a
      integer, parameter :: wp = 4
    contains
      subroutine step(x); real, intent(out) :: x; x = 1; end
    end module
    module b
      integer, parameter :: wp = 8
    contains
      subroutine step(x); real, intent(in) :: x; end
    end module
    module chosen
    #ifdef A
      use a
    #else
      use b
    #endif
    end module
    module g
      interface put
        module procedure put_real
    #ifdef WIDE
        module procedure put_wide
    #endif
      end interface
      interface get
    #ifdef A
        module procedure put_real
    #else
        module procedure put_other
    #endif
      end interface
      type t
      contains
        procedure, nopass :: same => put_real
    #ifdef A
        procedure, nopass :: other => put_real
    #else
        procedure, nopass :: other => put_other
    #endif
      end type
      type, extends(t) :: child
      contains
    #ifdef A
        procedure, nopass :: same => put_other
    #endif
      end type
    contains
      subroutine put_real(x); real :: x; end
      subroutine put_other(x); real :: x; end
      subroutine put_wide(x); integer :: x; end
      subroutine longer(x &
    #ifdef A
          , y &
    #endif
          )
      end
    end module
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("use chosen\ncall step(x)", "a::step b::step (varies) (doubtful)"),
        ("#ifdef A\nuse a\n#endif\ncall step(x)", "a::step step (varies) (doubtful)"),
        ("#ifdef A\nuse a\n#endif\n#ifdef A\ncall step(x)\n#endif", "a::step"),
        ("use g\ncall put(x)", "g::put_real"),
        ("use g\ncall get(x)", "g::put_other g::put_real (varies) (doubtful)"),
        ("use g\ntype(t) :: o\ncall o%same(x)", "g::put_real"),
        ("use g\ntype(t) :: o\ncall o%other(x)", "? g::put_other g::put_real (varies)"),
        ("use g\ntype(child) :: o\ncall o%same(x)", "g::put_other g::put_real (varies)"),
        ("use g\ncall longer(x)", "? g::longer (varies) (doubtful)"),
    ],
)
def test_calls_whose_target_varies(load, body, expected):
    assert calls(load(f"{dedent(RIVALS)}subroutine s\n{body}\nend\n")) == [expected]


def test_a_kind_from_rival_modules_is_one_kind(load):
    text = "subroutine s\nuse chosen\nuse b, only: dp => wp\nreal(wp) :: x, y\nreal(dp) :: z\nend"
    routine = load(dedent(RIVALS) + text)
    x, y, z = (type_in(routine, name) for name in "xyz")
    assert (kinds.compare_kinds(x, y), kinds.compare_kinds(x, z)) == (kinds.SAME, kinds.VARIES)


@pytest.mark.parametrize(("other", "trusted"), [("out", True), ("in", False)])
def test_an_intent_that_varies_is_not_trusted(load, other, trusted):
    routine = load(f"""
        subroutine s(x)
          interface
            subroutine outside(x)
        #ifdef A
              real, intent({other}) :: x
        #else
              real, intent(out) :: x
        #endif
            end
          end interface
          call outside(x)
        end
    """)
    (site,) = routine.body.sites
    assert site.form.targets[0].declared == ([modes.SET] if trusted else [])


def test_a_name_that_is_an_array_or_a_function_is_called(load):
    routine = load("""
        module table
          real :: f(3)
        end module
        module formula
        contains
          function f(i); end
        end module
        subroutine s(x)
        #ifndef A
          use table
        #else
          use formula
        #endif
          x = f(1)
        end
    """)
    assert "?" in calls(routine)[0]


def test_variation_follows_declarations(load):
    routine = load("""
        module m
        #ifdef A
          integer, parameter :: n = 1, wp = 4
        #else
          integer, parameter :: n = 2, wp = 8
        #endif
          integer, parameter :: twice = 2 * n, fixed = 3
          type sized
            real :: a(twice)
          end type
          type holder
            type(sized) :: part
          end type
          type longer
            real :: a(fixed)
        #ifdef A
            real :: b
        #endif
          end type
          type plain
            type(plain), pointer :: next
          end type
        end module
        subroutine s
          use m
          real(wp) :: x
          real :: v(twice), w(fixed), u(size(v))
          character(n) :: text
          type(holder) :: h
          type(longer) :: l
          type(plain) :: p
        end
    """)
    expected = {
        "twice": sym.OTHER_VALUE,
        "fixed": 0,
        "x": sym.OTHER_TYPE,
        "text": sym.OTHER_TYPE,
        "v": sym.OTHER_BOUNDS,
        "u": sym.OTHER_BOUNDS,
        "w": 0,
    }
    assert {name: variation(resolve(routine.scope, name)) for name in expected} == expected
    found = [[type_varies(type_in(routine, n), at_all) for at_all in (False, True)] for n in "hlp"]
    assert found == [[True, True], [False, True], [False, False]]


def test_a_guarded_implicit_rule_gives_no_certain_type(load):
    routine = load("subroutine s\n#ifdef A\nimplicit real(8) (x)\n#endif\nx = y\nend", "")
    assert [type_in(routine, name).kind for name in "xy"] == [0, 4]


def test_a_long_chain_of_constants(load):
    chain = "".join(f"integer, parameter :: n{i + 1} = n{i}\n" for i in range(3000))
    first = "#ifdef A\nparameter (n0 = 1)\n#else\nparameter (n0 = 2)\n#endif\n"
    scope = load(f"subroutine s\n{first}{chain}end\n").scope
    assert variation(resolve(scope, "n3000")) == sym.OTHER_VALUE
