"""Which procedures a call reaches."""

from marked_fortran import check

GENERIC = """
        module m
          use iso_fortran_env, only: real64, int64
          interface g
            module procedure r4, r8, r4_1, r4_2, i4, i8, text, flag, z8
          end interface
        contains
          function r4(x); end
          function r8(x); real(real64) :: x, r8; end
          function r4_1(x); real :: x(:); end
          function r4_2(x); real :: x(:, :), r4_2(2); end
          function i4(i); end
          function i8(i); integer(int64) :: i; end
          function text(x); character(*) :: x; end
          function flag(x); logical :: x; end
          function z8(x); complex(kind(1d0)) :: x; end
        end"""


def test_generics_by_type_and_kind():
    check(
        GENERIC
        + """
        subroutine s(x, d, c)
          use m
          integer, parameter :: dp = selected_real_kind(15, 300)
          double precision :: d
          character(5) :: c
          y = g(x * d)                !@ calls: r8
          y = g(1 + x ** 2)           !@ calls: r4
          y = g(1.0_dp)               !@ calls: r8
          y = g(real(1, dp))          !@ calls: r8
          y = g(real(d))              !@ calls: r4
          y = g(2_8 * 3)              !@ calls: i8
          y = g(nint(d))              !@ calls: i4
          y = g(c(1:2) // 'a')        !@ calls: text
          y = g(x > d)                !@ calls: flag
          y = g((1d0, 2))             !@ calls: z8
          y = g(abs(cmplx(x, x, dp))) !@ calls: r8
          y = g(g(d))                 !@ calls: r8
          y = g(ivalue(x))            !@ calls: i4 ivalue
        end
    """
    )


def test_generics_by_rank():
    check(
        GENERIC
        + """
        subroutine s(a, v, k)
          use m
          type t
            real :: x, w(3)
          end type
          real :: a(4, 4)
          integer :: k(2)
          type(t) :: v(3)
          y = g(a(1, 2))              !@ calls: r4
          y = g(a(:, 2))              !@ calls: r4_1
          y = g(a(k, 2))              !@ calls: r4_1
          y = g(v%x)                  !@ calls: r4_1
          y = g(v(1)%w)               !@ calls: r4_1
          y = g(v(2:3)%w(1))          !@ calls: r4_1
          y = g(v(1)%w(1))            !@ calls: r4
          y = g(sum(a))               !@ calls: r4
          y = g(sum(a, 1))            !@ calls: r4_1
          y = g(sum(a, a > 0))        !@ calls: r4
          y = g([1.0, 2.0])           !@ calls: r4_1
          y = g(g(2 * sin(a)))        !@ calls: r4_2 r4_1
          y = g(matmul(a, a(:, 1)))   !@ calls: r4_1
          y = g(g(matmul(a, a)))      !@ calls: r4_2 r4_1
          y = g(g(reshape(a, [2, 8])))  !@ calls: r4_2 r4_1
          y = g(g(reshape(a, shape(a))))  !@ calls: r4_2 r4_1
          y = g(size(a, kind=8))      !@ calls: i8
        end
    """
    )


def test_keywords_optionals_and_elementals():
    check("""
        module m
          interface g
            module procedure each, vector, named
          end interface
        contains
          elemental subroutine each(x)
            real, intent(out) :: x
            x = 0
          end
          subroutine vector(x)
            real :: x(:)
          end
          subroutine named(n, from, to)
            real, optional :: from, to
            if (present(to)) to = from
          end
          subroutine s(a, b, x, y)
            real :: a(3), b(3, 3)
            call g(a)                     !@ calls: vector
            call g(b)                     !@ all; calls: each
            call g(to=x, from=y, n=1)     !@ calls: named; kinds x: write; kinds y: read
            call g(1)                     !@ calls: named
            x = b(1, 1)                   !@ defs b: all
          end
        end
    """)


def test_generics_merge_across_modules_hosts_and_intrinsics():
    check("""
        module a
          type t
            real :: x
          end type
          interface abs
            module procedure abs_t
          end interface
          interface t
            module procedure from_flag
          end interface
          interface g
            module procedure g
          end interface
        contains
          real function abs_t(v); type(t) :: v; end
          type(t) function from_flag(f); logical :: f; end
          subroutine g(x); end
        end
        module b
          interface g
            module procedure g_int
          end interface
        contains
          subroutine g_int(i); end
        end
        subroutine s(y)
          use a
          y = abs(t(1.0))             !@ calls: abs_t
          y = abs(t(.true.))          !@ calls: abs_t from_flag
          y = abs(y)                  !@ calls:
        contains
          subroutine inner
            use b
            call g(1)                 !@ calls: g_int
            call g(1.0)               !@ calls: g
          end
        end
    """)


