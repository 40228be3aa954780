"""Chains through every construct and jump."""

from marked_fortran import check


def test_named_exit_and_cycle():
    check("""
        subroutine s(n, c, y)
          logical :: c
          x = 0                       !@ zero
          outer: do i = 1, n
            y = x                     !@ defs x: zero cycled last
            do
              x = 1                   !@ cycled
              if (c) cycle outer
              x = 2                   !@ left
              if (c) exit outer
              x = 3                   !@ inner
              if (c) exit
            end do
            y = x                     !@ defs x: inner
            x = 4                     !@ last
          end do outer
          y = x                       !@ defs x: zero cycled left last
        end
    """)


def test_exit_leaves_any_named_construct():
    check("""
        subroutine s(c, y)
          logical :: c
          b: block
            t: if (c) then
              x = 1                   !@ one
              if (y > 0) exit b
              x = 2                   !@ two
              exit t
              x = 3
            else
              x = 4                   !@ four
            end if t
            y = x                     !@ defs x: two four
            x = 5                     !@ five
          end block b
          y = x                       !@ defs x: one five
        end
    """)


def test_while_and_else_if_conditions():
    check("""
        subroutine s(y)
          x = 0                       !@ zero
          do while (x < y)            !@ test; defs x: zero step
            x = x + 1                 !@ step; next x: step test first then else
          end do
          if (x > 1) then             !@ first
            x = 2                     !@ then; uses x:
          else if (x > 0) then        !@ else; defs x: zero step
            stop
          end if
        end
    """)


def test_select_case_without_a_default_may_run_no_arm():
    check("""
        subroutine s(k, y)
          x = 0                       !@ zero
          select case (k)
          case (1)
            x = 1                     !@ one
          case (2:)
            y = x                     !@ defs x: zero
            return
          end select
          y = x                       !@ defs x: zero one
          select case (k)
          case default
            x = 2                     !@ two
          case (1)
            x = 3                     !@ three
          end select
          y = x                       !@ defs x: two three
        end
    """)


def test_old_jumps():
    check(
        """
        C
              SUBROUTINE S(K, Y)
              X = 0                   !@ zero
              IF (K) 10, 20, 20
              X = 9
           10 X = 1                   !@ one
           20 Y = X                   !@ defs x: zero one
              ASSIGN 40 TO L          !@ assign
              X = 2                   !@ two
              GO TO L                 !@ defs l: assign
           30 X = 3
           40 Y = X                   !@ defs x: two
              CALL T(*50, K)
              X = 4                   !@ four
           50 Y = X                   !@ defs x: two four
              DO 60 I = 1, K
              DO 60 J = 1, K
              X = 5                   !@ five
              IF (J .GT. I) GO TO 60
              X = 6                   !@ six
           60 Y = X                   !@ defs x: five six
              IF (K .GT. 0) GO TO 70
              Y = 7
           70 END
        """,
        suffix=".f",
    )


def test_masked_writes_kill_nothing():
    check("""
        subroutine s(m, y)
          logical :: m(3)
          real :: a(3), y(3)
          a = 0                       !@ zero
          where (m) a = 1             !@ one
          where (a > 0)               !@ defs a: zero one
            a = 2                     !@ two
          elsewhere (m)
            y = a                     !@ defs a: zero one two
          end where
          i = 7                       !@ index
          forall (i = 1:2) a(i) = i   !@ all
          y = a + i                   !@ defs a: zero one two all; defs i: index
          a = 3                       !@ three
          y = a                       !@ defs a: three
        end
    """)


def test_do_concurrent_has_its_own_index_and_locals():
    check("""
        subroutine s(n, a)
          real :: a(n)
          i = 1; t = 1; u = 1; v = 1  !@ outer
          do concurrent (i = 1:n, a(i) > 0) local(t) local_init(u) shared(v)  !@ head
            t = u                     !@ set; defs u: head
            a(i) = t + v              !@ defs t: set; defs i: head; defs v: outer
          end do
          a = i + t + u               !@ defs i: outer; defs t: outer; defs u: outer
        end
    """)


def test_a_failed_read_may_leave_its_items():
    check(
        """
        subroutine s(y)
          x = 0                       !@ zero
          read (5, '(f8.2)', end=10) x, z   !@ read
          y = x                       !@ defs x: read
          return
        10 y = x                      !@ defs x: zero read one again
          x = 1                       !@ one
          read (5, '(f8.2)', iostat=k) x    !@ again
          y = x + k                   !@ defs x: one again; defs k: again
          open (newunit=k, file='a', err=10)  !@ kinds k: write
          inquire (unit=k, size=n)    !@ kinds k: read; kinds n: write
        end
    """
    )


