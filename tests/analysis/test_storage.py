"""Chains through shared storage, descriptors and pointers."""

from marked_fortran import check


def test_common_is_matched_by_position():
    check(
        """
        subroutine s(y)               !@ writes: y a b v; must: y a b v
          common /c/ a, b, v(4)
          a = 0; b = 0; v = 0         !@ zero
          call other                  !@ call
          y = a + b + v(1)            !@ defs a: zero; defs b: call; defs v: zero call
        end
        subroutine other
          common /c/ b, a, w(2), z
          a = 1
          z = 1
        end
    """
    )


def test_common_of_unknown_layout_overlaps_and_never_kills():
    check("""
        subroutine s(y)
          use missing, only: n
          common /c/ v(n), a
          a = 0                       !@ zero
          call other                  !@ call
          y = a                       !@ defs a: zero call
        end
        subroutine other
          use missing, only: m
          common /c/ v(m), a
          a = 1
        end
    """)


def test_equivalence_is_matched_by_bytes():
    check("""
        subroutine s(y)
          real :: v(4)
          double precision :: d
          character :: c*4, e*2
          equivalence (v(3), d), (v(1), a), (b, v(4)), (c(3:4), e)
          v = 0                       !@ zero
          d = 1                       !@ double
          y = a + b                   !@ defs a: zero; defs b: double
          b = 2                       !@ half
          y = d                       !@ defs d: double half
          e = 'ab'                    !@ uses e:
          c = 'abcd'                  !@ all
          print *, e                  !@ defs e: all
        end
    """)


def test_equivalence_spreads_common_and_save():
    check("""
        subroutine s                  !@ writes: b d a~ e~
          common /c/ a
          save e
          equivalence (a, b), (d, e)
          b = 1                       !@ uses b: call exit
          d = 1                       !@ uses d: exit
          call other                  !@ call
        end
        subroutine other
          common /c/ z
          print *, z
        end
    """)


def test_descriptors_are_values_of_their_own():
    check("""
        subroutine s(b, n)
          real, allocatable :: a(:)
          character(:), allocatable :: c
          real :: b(:)
          allocate (a(3))             !@ allocate; uses a: scalar size array part last
          a = 1                       !@ scalar
          n = size(a)                 !@ size; defs a: allocate
          a = b                       !@ array
          a(:) = b                    !@ part
          n = ubound(a, 1)            !@ last; defs a: allocate array
          c = 'ab'                    !@ text
          n = len(c)                  !@ defs c: text entry~
        end
    """)


def test_a_structure_holds_the_descriptors_of_its_components():
    check("""
        subroutine s(u, n)
          type t
            real, allocatable :: a(:)
            real, pointer :: p
          end type
          type(t) :: u, v
          allocate (v%a(2), v%p)      !@ allocate
          n = size(v%a)               !@ defs v%a: allocate
          v = u                       !@ copy
          n = size(v%a)               !@ defs v%a: copy
          u%p = 1                     !@ store
          n = v%p                     !@ defs v%p: copy store entry~
        end
    """)


def test_move_alloc_moves_the_value_and_its_pointers():
    check("""
        subroutine s(y)
          real, allocatable, target :: a(:), b(:)
          real, pointer :: p(:)
          allocate (a(2), b(3))
          a = 1                       !@ one
          p => a                      !@ aim
          call move_alloc(a, b)       !@ move
          y = size(b)                 !@ defs b: move
          b = 2                       !@ uses b: last
          y = p(1)                    !@ last
        end
        subroutine by_callee(y)
          real, allocatable, target :: a(:), b(:)
          real, pointer :: p(:)
          allocate (a(2))
          p => a
          call swap(a, b)
          b = 2                       !@ uses b: end
          y = p(1)                    !@ end
        contains
          subroutine swap(a, b)
            real, allocatable, target :: a(:), b(:)
            call move_alloc(a, b)
          end
        end
        subroutine by_module(y)
          use m
          real, pointer :: p(:)
          p => old
          call shift
          new = 2                     !@ uses new: there exit
          y = p(1)                    !@ there
        end
        module m
          real, allocatable, target :: old(:), new(:)
        contains
          subroutine shift
            call move_alloc(old, new)
          end
        end
    """)