def test_generics_by_attribute_and_by_procedure():
    check("""
        module m
          interface g
            module procedure of_allocatable, of_pointer, of_function
          end interface
        contains
          subroutine of_allocatable(x); real, allocatable :: x(:); end
          subroutine of_pointer(x); real, pointer :: x(:); end
          subroutine of_function(f)
            interface
              real function f(); end
            end interface
          end
          real function one(); end
          subroutine s(a, p)
            real, allocatable :: a(:)
            real, pointer :: p(:)
            call g(a)                 !@ calls: of_allocatable
            call g(p)                 !@ calls: of_pointer
            call g(one)               !@ calls: of_function
          end
        end
    """)


def test_a_kind_in_a_parameter_statement_crosses_modules():
    check("""
        module m
          interface g
            module procedure narrow, wide
          end interface
        contains
          subroutine narrow(x); end
          subroutine wide(x)
            integer wp
            parameter (wp = 8)
            real(wp) :: x
          end
        end
        subroutine s
          use m
          call g(1d0)                 !@ calls: wide
        end
    """)


def test_a_missing_kind_keeps_every_candidate_of_that_type():
    check(
        GENERIC
        + """
        subroutine s(x)
          use m
          use missing, only: wp, proc
          real(wp) :: x
          y = g(x)                    !@ calls: r4 r8 ?
          call proc(x)                !@ calls: proc ?
        end
    """
    )


def test_users_procedures_hide_intrinsics():
    check("""
        subroutine s(y)
          external :: sin
          real :: cos, size(3)
          y = sin(y) + cos(y)         !@ calls: sin
          y = size(1) + tan(y)        !@ calls: tan; kinds size: read
        contains
          function tan(x); end
        end
    """)


def test_operators_and_assignment():
    check("""
        module m
          type t
            real :: x
          contains
            procedure :: plus, assign
            procedure, pass(b) :: scaled
            generic :: operator(+) => plus
            generic :: operator(*) => scaled
            generic :: assignment(=) => assign
          end type
          type holder
            type(t) :: part
          end type
          interface operator(.eq.)
            module procedure same
          end interface
          interface operator(-)
            module procedure negated, flag_minus
          end interface
        contains
          type(t) function plus(a, b); class(t), intent(in) :: a, b; end
          type(t) function scaled(a, b); real, intent(in) :: a; class(t), intent(in) :: b; end
          type(t) function negated(a); type(t), intent(in) :: a; end
          logical function flag_minus(a, b); logical, intent(in) :: a, b; end
          logical function same(a, b); type(t), intent(in) :: a, b; end
          subroutine assign(a, b); class(t), intent(inout) :: a; type(t), intent(in) :: b; end
        end
        subroutine s(a, b, h, k, c)
          use m
          type(t) :: a, b
          type(holder) :: h, k
          logical :: c
          a = 2.0 * b + (-a)          !@ calls: scaled plus negated assign
          c = a == h%part             !@ calls: same
          c = c - (a%x - 1 == 0)      !@ calls: flag_minus
          h = k                       !@ calls: assign
          associate (sum => a + b)    !@ calls: plus
            c = sum .eq. a            !@ calls: same
          end associate
        end
    """)


def test_a_missing_assignment_cannot_replace_an_intrinsic_one():
    check("""
        subroutine s(y)               !@ unknown:; must: y
          use missing, only: assignment(=), operator(+)
          real :: y
          y = 1.0 + 2
        end
    """)


def test_overrides_in_every_module():
    check(
        """
        module base_m
          type, abstract :: base
          contains
            procedure(action), deferred :: run
            procedure, non_overridable :: fixed
            procedure, nopass :: free
            generic :: go => run
          end type
          abstract interface
            subroutine action(self, x)
              import
              class(base) :: self
            end
          end interface
        contains
          subroutine fixed(self); class(base) :: self; end
          subroutine free(x); x = 1; end
          subroutine s(b, x)
            class(base) :: b
            x = 0                     !@ zero
            call b%go(x)              !@ go; calls: run_one run_two
            print *, x                !@ defs x: zero go
            call b%fixed              !@ calls: fixed
            call b%free(x)            !@ calls: free; kinds x: write
          end
        end
        module one_m
          use base_m
          type, extends(base) :: one
          contains
            procedure :: run => run_one
          end type
          type, extends(one) :: middle
          end type
          type, extends(middle) :: two
          contains
            procedure :: run => run_two
          end type
        contains
          subroutine run_one(self, x); class(one) :: self; x = 1; end
          subroutine run_two(self, x)
            class(two) :: self
            if (x > 1) call self%one%run(x)      !@ calls: run_one
            if (x > 0) call self%run(x) !@ calls: run_two
          end
          subroutine user(list, x)
            class(middle) :: list(:)
            call list(1)%run(x)       !@ calls: run_one run_two
            select type (e => list(2))
            type is (middle)
              call e%run(x)           !@ calls: run_one
            class is (two)
              call e%run(x)           !@ calls: run_two
            end select
          end
        end
    """
    )