def test_implied_dos_in_transfers_use_the_routines_variable():
    check("""
        subroutine s(a, y)
          real :: a(9)
          n = 0; i = 0; x = 0         !@ zero
          read (5) n, (a(i), x, i = 1, n)   !@ read; defs n: read
          y = i + x                   !@ defs i: read; defs x: zero read
          a = [(i, i = 1, 9)]
          print *, i                  !@ defs i: read
        end
    """)


def test_namelists_touch_their_members():
    check("""
        module m
          real :: g
          namelist /shared/ g
        end
        subroutine s(y)               !@ writes: y m::g
          use m, only: group => shared
          namelist /own/ x, k
          x = 0                       !@ zero; uses x: write last
          read (5, own)               !@ read
          write (6, nml=own)          !@ write; defs k: entry read
          y = x                       !@ last; defs x: zero read
          read (5, group)
        end
    """)


def test_an_internal_write_sets_only_what_it_certainly_fills():
    check("""
        subroutine s(n)
          character(8) :: lines(2), c
          character(:), allocatable :: grown
          lines = ''; c = ''          !@ blank
          write (lines, *) n          !@ some
          write (c(1:4), *) n         !@ part
          print *, lines, c           !@ defs lines: blank some; defs c: blank part
          write (grown, *) n          !@ grow
          n = len(grown)              !@ defs grown: grow entry~
        end
    """)


def test_openmp_lines_may_or_may_not_run():
    check("""
        subroutine s(y)
          x = 0                       !@ zero; uses x: last
          n = 2                       !@ uses n: team
          !$ x = 1                    !@ one
          !$omp parallel num_threads(n)   !@ team
          y = x                       !@ last; defs x: zero one
          !$omp end parallel
          !$ return
          y = 2                       !@ uses y: exit
        end
    """)


def test_an_opaque_statement_may_do_anything_with_its_names_and_labels():
    check(
        """
        module m
          real :: g
        end
        subroutine s(y)
          use m
          x = 0; z = 0; g = 0         !@ zero
          y = 1                       !@ uses y: exit
          frobnicate x onto 10        !@ opaque; defs g: zero
          y = x + z + g               !@ defs x: zero opaque; defs z: zero; defs g: zero opaque
          z = 1                       !@ one
        10 y = z                      !@ defs z: zero one
        end
        """,
        opaque=1,
    )


def test_a_missing_include_may_touch_any_variable_and_reach_any_label():
    check("""
        subroutine s(y)
          x = 0                       !@ zero
          include 'missing.h'         !@ missing
          y = x                       !@ defs x: zero missing
          x = 1                       !@ one
        10 y = x                      !@ defs x: zero missing one
        end
    """)


def test_a_missing_label_may_be_anywhere():
    check("""
        subroutine s(y)
          x = 0                       !@ zero
          if (y > 0) goto 99
          x = 1                       !@ one
        10 y = x                      !@ defs x: zero one entry~
        end
    """)


def test_an_operand_that_may_be_skipped_kills_nothing():
    check("""
        subroutine s(c, y)
          logical :: c, set
          x = 0                       !@ zero
          c = c .and. set(x)          !@ lazy
          y = x                       !@ defs x: zero lazy
          c = set(x)                  !@ sure
          y = x                       !@ defs x: sure
        end
        logical function set(x)
          x = 1
          set = .true.
        end
    """)


def test_a_missing_include_may_touch_the_hosts_variables():
    check("""
        subroutine s(y)
          x = 0                       !@ zero
          call inner                  !@ call
          y = x                       !@ defs x: zero call
        contains
          subroutine inner
            y = 0
            include 'missing.h'
          end
        end
    """)


def test_a_missing_include_may_hold_internal_procedures():
    check("""
        subroutine s(y, z)            !@ writes: y z unseen~
          external outside
          real x
          x = 0                       !@ zero
          y = x                       !@ defs x: zero
          call unseen                 !@ called
          y = x                       !@ defs x: zero called
          x = 1                       !@ one
          call outside(unseen)        !@ passed
          y = x                       !@ defs x: one passed
          x = 2                       !@ two
          call inner                  !@ below
          y = x                       !@ defs x: two below
        contains
          subroutine inner
            y = unseen_too(1)
          end
          include 'missing.h'
        end
    """)


def test_a_call_that_repeats_within_a_statement_sees_itself():
    check("""
        module m
          integer :: g
        contains
          integer function next(i)
            g = g + i
            next = g
          end function
          impure elemental subroutine add(v)
            integer, intent(in) :: v
            g = g + v
          end subroutine
          subroutine s(a)
            integer :: a(3)
            g = 0                       !@ zero
            a = [(next(i), i = 1, 3)]   !@ each; defs g: zero each
            g = 1                       !@ one
            call add(a)                 !@ all; defs g: one all
          end subroutine
        end module
    """)
