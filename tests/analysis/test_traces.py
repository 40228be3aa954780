"""What a trace follows, and what it keeps apart. `marked_traces.py` explains the comments."""

import pytest

from marked_traces import check_traces

CASES = {
    "certain writes hide earlier ones": """
        program p
          real :: a(3), x
          x = 1 !@ old
          x = 2 !@ new
          a = 0 !@ whole
          a(1) = x !@ element
          print *, a !@ use
          a = 5 !@ later
          print *, a !@ last
        end
        != back use a: must element whole new never old later
        != back element a: must new never whole old
        != forward old x: must - never element use
        != forward new x: must element use never last
    """,
    "a condition is no source, and a subscript one in doubt": """
        program p
          real :: a(3), x
          read *, a !@ data
          read *, i !@ index
          read *, k !@ flag
          x = 0 !@ zero
          if (k > 0) x = a(i) !@ pick
          print *, x !@ use
        end
        != back use x: must data zero pick perhaps index never flag
        != forward index i: must pick perhaps use never -
        != forward flag k: must pick never use
    """,
    "each result has its own arguments": """
        subroutine both(a, b, c, d)
          c = a !@ toc
          d = b !@ tod
        end
        subroutine outer(a, b, c, d)
          call both(a, b, c, d) !@ inner
        end
        program p
          w = 1 !@ w
          x = 2 !@ x
          y = 3 !@ y
          call outer(w, x, r, s) !@ first
          call outer(y + 1, w, t, u) !@ second
          print *, r !@ r
          print *, t !@ t
          print *, u !@ u
        end
        != back r r: must first inner toc w never x y tod second
        != back t t: must second toc y never w x first
        != back toc a: must inner first second w y never x
        != forward w w: must r u never t
        != forward y y: must second toc t never r u first tod
    """,
    "recursion": """
        module m
        contains
          recursive function f(n, a, b) result(r)
            r = a !@ base
            if (n > 0) r = f(n - 1, b, a) !@ swap
          end function
        end module
        program p
          use m
          x = 1 !@ x
          y = 2 !@ y
          z = 3 !@ z
          print *, f(3, z, z) !@ other
          w = f(3, x, y)
          print *, w !@ use
        end
        != back use w: must base swap x y never z other
        != forward y y: must base use never other
    """,
    "keywords, optional dummies and values": """
        module m
        contains
          subroutine s(a, b, c)
            real, optional :: a, b
            real, value :: c
            if (present(b)) b = c !@ set
            c = 7 !@ own
          end subroutine
        end module
        program p
          use m
          x = 1 !@ x
          z = 2 !@ z
          call s(c=x, b=y) !@ call
          print *, y !@ usey
          print *, x !@ usex
        end
        != back usey y: must set x never own z
        != back usex x: must x never own set call
        != forward own c: must - never usex usey
        != forward x x: must call set usey usex never own
    """,
    "copies and constructors keep components apart": """
        module m
          type :: t
            real :: a
            real :: b
            real :: c = 3 !@ default
          end type
        contains
          function made(x, y) result(r)
            type(t) :: r
            r = t(x, b=y) !@ construct
          end function
        end module
        program p
          use m
          type(t) :: u, v
          x = 1 !@ x
          y = 2 !@ y
          u = made(x, y)
          v = u !@ copy
          print *, v%a !@ a
          print *, v%b !@ b
          print *, v%c !@ c
          print *, v !@ all
        end
        != back a v%a: must copy construct x never y default
        != back c v%c: must default never x y
        != back all v%b: must y never x
        != forward y y: must construct copy b all never a c
    """,
    "local pointers": """
        program p
          type :: t
            real :: a, b
          end type
          type(t), target :: s
          real, target :: other
          type(t), pointer :: q
          s%a = 1 !@ direct
          s%b = 2 !@ sibling
          other = 3 !@ other
          q => s !@ aim
          if (other > 0) q%a = 4 !@ through
          print *, s%a !@ named
          print *, q%a !@ pointed
          print *, q%b !@ b
        end
        != back named s%a: must direct through never sibling other
        != back pointed q%a: must aim direct through never sibling other
        != forward through q%a: must named pointed never b
    """,
    "a local pointer that is aimed twice": """
        program p
          real, target :: a, b
          real, pointer :: q
          q => a
          q = 1 !@ one
          q => b
          q = 2 !@ two
          a = a + 1 !@ a
          print *, q !@ q
          if (k > 0) q => a
          print *, q !@ either
          print *, b !@ b
        end
        != back a a: must one never two
        != back q q: must two never a one
        != back either q: must a one two never -
        != forward one q: must a either never q b
        != forward two q: must q either b never a
    """,
    "a local variable that is equivalent to a saved one": """
        subroutine s(x, y)
          save a
          equivalence (a, b)
          y = b !@ use
          a = x !@ set
        end
        program p
          call s(1.0, y)
          call s(2.0, y)
        end
        != back use b: must set never -
        != forward set a: must use never -
    """,
    "a pointer that another routine aims": """
        module m
          real, pointer :: gp
          real, target :: t
          integer, target :: n
        contains
          subroutine aim()
            gp => t !@ aim
          end subroutine
          subroutine fill()
            t = 2 !@ late
            n = 2 !@ integer
          end subroutine
        end module
        program p
          use m
          t = 1 !@ early
          call aim()
          call fill()
          print *, gp !@ use
        end
        != back use gp: must aim early perhaps late never integer
        != forward late t: must - perhaps use never -
    """,
    "a value stays where its pointer no longer leads": """
        module m
          real, pointer :: gp
          real, target :: a, b
        end module
        program p
          use m
          gp => a
          gp = 1 !@ write
          gp => b
          gp = 2
          print *, a !@ use
        end
        != forward write gp: must - perhaps use never -
        != back use a: must - perhaps write never -
    """,
    "components behind several pointers": """
        module m
          type :: inner
            real, pointer :: v(:), w(:)
          end type
          type :: middle
            type(inner), pointer :: i
          end type
          type :: top
            type(middle), pointer :: m
          end type
        contains
          subroutine low(i)
            type(inner), pointer :: i
            i%v(1) = 1 !@ set
          end subroutine
          subroutine mid(m)
            type(middle), pointer :: m
            call low(m%i) !@ low
          end subroutine
          subroutine high(t)
            type(top) :: t
            call mid(t%m) !@ mid
          end subroutine
          subroutine run(t)
            type(top) :: t
            call high(t) !@ high
            print *, t%m%i%v !@ use
          end subroutine
        end module
        != back use t%m%i%v: must high mid low set never -
    """,
    "a linked list": """
        program p
          type :: node
            type(node), pointer :: next
            real :: v
          end type
          type(node), pointer :: head, n
          nullify (head)
          do i = 1, 9
            allocate (n)
            read *, n%v !@ input
            n%next => head
            head => n
          end do
          do while (associated(n%next))
            n => n%next
          end do
          print *, n%v !@ use
        end
        != back use n%v: must input never -
        != forward input n%v: must use never -
    """,
    "a pointer result": """
        module m
          real, target :: store
        contains
          function get() result(r)
            real, pointer :: r
            r => store !@ aim
          end function
        end module
        program p
          use m
          store = 1 !@ set
          x = get()
          print *, x !@ use
        end
        != back use x: must aim set never -
    """,
    "module variables in the order of the calls": """
        module m
          real :: g = 1 !@ initial
        contains
          subroutine one()
            g = 2 !@ one
          end subroutine
          subroutine two()
            g = 3 !@ two
          end subroutine
          subroutine show()
            print *, g !@ show
          end subroutine
        end module
        program p
          use m, h => g
          print *, h !@ first
          call one()
          call show()
          call two()
          print *, h !@ last
        end
        != back first h: must initial never one two
        != back show g: must one never two initial
        != forward one g: must show never first last
        != back initial g: must one two never show
        != forward initial g: must first show last never one
    """,
    "without a main program any routine may come first": """
        module m
          real :: g = 1 !@ initial
        contains
          subroutine set(x)
            g = 0 !@ hidden
            g = x !@ set
          end subroutine
          subroutine show()
            print *, g !@ show
          end subroutine
        end module
        != back show g: must set initial never hidden
        != forward set g: must show never -
        != forward hidden g: must - never show
    """,
    "a saved variable": """
        subroutine count(step, n)
          integer step, total
          data total /0/ !@ data
          n = total !@ use
          total = total + step !@ add
        end
        program p
          i = 1 !@ i
          j = 2 !@ j
          call count(i, k)
          call count(j, m)
          print *, k !@ k
          print *, m !@ m
        end
        != back m m: must use add data i never j
        != back k k: must data never add i j
        != forward i i: must add use m never k
    """,
    "BLOCK DATA, EQUIVALENCE and ENTRY": """
        block data
          common /c/ a, b
          data a /1.0/ !@ a
          data b /2.0/ !@ b
        end
        function f(x)
          common /c/ u, v
          equivalence (v, w)
          f = x
          return
          entry g(y)
          g = w*y !@ entry
        end
        program p
          s = 3 !@ s
          t = g(s)
          print *, t !@ use
        end
        != back use t: must entry b s never a
        != forward s s: must entry use never -
    """,
    "a host's variables": """
        subroutine host(x, y)
          t = x !@ before
          call inner()
          y = u !@ after
        contains
          subroutine inner()
            u = t + x !@ inner
          end subroutine
        end
        program p
          a = 1 !@ a
          b = 2 !@ b
          call host(a, c)
          call host(b, d)
          print *, d !@ use
        end
        != back use d: must after inner before b never a
        != forward a a: must inner after never use
    """,
    "bindings and their overrides": """
        module m
          type :: base
            real :: v, w
          contains
            procedure :: get
          end type
          type, extends(base) :: child
            real :: extra
          contains
            procedure :: get => other
          end type
        contains
          real function get(self)
            class(base) :: self
            get = self%v !@ get
          end function
          real function other(self)
            class(child) :: self
            other = self%extra !@ other
          end function
          subroutine show(o)
            class(base) :: o
            x = o%get()
            print *, x !@ use
          end subroutine
        end module
        program p
          use m
          type(child) :: c
          c%v = 1 !@ v
          c%w = 2 !@ w
          c%extra = 3 !@ extra
          call show(c)
        end
        != back use x: must get other v extra never w
        != forward extra c%extra: must other use never get
    """,
    "defined operators and assignment": """
        module m
          type :: t
            real :: a, b
          end type
          interface operator(+)
            module procedure add
          end interface
          interface assignment(=)
            module procedure set
          end interface
        contains
          type(t) function add(l, r)
            type(t), intent(in) :: l, r
            add%a = l%a + r%a !@ adda
            add%b = l%b !@ addb
          end function
          subroutine set(l, r)
            type(t), intent(out) :: l
            real, intent(in) :: r
            l%a = r !@ seta
            l%b = 0 !@ setb
          end subroutine
        end module
        program p
          use m
          type(t) :: u, v
          x = 1 !@ x
          u = 2*x
          v = u + u
          print *, v%a !@ a
          print *, v%b !@ b
        end
        != back a v%a: must adda seta x never addb setb
        != forward x x: must seta adda a never b
    """,
    "dummy procedures": """
        module m
        contains
          real function f(x)
            f = x !@ f
          end function
          real function g(x)
            g = -x !@ g
          end function
          real function apply(h, x)
            procedure(f) :: h
            apply = h(x)
          end function
        end module
        program p
          use m
          a = 1 !@ a
          b = apply(f, a)
          c = apply(g, 2.0)
          print *, b !@ use
        end
        != back use b: must f a never g
        != forward a a: must f use never g
    """,
    "a procedure pointer below a call": """
        module m
          real :: g
          procedure(set), pointer :: hook
        contains
          subroutine set()
            g = 2 !@ set
          end subroutine
          subroutine run()
            call hook()
          end subroutine
        end module
        program p
          use m
          hook => set
          call run()
          print *, g !@ use
        end
        != back use g: must set never -
        != forward set g: must use never -
    """,
    "a routine that a missing one calls back": """
        module m
          real :: g
        contains
          subroutine rhs()
            print *, g !@ use
          end subroutine
        end module
        program p
          use m
          g = 1 !@ set
          call solver(rhs)
          g = 2
        end
        != forward set g: must use never -
        != back use g: must - perhaps set never -
    """,
    "missing routines": """
        module m
          real :: g
        end module
        program p
          use m
          g = 0 !@ zero
          x = 1 !@ x
          y = 2 !@ y
          call fill(x, z) !@ fill
          call other() !@ other
          print *, z !@ z
          print *, g !@ g
        end
        != back z z: must fill perhaps x never other y
        != back g g: must zero perhaps fill other never y
        != forward x x: must fill perhaps z never -
    """,
    "internal files and namelists": """
        program p
          character(80) :: text
          namelist /group/ y
          x = 1 !@ x
          write (text, *) x !@ write
          read (text, *) y !@ read
          write (*, nml=group) !@ output
          print *, y !@ use
        end
        != back use y: must read write x never -
        != forward x x: must write read output use never -
    """,
    "named constants and statement functions": """
        module m
          integer, parameter :: wp = kind(1d0) !@ kind
          real(wp), parameter :: pi = 3.14_wp !@ pi
          real(wp), parameter :: tau = 2*pi !@ tau
        end module
        program p
          use m, turn => tau
          f(a) = a*scale !@ formula
          scale = 2 !@ scale
          x = f(real(turn, kind=4)) + 1.0_wp !@ x
          print *, x !@ use
        end
        != back use x: must x formula scale tau pi never kind
        != forward pi pi: must tau x use never scale
        != forward scale scale: must x use never -
    """,
    "sizes": """
        module m
        contains
          subroutine measure(a, n)
            real :: a(:)
            n = size(a) !@ size
          end subroutine
          subroutine automatic(k, n)
            real :: w(k) !@ bounds
            call measure(w, n)
          end subroutine
        end module
        program p
          use m
          real, allocatable :: a(:)
          read *, i !@ i
          read *, j !@ j
          allocate (a(i)) !@ allocate
          a(:) = 1 !@ data
          call measure(a, l)
          call automatic(j, n)
          print *, l !@ l
          print *, n !@ n
        end
        != back l l: must size allocate i never data j
        != back n n: must size bounds j never i
        != forward i i: must allocate size l never n
        != forward j j: must bounds size n never l
    """,
    "associations, allocations that move, and counters": """
        program p
          real, allocatable :: a(:), b(:), c(:)
          read *, n !@ n
          x = 1 !@ x
          associate (y => 2*x, z => w) !@ associate
            z = y !@ z
          end associate
          allocate (a(3), source=w) !@ source
          call move_alloc(a, b) !@ move
          do i = n, 9 !@ loop
            k = i !@ k
          end do
          print *, b !@ use
          deallocate (b) !@ free
        end
        != back use b: must move source z associate x never n
        != forward x x: must z source move use never k free
        != back k i: must loop n never x
    """,
    "declarations as starts": """
        module m
          type :: t
            real :: a !@ component
            real :: b
          end type
        contains
          subroutine s(x, u) !@ header
            real, intent(in) :: x !@ dummy
            type(t) :: u !@ structure
            u%a = x !@ a
            u%b = 2 !@ b
            block
              real :: x !@ inner
              x = 5 !@ five
            end block
          end subroutine
        end module
        program p
          use m
          type(t) :: v
          y = 1 !@ y
          call s(y, v) !@ call
          print *, v%a !@ use
          print *, v%b !@ useb
        end
        != back component a: must a y never b
        != forward component t%a: must use never useb
        != back dummy x: must call y never five
        != forward header x: must a use never useb
        != back structure u%b: must b never a
        != back inner x: must five never y
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_steps(case, tmp_path):
    project = check_traces(tmp_path, CASES[case])
    assert not project.analyze().opaque_statements
