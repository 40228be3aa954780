"""What calls do, through the whole call tree."""

from marked_fortran import check


def test_a_body_overrules_its_intents():
    check("""
        subroutine inner(x)
          x = 1                       !@ store
        end
        subroutine outer(x, unset)    !@ writes: x; must: x; reads:; path x: call store
          real, intent(in) :: x
          real, intent(out) :: unset
          call inner(x)               !@ call
        end
        subroutine s(y)
          a = 0; b = 0                !@ zero
          call outer(a, b)            !@ outer
          y = a + b                   !@ defs a: outer; defs b: zero
        end
    """)


INTERFACE = """
        module m
          real :: g
          type t
            real, pointer :: p
          end type
          interface
            pure subroutine ext(a, b, c)
              real, intent(in) :: a
              real, intent(out) :: b
              real, value :: c
            end
            subroutine through(p, v)
              import
              real, pointer, intent(in) :: p
              type(t), intent(in) :: v
            end
          end interface
        end"""


def test_intents_are_trusted_without_a_body():
    check(
        INTERFACE
        + """
        subroutine s(p, v, y)
          use m
          real, pointer :: p
          type(t) :: v
          a = 0; b = 0; g = 0         !@ zero
          call ext(a, b, c)           !@ call; kinds c: read
          y = a + b + g               !@ defs a: zero; defs b: call; defs g: zero
          v%p = 1                     !@ one
          call through(p, v)          !@ through; kinds p: readwrite
          y = v%p                     !@ defs v%p: one through entry~
        end
    """
    )


def test_intents_can_be_distrusted():
    check(
        INTERFACE
        + """
        subroutine s(y)
          use m
          a = 0; b = 0; g = 0         !@ zero
          call ext(a, b, c)           !@ call; kinds c: read
          y = a + b + g               !@ defs a: zero call; defs b: zero call; defs g: zero call
        end
    """,
        distrust_intent=True,
    )


def test_a_dummy_kills_only_what_it_covers():
    check("""
        subroutine four(v); real :: v(2, 2); v = 0; end
        subroutine short(c); character(2) :: c; c = ''; end
        subroutine whole(c); character(*) :: c; c = ''; end
        subroutine s(y)
          real :: a(4), b(5), d(4)
          character(4) :: c, e
          a = 1; b = 1; c = ''; d = 1; e = ''   !@ one
          call four(a); call four(b); call four(d(1)); call short(c); call whole(e)  !@ call
          y = a(1) + b(5) + d(4)      !@ defs a: call; defs b: one call; defs d: call one~
          print *, c, e               !@ defs c: one call; defs e: call
        end
    """)


def test_components_travel_through_calls():
    check("""
        module m
          type inner
            real :: a, b
          end type
          type outer
            type(inner) :: part
            real :: c
          end type
          type(outer) :: state
        contains
          subroutine set_a(v); type(inner) :: v; v%a = v%b; end
          subroutine on_copy(v); type(inner), value :: v; v%a = 1; end
          subroutine step             !@ reads: state%part%b; must: state%part%a
            call set_a(state%part)
          end
          subroutine s(y)
            state = outer(inner(0, 0), 0)   !@ zero
            call step                 !@ step
            call on_copy(state%part)  !@ kinds state%part: read
            y = state%part%a          !@ defs state%part%a: step
            y = state%c               !@ defs state%c: zero
          end
          subroutine host(v)          !@ writes:
            type(inner), value :: v
            call set
          contains
            subroutine set; v%a = 1; end
          end
          subroutine user(v)          !@ writes:; reads: v
            type(inner) :: v
            call host(v)
          end
        end
    """)


def test_recursion():
    check("""
        module m
          real :: g, h
        contains
          recursive subroutine even(n, a, b)    !@ reads: n; writes: a b g h; must: g
            if (n == 0) then
              a = 1; g = 1
            else
              call odd(n - 1, b, a)
            end if
          end
          recursive subroutine odd(n, a, b)     !@ must: g h
            h = 1
            call even(n, a, b)
          end
        end
    """)


def test_flags():
    check("""
        module m
          real :: g
        contains
          subroutine quiet(x)         !@ flags: pure; reads: g
            character(9) :: c
            write (c, *) g
            x = 1
          end
          subroutine loud             !@ flags: io
            print *, 1
          end
          subroutine fatal(c, x)      !@ flags: io stops; must: x
            logical :: c
            if (c) then
              call loud
              error stop
            end if
            x = 1
          end
          subroutine counts           !@ flags:; reads: n; writes: n
            integer :: n = 0
            n = n + 1
          end
          subroutine random(x)        !@ flags:; must: x
            call random_number(x)
          end
          subroutine lost             !@ unknown: nowhere; writes: m::counts::n
            call counts
            call nowhere
          end
        end
    """)


def test_a_procedure_argument_has_its_own_effects():
    check("""
        module m
          real :: g, h
          abstract interface
            pure real function formula(x)
              real, intent(in) :: x
            end
          end interface
        contains
          subroutine set; g = 1; end
          subroutine apply(f)         !@ unknown: f
            external :: f
            call f
          end
          subroutine s(y)             !@ unknown:
            g = 0; h = 0              !@ zero
            call apply(set)           !@ call
            y = g + h                 !@ defs g: zero call; defs h: zero
          end
          subroutine evaluate(f, y)   !@ flags: pure
            procedure(formula) :: f
            y = f(1.0)
          end
          subroutine trusting(f, y)
            procedure(formula) :: f
            g = 0                     !@ first; uses g: pure deeper last exit
            y = f(1.0)                !@ pure
            call evaluate(f, y)       !@ deeper
            y = g                     !@ last; defs g: first
          end
        end
    """)