def test_finalisers_run_wherever_an_object_ends():
    check("""
        module m
          integer :: ended
          type t
            real :: x
          contains
            final :: scalar, vector
          end type
          type holder
            type(t), allocatable :: part
          end type
        contains
          subroutine scalar(a); type(t) :: a; ended = ended + nint(a%x); end
          subroutine vector(a); type(t) :: a(:); end
          subroutine reset(a)
            type(t), intent(out) :: a     !@ calls: scalar
          end
          subroutine s(p, h)              !@ writes: ended p h%part
            type(t), pointer :: p(:)
            type(holder) :: h
            type(t) :: local
            type(t), save :: kept
            deallocate (p)                !@ calls: vector
            deallocate (h%part)           !@ calls: scalar
            local = kept                  !@ calls: scalar
            block
              type(t) :: inner(2)
            end block                     !@ calls: vector
            local%x = 1                   !@ uses local%x: end
            ended = 0                     !@ uses ended: end exit
          end                             !@ end; calls: scalar
        end
    """)


def test_dummy_procedures_and_procedure_pointers():
    check("""
        module m
          procedure(one), pointer :: chosen => one
          type t
            procedure(two), pointer, nopass :: f => two
          end type
        contains
          subroutine one; end
          subroutine two; end
          subroutine three; end
          subroutine apply(f)
            procedure(one) :: f
            call f                    !@ calls: one three ?
          end
          subroutine forward(f)
            procedure(one) :: f
            call apply(f)             !@ calls: apply
          end
          subroutine s(c, v)
            logical :: c
            type(t) :: v
            procedure(one), pointer :: p
            call apply(one)
            call forward(three)
            p => one
            if (c) p => two
            call p                    !@ calls: one two
            if (c) chosen => three
            call chosen               !@ calls: one three ?
            if (c) v%f => one
            call v%f                  !@ calls: one two ?
          end
        end
    """)


def test_defined_input_and_output():
    check("""
        module m
          integer :: written
          type t
            real :: x
          end type
          interface write(formatted)
            module procedure put
          end interface
        contains
          subroutine put(v, unit, iotype, list, iostat, iomsg)
            class(t), intent(in) :: v
            integer :: unit, list(:)
            character(*) :: iotype, iomsg
            written = 1
          end
          subroutine s(v, x)          !@ writes: written
            type(t) :: v
            class(*) :: x
            print *, v                !@ calls: put
            print *, v%x              !@ calls:
            select type (x)
            type is (t)
              print *, x              !@ calls: put
            end select
          end
        end
    """)


def test_binding_labels_join_different_names():
    check("""
        subroutine body(x) bind(c, name='shared')
          x = 1
        end
        subroutine s(y)               !@ must: y; unknown:
          interface
            subroutine alias(x) bind(c, name='shared')
            end
          end interface
          call alias(y)
        end
    """)


def test_deeply_nested_generics_are_resolved_once_each():
    check(f"""
        module m
          type t
          contains
            procedure :: bound
            generic :: b => bound
          end type
          interface g
            module procedure each
          end interface
          interface abs
            module procedure of_flag
          end interface
        contains
          elemental function each(x); intent(in) :: x; end
          function bound(v, x); class(t) :: v; end
          function of_flag(x); logical :: x; end
          subroutine s(v, x)
            type(t) :: v
            x = {"g(1 + " * 98}x{")" * 98}      !@ calls: each
            x = {"v%b(1 + " * 98}x{")" * 98}    !@ calls: bound
            x = {"abs(1 + " * 98}x{")" * 98}    !@ calls:
          end
        end
    """)


def test_older_programs_have_routines_with_the_names_of_recent_intrinsics():
    check("""
        subroutine s(x, y, c)
          character(*) :: c
          call split(x, y, z)         !@ calls: split
          y = reduce(x, y)            !@ calls: reduce
          call split(c, ' ', k)       !@ calls:; kinds k: readwrite
        end
    """)


def test_an_operand_may_be_the_target_of_a_functions_result():
    check("""
        module m
          type t
          contains
            procedure :: plus
            generic :: operator(+) => plus
          end type
        contains
          real function plus(a, b); class(t), intent(in) :: a; intent(in) :: b; end
          function aim(); type(t), pointer :: aim; end
          subroutine s(y)
            y = aim() + 1.0           !@ calls: aim plus
          end
        end
    """)
