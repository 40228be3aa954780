"""Common idioms, on which an answer must be sharp as well as sound."""

from marked_fortran import check


def test_kinds_of_access():
    check("""
        subroutine s(a, n, c, p, opt, f)  !@ all wp: static; all k: static read; all t: static
          use iso_fortran_env, only: wp => real64
          integer, parameter :: k = 2
          type t
            real :: x(k) = k
          end type
          real(wp) :: a(n, k)
          character(len=n) :: c
          real, pointer :: p(:)
          real, optional :: opt
          type(t) :: v
          real, allocatable :: w(:), z(:)
          a = real(k, wp) + epsilon(opt)  !@ kinds opt: inquiry; kinds a: write
          n = len(c) + len_trim(c)        !@ kinds c: inquiry read
          n = c%len + size(v%x)           !@ kinds c: inquiry; kinds v%x: inquiry
          n = size(p(1:n))                !@ kinds p: inquiry; kinds n: read write
          allocate (w, mold=p)            !@ kinds p: inquiry; kinds w: write
          allocate (z, source=p)          !@ kinds p: read
          nullify (p)                     !@ kinds p: write
          deallocate (w)                  !@ kinds w: write
          call mvbits(n, 0, 1, i, 0)      !@ kinds n: read; kinds i: readwrite
          call system_clock(count_rate=i) !@ kinds i: write
          v = t(f(1))                     !@ kinds f: call
          i = transfer(opt, n)            !@ kinds opt: read; kinds n: inquiry
          rewind (n)                      !@ kinds n: read
        end
    """)


def test_inquiries_in_a_callee_do_not_read_the_data():
    check("""
        module m
        contains
          integer function count_of(a)
            real :: a(:)
            count_of = size(a)
          end
          subroutine grow(a, n)       !@ reads: a n; writes: a; must:
            real, allocatable :: a(:)
            if (.not. allocated(a)) allocate (a(n))
          end
          subroutine s(n)
            real, allocatable :: a(:)
            call grow(a, n)           !@ grow
            a = 1                     !@ uses a:
            n = count_of(a)           !@ kinds a: inquiry; defs a: grow entry
          end
        end
    """)


def test_work_arrays_and_accumulators_in_callees():
    check("""
        module m
          real, allocatable :: work(:)
          real :: total
        contains
          subroutine clear            !@ reads: work; must: work total
            work = 0
            total = 0
          end
          subroutine add(x)           !@ reads: x total; must: total
            total = total + x
          end
          subroutine s(y)
            total = 5                 !@ uses total:
            work(1) = 5               !@ uses work:
            call clear                !@ clear; uses total: add last exit
            do i = 1, int(y)
              call add(y)             !@ add; defs total: clear add
            end do
            y = total + work(1)       !@ last; defs total: clear add; defs work: clear
          end
        end
    """)


def test_arrays_of_structures_with_allocatable_components():
    check("""
        subroutine s(v, i, y)
          type t
            real, allocatable :: a(:)
            real :: b
          end type
          type(t) :: v(:), one
          allocate (v(i)%a(2))        !@ allocate
          v(i)%a = 1                  !@ data
          v%b = 2                     !@ all
          y = size(v(1)%a)            !@ defs v%a: allocate entry
          y = v(1)%a(1)               !@ defs v%a: allocate data entry
          y = v(1)%b                  !@ defs v%b: all
          one%a = [1.0]               !@ first
          one = v(1)                  !@ copy
          y = one%a(1)                !@ defs one%a: copy
        end
    """)


def test_bindings_that_all_overwrite():
    check("""
        module m
          type base
            real :: a, b
          contains
            procedure :: get => get_base
            procedure :: reset
          end type
          type, extends(base) :: child
            real :: c
          contains
            procedure :: get => get_child
          end type
        contains
          subroutine get_base(self, x); class(base) :: self; x = self%a; end
          subroutine get_child(self, x); class(child) :: self; x = self%c; end
          subroutine reset(self); class(base) :: self; self%a = 0; end
          subroutine s(v, y)
            class(base), allocatable :: v
            x = 0
            v%a = 1; v%b = 1          !@ one
            call v%reset              !@ reset; kinds v: call write
            call v%get(x)             !@ get; kinds v: call read
            y = x + v%a + v%b         !@ defs x: get; defs v%a: reset; defs v%b: one
          end
        end
    """)


def test_a_structure_without_pointers_is_safe_from_unknown_calls():
    check("""
        subroutine s(v, y)
          type t
            real, allocatable :: a(:)
            real :: b
          end type
          type(t) :: v
          real, target :: unaimed
          v%b = 1; v%a(1) = 1; unaimed = 1    !@ one
          call lost
          y = v%b + v%a(1) + unaimed  !@ defs v%b: one; defs v%a: one entry; defs unaimed: one
          call lost(v%a)              !@ passed
          y = v%b + v%a(1)            !@ defs v%b: one; defs v%a: one passed entry
        end
    """)


def test_a_main_program_and_its_internal_procedures():
    check("""
        program main
          implicit none
          integer :: i, n = 3
          real :: x
          x = 0                       !@ zero; uses x: bump last
          do i = 1, n                 !@ loop; uses i: bump
            call bump                 !@ bump
            call lost
          end do
          print *, x                  !@ last; defs x: zero bump
          x = 1                       !@ uses x:
        contains
          subroutine bump             !@ reads: x i; must: x
            x = x + i
          end
        end
    """)


def test_a_function_with_side_effects():
    check("""
        module m
          integer :: seed
        contains
          real function draw()        !@ reads: seed; must: seed; flags:
            seed = seed + 1
            draw = seed               !@ uses draw: exit
          end
          subroutine s(y)
            seed = 1                  !@ one; uses seed: test
            if (draw() > 0) then      !@ test
              y = 1
            else if (draw() > 1) then !@ again
              y = 2
            end if
            y = seed                  !@ defs seed: test again
          end
        end
    """)


def test_a_local_procedure_pointer_has_the_effects_of_its_procedures():
    check("""
        module m
          real :: g, h
        contains
          subroutine one(x); x = 1; g = 1; end
          subroutine two(x); x = 2; end
          subroutine s(c, y)
            logical :: c
            procedure(one), pointer :: p
            g = 0; h = 0; x = 0       !@ zero
            p => one                  !@ first
            if (c) p => two           !@ second
            call p(x)                 !@ call; defs p: first second
            y = g + h + x             !@ defs g: zero call; defs h: zero; defs x: call
          end
        end
    """)


def test_pointers_to_sections_and_components():
    check("""
        subroutine s(n, y)
          type t
            real :: a(4), b(4)
          end type
          type(t), target :: v
          real, pointer :: p(:), q(:, :)
          v%a = 0; v%b = 0            !@ zero
          p => v%a(2:n)               !@ aim; kinds n: read
          q(1:2, 1:n) => p            !@ remap; defs p: aim
          q = 1                       !@ one
          y = v%a(1) + v%b(1)         !@ defs v%a: zero one; defs v%b: zero
          y = size(q)                 !@ defs q: remap
        end
    """)


def test_common_through_a_routine_that_does_not_declare_it():
    check("""
        subroutine s(y)
          common a, b
          a = 0; b = 0                !@ zero; uses a: call last exit
          call middle                 !@ call
          y = a + b                   !@ last; defs a: zero; defs b: call
        end
        subroutine middle             !@ reads: //::u; must: //::v
          call leaf
        end
        subroutine leaf
          common u, v
          v = u
        end
    """)