def test_an_internal_procedure_that_a_sibling_hands_out_may_run_later():
    check("""
        subroutine s(y)
          call install
          x = 0                       !@ zero
          call run                    !@ run
          y = x                       !@ defs x: zero run
        contains
          subroutine install
            call register(handler)
          end
          subroutine handler
            x = 1
          end
          subroutine other
            x = 2                     !@ two
            call run                  !@ again
            y = x                     !@ defs x: two again
          end
        end
    """)


def test_a_callee_may_move_a_pointer_or_write_through_it():
    check("""
        module m
          real, target :: g
        contains
          subroutine aim(p)           !@ writes: p; must: p
            real, pointer :: p
            p => g
          end
          subroutine through(x)       !@ writes: x; flags: pure
            real, target :: x
            real, pointer :: p
            p => x
            p = 1
          end
          subroutine s(y)
            real, pointer :: p
            real, target :: t
            p => t
            call aim(p)
            g = 0; a = 0              !@ zero
            p = 1                     !@ one
            call through(a)           !@ call
            y = g + a                 !@ defs g: zero one; defs a: call zero~
          end
        end
    """)


def test_intent_out_resets_on_entry():
    check("""
        module m
          type t
            real :: set = 0, left
          end type
        contains
          subroutine reset(v, a)      !@ must: v%set a
            type(t), intent(out) :: v
            real, allocatable, intent(out) :: a(:)
          end
          subroutine s(y)
            type(t) :: v
            real, allocatable :: a(:)
            allocate (a(2))
            v = t(1, 1)               !@ one
            call reset(v, a)          !@ call
            y = v%set + v%left        !@ defs v%set: call; defs v%left: one~ call~
            if (allocated(a)) return  !@ defs a: call
          end
        end
    """)


def test_write_paths_are_the_shortest():
    check("""
        module m
          type t
            real :: a, b
          end type
          real :: g, never
        contains
          subroutine leaf(v)
            type(t) :: v
            v%b = 1
            v%a = 1                   !@ part
            g = 1                     !@ global
          end
          subroutine middle(v)
            type(t) :: v
            call leaf(v)
          end
          subroutine s(v)     !@ path g: near global; path v%a: near part; path never:
            type(t) :: v
            call middle(v)
            call leaf(v)              !@ near
          end
          subroutine lost             !@ path g: unknown
            call nowhere              !@ unknown
          end
        end
    """)


def test_a_descriptor_behind_a_local_pointer_belongs_to_the_target():
    check("""
        module m
          type t
            real, pointer :: q
            real, allocatable :: a(:)
          end type
          type(t), target :: g
        contains
          subroutine drop(q); real, pointer :: q; nullify (q); end
          logical function has(a); real, allocatable :: a(:); has = allocated(a); end
          subroutine change
            type(t), pointer :: p
            p => g
            call drop(p%q)
          end
          subroutine ask              !@ reads: g; writes:; flags: io
            type(t), pointer :: p
            p => g
            print *, has(p%a)
          end
          subroutine s
            allocate (g%q)            !@ allocate
            call change               !@ change
            print *, associated(g%q)  !@ defs g%q: allocate change
          end
        end
    """)


def test_effects_on_recursive_and_deep_structures():
    check("""
        module m
          type node
            real :: v
            type(node), pointer :: next
            type(node), allocatable :: child
          end type
        contains
          recursive subroutine along(n)
            type(node) :: n
            if (associated(n%next)) then
              call along(n%next)
            else
              n%v = 1
            end if
          end
          recursive subroutine down(n)
            type(node) :: n
            if (allocated(n%child)) then
              call down(n%child)
            else
              n%v = 1
            end if
          end
          subroutine s(a, y)
            type(node) :: a
            type(node), target :: far
            a%next%next%next%next => far
            far%v = 0                 !@ zero
            call along(a)             !@ along
            y = far%v                 !@ defs far%v: zero along
          end
          subroutine t(a, y)
            type(node) :: a
            a%child%child%child%v = 0 !@ start
            call down(a)              !@ down
            y = a%child%child%child%v !@ defs a%child%child%child%v: start down
          end
        end
    """)


def test_a_callee_may_write_through_pointers_held_anywhere():
    check("""
        module m
          type t
            real, pointer :: p
          end type
          type box
            type(t), allocatable :: items(:)
          end type
        contains
          subroutine poke(v); type(t), intent(in) :: v; v%p = 1; end
          subroutine poke_all(b); type(box) :: b; call poke(b%items(1)); end
          subroutine on_copy(v); type(t) :: v, copy; copy = v; call poke(copy); end
          subroutine on_value(x); real, target :: x; call poke(t(x)); end
          subroutine on_any(x)
            class(*) :: x
            select type (x)
            type is (t)
              call poke(x)
            end select
          end
          subroutine s(b, v, y)
            type(box) :: b
            type(t) :: v
            real, target :: a
            v%p => a
            a = 0; plain = 0          !@ zero
            call poke_all(b)          !@ one
            call on_copy(v)           !@ two
            call on_any(v)            !@ three
            call on_value(plain)      !@ four
            y = a + plain             !@ defs a: zero one two three four~; defs plain: zero four
          end
        end
    """)
