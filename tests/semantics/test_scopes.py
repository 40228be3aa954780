"""What a name means: USE, hosts, implicit typing and the scopes of constructs."""

from marked_fortran import check, project_with


def test_renames_and_reexports_reach_one_variable():
    check("""
        module a
          real :: g, other
        contains
          subroutine set
            g = 1
          end
        end
        module b
          use a, h => g
          private :: other
        end
        subroutine s(y)       !@ writes: y k; must: y k
          use b, k => h
          k = 0               !@ uses k:
          other = 2           !@ local; uses other: last
          call set            !@ set
          y = k + other       !@ last; defs k: set; defs other: local
        end
    """)


def test_a_renamed_name_is_free_for_a_local():
    check("""
        module a
          real :: g
        end
        subroutine s(y)
          use a, one => g
          use a, only: two => g
          one = 1             !@ first; uses one: last exit
          g = 2               !@ uses g:
          y = two             !@ last; defs two: first
        end
    """)


def test_submodules_see_private_variables_and_implement_interfaces():
    check(
        """
        module m
          real, private :: g
          interface
            module subroutine put(n, v, w)
              integer, intent(in) :: n
              real, intent(in) :: v(n)
              real, allocatable, intent(out) :: w(:)
            end
            module function aim() result(p)
              real, pointer :: p
            end
            module subroutine sibling(a, w)
              real :: a(3)
              real, allocatable :: w(:)
            end
          end interface
          real, target :: t
        end
        submodule (m) one
          real :: hidden
        end
        submodule (m:one) two
        contains
          module procedure put    !@ header; reads: n v; writes: g hidden w; path g: store
            g = v(1)              !@ store
            hidden = 1
            if (allocated(w)) return  !@ defs w: header
          end
          module procedure aim
            p => t
          end
          module procedure sibling
            call put(w=w, v=a, n=3)   !@ calls: put; kinds a: read; kinds w: write
            t = 1                     !@ set
            aim() = 2                 !@ through
            a = t                     !@ defs t: set through
          end
        end
        subroutine s(a, w)            !@ writes: w m::g m.one::hidden
          use m
          real :: a(3)
          real, allocatable :: w(:)
          call put(3, a, w)           !@ calls: put
        end
    """
    )


def test_a_submodule_has_its_own_implicit_rules():
    check("""
        module m
          implicit integer (a-z)
          interface g
            module procedure of_int, of_real
          end interface
        contains
          subroutine of_int(i)
          end
          subroutine of_real(x)
            real :: x
          end
          subroutine own
            call g(x)         !@ calls: of_int
          end
        end
        submodule (m) sub
        contains
          subroutine s
            call g(x)         !@ calls: of_real
          end
        end
    """)


def test_import_brings_kinds_into_an_interface_body():
    check("""
        module m
          integer, parameter :: wp = 8
          interface g
            subroutine wide(x)
              import :: wp
              real(wp) :: x
            end
            subroutine narrow(x)
              integer, parameter :: wp = 4
              real(wp) :: x
            end
          end interface
        end
        subroutine s
          use m
          call g(1.0_wp)      !@ calls: wide
          call g(1.0)         !@ calls: narrow
        end
    """)


def test_import_none_hides_the_host():
    check("""
        subroutine s(y)
          x = 1               !@ first
          call inner
          y = x               !@ defs x: first
        contains
          subroutine inner
            import, none
            x = 2             !@ uses x:
          end
        end
    """)


def test_an_implicit_variable_belongs_to_the_host_only_if_the_host_uses_it():
    check("""
        subroutine s(y)
          x = 1
          call one            !@ one
          y = x               !@ defs x: one
        contains
          subroutine one
            x = 2             !@ uses x: exit
            t = 1             !@ mine; uses t: last
            call two
            print *, t        !@ last; defs t: mine
          end
          subroutine two
            t = 2
          end
        end
    """)