def test_a_pointer_that_moves_on_kills_nothing():
    check("""
        subroutine s(y)
          real, target :: a, b, other
          real, pointer :: p, q
          other = 0                   !@ uses other:
          p => a
          q => p
          p = 1                       !@ one; uses p: last
          p => b
          p = 2
          y = q                       !@ last
        end
    """)


def test_a_pointer_that_stays_kills():
    check("""
        subroutine s(p, k, y)
          real, pointer :: p
          integer, pointer :: k
          p = 1                       !@ uses p:
          p = 2                       !@ two
          k = 3
          y = p                       !@ defs p: two
        end
    """)


def test_pointers_in_lists_and_from_functions():
    check("""
        module m
          type node
            real :: v, w
            type(node), pointer :: next
          end type
          real, target :: g
          real :: plain
        contains
          function aim() result(p)
            real, pointer :: p
            p => g
          end
          subroutine walk(head, y)
            type(node), target :: head
            type(node), pointer :: p
            head%v = 0                !@ zero
            p => head
            do while (associated(p))
              p%v = 1                 !@ each
              p%w = 1
              p => p%next
            end do
            y = head%v                !@ defs head%v: zero each
          end
          subroutine s(y)
            real, pointer :: p
            g = 0; plain = 0          !@ start
            p => aim()
            p = 1                     !@ one
            aim() = 2                 !@ two
            y = g + plain             !@ last; defs g: start one two; defs plain: start
            g = 3                     !@ uses g: read exit
            y = aim()                 !@ read
          end
        end
    """)


def test_a_constructor_and_a_defined_assignment_may_keep_an_address():
    check("""
        module m
          type t
            real, pointer :: p
          end type
          interface assignment(=)
            module procedure aim
          end interface
        contains
          subroutine aim(v, x)
            type(t), intent(inout) :: v
            real, intent(in), target :: x
            v%p => x
          end
          subroutine s(y)
            real, target :: a, b
            type(t) :: u, v
            u = t(a)
            v = b
            a = 1                     !@ uses a: last
            b = 1                     !@ uses b: last
            y = u%p + v%p             !@ last
          end
        end
    """)


def test_initial_targets_in_a_main_program():
    check("""
        program main
          real, target, save :: a, b
          real, pointer :: p => a
          type t
            real, pointer :: q => b
          end type
          type(t) :: v
          a = 1                       !@ uses a: last
          b = 1                       !@ uses b: last
          print *, p, v%q             !@ last
        end
    """)


def test_c_pointers():
    check("""
        subroutine s(y)
          use iso_c_binding
          real, target :: a, b
          integer, pointer :: p
          type(c_ptr) :: address
          a = 0; b = 0                !@ zero
          address = c_loc(a)
          call c_f_pointer(address, p)
          p = 1                       !@ one
          y = a + b                   !@ defs a: zero one; defs b: zero
        end
    """)


def test_cray_pointers():
    check("""
        module m
          real :: g
        end
        subroutine s(y)
          pointer (address, v)
          address = loc(a)            !@ uses address: one
          v = 1                       !@ one; uses v: last exit~
          address = loc(b)
          v = 2
          y = a                       !@ last
        end
        subroutine poke
          use m
          pointer (address, v)
          address = loc(g)
          v = 1
        end
        subroutine user(y)
          use m
          g = 0                       !@ zero
          call poke                   !@ poke
          y = g                       !@ defs g: zero poke
        end
    """)


def test_target_dummies_may_be_other_targets():
    check("""
        module m
          real, target :: g
        contains
          subroutine s(a, b, plain, y)
            real, target :: a, b, local
            a = 0; local = 0          !@ zero
            b = 1                     !@ one
            g = 2                     !@ two
            plain = 3
            y = a + local             !@ defs a: zero one two; defs local: zero
          end
        end
    """)


