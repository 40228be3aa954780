"""Liveness, and what regions take in and give out."""

from marked_fortran import check, project_with


def test_a_conditional_or_partial_write_is_also_an_input():
    check("""
        subroutine s(c, y)
          logical :: c
          real :: a(3), b(3)
          if (c) x = 2                !@ top
          t = x
          a(1) = t
          b = t                       !@ inputs top: c x a; outputs top: a b; locals top: t
          y = a(2) + b(2)
        end
    """)


def test_a_loop_and_its_body():
    check("""
        subroutine s(n, y)
          total = 0; last = 0
          do i = 1, n                 !@ loop
            t = i + carried           !@ body
            carried = t
            last = t
            total = total + t   !@ inputs body: i carried total; outputs body: carried total last
          end do      !@ inputs loop: n carried total last; outputs loop: total last
          y = total + last            !@ before: total last n; after: y n
        end
    """)


def test_early_exits_have_their_own_outputs():
    check("""
        subroutine s(c, y, z)
          logical :: c
          do
            a = 1                     !@ top
            if (c) exit
            z = 1
            if (y > 0) return
            b = 2                     !@ inputs top: c y z; outputs top: a b z
            y = b
          end do
          y = a
        end
    """)


def test_a_jump_into_a_region_brings_its_own_inputs():
    check("""
        subroutine s(c, y)
          logical :: c
          if (c) goto 10
          x = 1                       !@ top
        10 y = x                      !@ inputs top: x; outputs top: y
        end
    """)


def test_regions_go_through_calls():
    check("""
        module hidden
          real :: gain, count
        contains
          subroutine work(a, b)
            b = a * gain
            count = count + 1
          end
        end
        subroutine s(x, y)
          use hidden, only: work
          call work(x, t)             !@ top; before: x hidden::gain hidden::count
          y = t       !@ inputs top: x hidden::gain hidden::count; outputs top: y hidden::count
        end
    """)


def test_regions_see_aliases_and_descriptors():
    check("""
        subroutine s(n, y)
          real, target :: t
          real, pointer :: p
          real, allocatable :: w(:)
          equivalence (a, b)
          allocate (w(n))
          p => t
          w = 0                       !@ top
          p = 1
          a = 2       !@ inputs top: w p t~; outputs top: w t b a~ p~
          y = t + b + w(1)
        end
    """)


def test_components_are_listed_apart():
    check("""
        subroutine s(y)
          type t
            real :: a, b, c
          end type
          type(t) :: v
          v%a = v%b                   !@ top; inputs top: v%b; outputs top: v%a
          y = v%a + v%c               !@ before: v%a v%c
        end
    """)


def test_an_unknown_call_takes_and_gives_all_that_it_can_reach():
    check("""
        subroutine s(y)
          common /c/ g
          x = 1; z = 1
          call lost(x)                !@ top; inputs top: x g; outputs top: x g
          y = x + z
        end
    """)


def test_liveness_is_not_disturbed_by_later_questions():
    text = """subroutine s(v, y)
          type t
            real :: a, b, c
          end type
          type(t), save :: v2
          v2%a = 1; z = 2
          call lost
          y = v2%a + z
        end"""
    with project_with(text) as project:
        statements = project.routine("s").statements
        before = [statement.live_before() for statement in statements]
        for name in ("v2%b", "v2%c"):
            project.accesses_at(project.files[0], 7, name)
        assert [statement.live_before() for statement in statements] == before
        region = project.region(project.files[0], 6, 6)
        assert region.outputs == ["v2%a", "z"]


def test_pointers_make_only_their_possible_targets_live():
    check("""
        subroutine s(state, wild, y)
          type t
            real :: a(3), b(3)
            integer :: k
          end type
          type(t), target :: state
          integer, pointer :: wild
          real, target :: mine(3)
          real, pointer :: p(:), q(:)
          p => state%a
          q => mine
          y = p(1)                    !@ one; inputs one: p state%a
          y = wild                    !@ two; inputs two: wild state
          mine = 1                    !@ three; inputs three:; outputs three: mine
          q = q + 1                   !@ four; inputs four: q mine; outputs four: mine q~
          y = mine(1)
        end
    """)