def test_names_in_inner_scopes_of_the_host_are_not_its_variables():
    check("""
        module m
          type t
            real :: a
          end type
          interface
            subroutine ext(b)
            end
          end interface
        contains
          subroutine one(y)
            a = 1; b = 1      !@ mine
            call two
            y = a + b         !@ defs a: mine; defs b: mine
          end
          subroutine two      !@ writes:
            a = 2; b = 2
          end
        end
        subroutine s(v)
          real :: v(3)
          f(q) = q + 1
          v = [(i, i = 1, 3)]
          forall (j = 1:3) v(j) = j
          do concurrent (k = 1:3)
            v(k) = 0
          end do
          associate (c => v)
            c = 1
          end associate
          block
            real :: d
            d = 1
          end block
          e = 1
        contains
          subroutine inner    !@ writes: e
            q = 1; i = 1; j = 1; k = 1; c = 1; d = 1; e = 1
          end
        end
    """)


def test_block_variables_hide_and_begin_anew():
    check("""
        subroutine s(n, y)
          x = 1                   !@ outer
          do i = 1, n
            block
              real :: x, w(n)     !@ kinds n: read
              real, save :: kept
              if (i > 1) y = x    !@ defs x:
              y = kept            !@ defs kept: entry keep
              x = 2               !@ uses x:
              kept = 3            !@ keep
              implied = 4         !@ inside
            end block
          end do
          y = x + implied         !@ defs x: outer; defs implied: inside entry
        end
    """)


def test_the_index_of_a_constructor_is_not_shared_with_an_internal_procedure():
    check("""
        subroutine s(a, y)
          integer, allocatable :: a(:)
          a = [(i, i = 1, 3)]
          call inner
        contains
          subroutine inner        !@ writes: y
            i = 1                 !@ uses i: last
            y = i                 !@ last
          end
        end
    """)


def test_associate_names_stand_for_parts():
    check("""
        subroutine s(i, y)
          type t
            real :: a(3), b
          end type
          type(t) :: v
          v%a = 0                 !@ zero
          v%b = 0
          associate (e => v%a(i), b => v%b, sum => v%b + 1)  !@ value
            e = 1                 !@ part
            associate (b2 => b, e => sum)
              b2 = 2              !@ all
              y = e               !@ defs e: value
            end associate
          end associate
          y = v%a(1)              !@ defs v%a: zero part
          y = v%b                 !@ defs v%b: all
        end
    """)


def test_select_type_narrows_the_type():
    check("""
        module m
          real :: g
          type base
            real :: a
          end type
          type, extends(base) :: child
            real :: b
          end type
          interface show
            module procedure show_int, show_child
          end interface
        contains
          subroutine show_int(i)
          end
          subroutine show_child(c)
            type(child) :: c
          end
          subroutine s(x, y)      !@ unknown:
            class(*) :: x
            g = 1                 !@ global
            select type (z => x)
            type is (integer)
              z = 1               !@ int
              call show(z)        !@ calls: show_int
              y = z               !@ defs z: int
            type is (child)
              z = child(1, 2)     !@ all
              z%b = 3             !@ part
              call show(z)        !@ calls: show_child
              y = z%a + z%b       !@ defs z%a: all; defs z%b: part
            class is (base)
              y = z%a             !@ defs z%a: entry
            end select
            y = g                 !@ defs g: global
          end
        end
    """)


def test_select_rank_narrows_the_rank():
    check("""
        module m
          interface g
            module procedure g0, g1
          end interface
        contains
          subroutine g0(x)
          end
          subroutine g1(x)
            real :: x(:)
          end
          subroutine s(a, n)
            real, allocatable :: a(..)
            select rank (a)
            rank (0)
              call g(a)           !@ calls: g0
            rank (1)
              a = [1.0, 2.0]      !@ grow
              call g(a)           !@ calls: g1
              n = size(a)         !@ defs a: grow entry~
            end select
          end
        end
    """)


def test_statement_functions_read_their_variables_at_each_reference():
    check("""
        subroutine s(y)           !@ all c: read write; all x: write
          f(x) = x * c + ext(d)
          h(x) = f(x) + 1
          x = 0                   !@ uses x:
          c = 1                   !@ first; uses c: one
          d = 1                   !@ uses d: one two
          y = f(2.0)              !@ one; defs c: first; calls: ext
          c = 2                   !@ uses c: two
          y = h(y)                !@ two
        end
    """)