def test_a_callee_may_keep_the_address_of_a_target():
    check("""
        module m
          real, pointer :: kept
        contains
          subroutine keep(x)
            real, target :: x
            kept => x
          end
          subroutine poke
            kept = 1
          end
          subroutine s(y)
            real, target :: a, b
            call keep(a)
            a = 0; b = 0              !@ zero
            call poke                 !@ poke
            y = a + b                 !@ defs a: zero poke; defs b: zero
          end
        end
    """)


def test_a_volatile_variable_is_never_certainly_overwritten():
    check("""
        subroutine s(y)
          real, volatile :: x
          x = 0                       !@ zero
          call other                  !@ call
          y = x                       !@ defs x: zero call entry
          z = 0                       !@ outer
          block
            volatile :: z
            z = 1                     !@ one
            call other                !@ again
            y = z                     !@ defs z: one again outer~ call~ entry~
          end block
        end
    """)


def test_parts_of_a_value():
    check("""
        subroutine s(y)
          type base
            real :: a
          end type
          type, extends(base) :: child
            real :: b
          end type
          type(child) :: v
          complex :: z
          real :: w(2:5)
          z = 0; w = 0; v = child(0, 0)   !@ zero
          z%re = 1                    !@ re
          w(2:4) = 1                  !@ some
          v%base = base(1)            !@ parent
          y = z%im + w(5)             !@ defs z: zero re~; defs w: zero some~
          y = v%a + v%b               !@ defs v%a: parent zero~; defs v%b: zero parent~
          w(2:5) = 2; v%base%a = 2    !@ all
          y = w(3) + v%a              !@ defs w: all; defs v%a: all
        end
    """)


def test_a_host_tracks_the_pointers_that_no_internal_procedure_names():
    check("""
        subroutine s(y)
          real, target :: a, b
          real, pointer :: p, q
          p => a
          call aim
          b = 0                       !@ zero
          p = 1
          q = 2                       !@ two
          y = b                       !@ defs b: zero two
        contains
          subroutine aim
            q => b
          end
        end
    """)


def test_an_override_may_write_through_a_pointer_that_only_its_type_has():
    check("""
        module m
          type base
          contains
            procedure :: run
          end type
          type, extends(base) :: plain
            real :: v
          contains
            procedure :: run => run_plain
          end type
          type, extends(base) :: aimed
            real, pointer :: v
          contains
            procedure :: run => run_aimed
          end type
          real, target :: g
          class(base), allocatable :: shared
        contains
          subroutine run(self); class(base) :: self; end
          subroutine run_plain(self); class(plain) :: self; self%v = 1; end
          subroutine run_aimed(self); class(aimed) :: self; self%v = 1; end
          subroutine on_shared; call shared%run; end
          subroutine s(x, y)
            class(base) :: x
            g = 0                     !@ zero
            call x%run                !@ call
            call on_shared            !@ global
            y = g                     !@ defs g: zero call global
          end
          subroutine guarded(x, y)
            class(base) :: x
            g = 0                     !@ start
            select type (x)
            type is (plain)
              x%v = 1
            type is (aimed)
              x%v = 2                 !@ two
            end select
            y = g                     !@ defs g: start two
          end
        end
    """)


def test_extensions_may_give_one_name_to_unlike_components():
    check("""
        subroutine s(x, y)
          type base
          end type
          type, extends(base) :: short
            real :: v(2)
          end type
          type, extends(base) :: long
            real :: v(9)
          end type
          class(base) :: x
          select type (x)
          type is (short)
            x%v = 0
          type is (long)
            x%v = 0                   !@ zero
            call two(x%v)             !@ two
            y = x%v(9)                !@ defs x%v: zero two entry~
          end select
        end
        subroutine two(v)
          real :: v(2)
          v = 1
        end
    """)