def test_an_internal_procedure_uses_a_statement_function_of_its_host():
    text = """
        subroutine s(y)
          f(x) = x * c
          c = 1                   !@ uses c: call
          call inner              !@ call
        contains
          subroutine inner        !@ reads: c; unknown:
            y = f(2.0)
          end
        end
    """
    check(text)
    with project_with(text) as project:  # before anything has looked at the host
        assert project.routine("inner").calls() == []


def test_a_statement_function_hides_that_of_the_host():
    check("""
        subroutine s(y)
          f(x) = x * c
          call inner
        contains
          subroutine inner
            f(x) = x * d
            d = 1                 !@ uses d: one
            c = 1                 !@ uses c: exit
            y = f(2.0)            !@ one
          end
        end
    """)


def test_entries_share_variables_and_results():
    check("""
        function f(a)
          x = 1                   !@ first
        entry g(b)
          y = x                   !@ defs x: first entry
          g = 2                   !@ set; uses g: read exit
          print *, f              !@ read; defs f: set
        end
        subroutine s(p)
          p = 1                   !@ store
          return
        entry t(r, q)
          q = r                   !@ copy
        end
        subroutine user(u, v)     !@ path v: call copy
          call t(u, v)            !@ call; calls: t; kinds u: read; kinds v: write
        end
    """)


def test_declarations_have_accesses():
    check("""
        module m
          integer, parameter :: wp = 8, len = 3
          integer :: extent
        end
        subroutine s(a, b, n)     !@ declares a: wp n; declares b: wp extent; declares c: len
          use m
          real(wp) :: a(n), b(extent)   !@ defs n: entry; kinds wp: static
          character(len) :: c           !@ kinds len: static
          real :: d(size(a))            !@ kinds a: inquiry
          n = 1
        end
    """)


def test_a_missing_module_may_declare_anything():
    check(
        """
        subroutine s(i, y)
          use missing, only: a, t
          implicit none
          integer :: i
          real :: y, mine
          type(t) :: v
          mine = 1                !@ local
          a(i) = 1                !@ store; uses a: call last exit 12~
          call other              !@ call
          y = a(2)                !@ last; defs a: store call entry 9~ 10~
          y = mine                !@ defs mine: local
        end
    """
    )


def test_an_array_from_a_missing_module_may_be_written_as_an_argument():
    check("""
        subroutine s(y)
          use missing, only: a
          call set(a(1))          !@ set; kinds a: readwrite write~; uses a: last exit set~
          y = a(1)                !@ last
        end
        subroutine set(x)
          x = 1
        end
    """)


def test_a_missing_include_may_give_a_dummy_its_shape():
    check("""
        subroutine s(a, y)        !@ writes: a y; reads: a
          include 'missing.h'
          y = 0
          a(1) = 1                !@ store; uses a: last exit
          y = a(2)                !@ last; defs a: store entry
        end
    """)


def test_a_statement_function_is_read_where_a_missing_include_leaves_it_in_doubt():
    check("""
        subroutine s(y)
          include 'missing.h'
          real :: c, f, x
          f(x) = x * c
          c = 1                   !@ uses c: last
          y = f(2.0)              !@ last
        end
    """)


def test_the_kind_of_a_name_from_a_missing_module_is_unknown():
    check("""
        module m
          interface g
            module procedure g4, g8, gi
          end interface
        contains
          real function g4(x)
          end
          real function g8(x)
            real(8) :: x
          end
          real function gi(i)
          end
        end
        subroutine s(y)
          use m
          use missing
          real(kind(unseen)) :: x
          y = g(x)                !@ calls: g4 g8 ?
        end
    """)


def test_a_long_run_of_statement_functions():
    formulas = "; ".join(f"f{n + 1}(x) = 1 + 2 * sin(f{n}(x))" for n in range(300))
    check(f"""
        subroutine s(y)
          f0(x) = c
          {formulas}
          c = 1; d = 1                !@ uses c: last; uses d:
          y = f300(y)                 !@ last
        end
    """)


def test_a_call_may_touch_what_only_a_block_can_name():
    check("""
        module m
          real :: g
        end
        subroutine s(y)
          block
            use m
            g = 0                 !@ zero
            call lost             !@ defs g: zero
          end block
        end
    """)
