"""Fortran with the trees that it must give. Every case holds in both source forms."""

from syntax_trees import cases

EXPRESSIONS = cases("""
    A + b - c*d/e ** f ** g
    > {a + b - {c * d / {e ** f ** g}}}

    -a*b + c
    > {(Unary - {a * b}) + c}

    -a**2
    > (Unary - {a ** 2})

    a*-b*c + a**-b*c + a*-b**c + -a*b
    > {{a * (Unary - b) * c} + {{a ** (Unary - b)} * c} + {a * (Unary - {b ** c})}
    > + (Unary - {a * b})}

    a .or. .not. b == c .and. d .eqv. e .xor. f .neqv. g
    > {{a .or. {(Unary .not. {b == c}) .and. d}} .eqv. e .xor. f .neqv. g}

    .inv. a ** 2 .cross. b // c
    > {{(Unary .inv. a) ** 2} .cross. {b // c}}

    f(1.eq.2, 1.e3.NE.1.D-3, a.lt.b, a .le. .5, 1..gt.2., a.ge.b, a/=b, a<>b, a<=b, a>=b, a<b, a>b)
    > (Apply f [{1 == 2} {1.e3 /= 1.d-3} {a < b} {a <= .5} {1. > 2.} {a >= b} {a /= b} {a /= b}
    > {a <= b} {a >= b} {a < b} {a > b}])

    f(1_8, 1.5e0_wp, 1._wp, .TRUE._lk, ucs_'A b', 1_"x", 'it''s', "a""b", '')
    > (Apply f [1_8 1.5e0_wp 1._wp .true._lk <A b>_ucs <x>_1 <it's> <a"b> <>])

    f(Z'FF', b"01", o'7', 'ff'x, x'1')
    > (Apply f [z'ff' b'01' o'7' z'ff' z'1'])

    'abc'(i:i) // a$b
    > {(Apply <abc> [i:i:-]) // a$b}

    a(:, ::2, 1:, :n, 1:n:2, 1::2)%b[1, team=t]%re
    > (Component (Coindexed (Component (Apply a [-:-:- -:-:2 1:-:- -:n:- 1:n:2 1:-:2]) b)
    > [1 team=t]) re)

    f(x=a == b, y == 1) + g()
    > {(Apply f [x={a == b} {y == 1}]) + (Apply g [])}

    (a) * (1, -2.)
    > {(Paren a) * (ComplexPair 1 (Unary - 2.))}

    (/ a/b, (/ 1 /), (i, i = 1, n, 2), (a)/2, (b), (1, 2) /)
    > (ArrayConstructor [{a / b} (ArrayConstructor [1]) (ImpliedDo [i] (LoopControl i 1 n step:2))
    > {(Paren a) / 2} (Paren b) (ComplexPair 1 2)])

    [character(len=3) :: 'a', ((c(i), 'b', i=1,2), integer :: j=1,2)]
    > (ArrayConstructor [<a> (ImpliedDo [(ImpliedDo [(Apply c [i]) <b>] (LoopControl i 1 2))]
    > (LoopControl j 1 2) type:integer)] type:(character length:3))

    f([double precision ::], (/ realm(4) :: /), [real(i)], [a(1::2)])
    > (Apply f [(ArrayConstructor [] type:double precision)
    > (ArrayConstructor [] type:(type name:realm parameters:[4]))
    > (ArrayConstructor [(Apply real [i])]) (ArrayConstructor [(Apply a [1:-:2])])])

    f((a ? b : c > 1 ? d : .nil.), [(a ? 1 : 2)])
    > (Apply f [(Conditional [a {c > 1}] [b d .nil.]) (ArrayConstructor [(Conditional [a] [1 2])])])

    a(@v, @l:u) + %loc(x)
    > {(Apply a [@=v @=l:u:-]) + (Apply loc [x])}
""")

ACTIONS = cases("""
    if = 1; end = 2; real(i) = 3; data%x = 4; if (i) = 5; do10i = 1.5; call[1] = 6
    > (Assignment if 1) (Assignment end 2) (Assignment (Apply real [i]) 3)
    > (Assignment (Component data x) 4) (Assignment (Apply if [i]) 5) (Assignment do10i 1.5)
    > (Assignment (Coindexed call [1]) 6)

    format(1) = f(1, 2); stop = ','; parameters = 1; function = 1; if (a) then = 1
    > (Assignment (Apply format [1]) (Apply f [1 2])) (Assignment stop <,>)
    > (Assignment parameters 1) (Assignment function 1) (Guarded a (Assignment then 1))

    p => t; pointer(1:) => t
    > (PointerAssignment p t) (PointerAssignment (Apply pointer [1:-:-]) t)

    call f; call a(1)%g(); call f(*10, &20, %val(a), %ref(b), %loc(c), k=1)
    > (Call f []) (Call (Component (Apply a [1]) g) [])
    > (Call f [(AlternateReturn 10) (AlternateReturn 20) %val=a %ref=b (Apply loc [c]) k=1])

    call k<<<g, 32>>>(a)
    > (Call k [a <<<=g <<<=32])

    if (a) where (m) x = 1; if (a) forall (i=1:n) x(i) = 1; if (a) if (b) 1, 2, 3
    > (Guarded a (Guarded m (Assignment x 1) masked))
    > (Guarded a (ForallStatement (ConcurrentHeader [(LoopControl i 1 n)])
    > (Assignment (Apply x [i]) 1))) (Guarded a (Jump [1 2 3] selector:b))

    go to 10; goto (1, 2), i; go to (1) i + 1; goto k; goto k, (1, 2); assign 10 to k
    > (Jump [10]) (Jump [1 2] selector:i falls_through) (Jump [1] selector:{i + 1} falls_through)
    > (Jump [] selector:k) (Jump [1 2] selector:k) (AssignLabel 10 k)

    exit; cycle outer; continue; return; return 1; pause 'x'; fail image; 10 format (i5, 'a=')
    > (Leave) (Leave cycles construct:outer) (Simple continue []) (Simple return [])
    > (Simple return [1]) (Simple pause [<x>]) (Simple fail image []) (Simple format [])

    stop; stop 1; error stop 'x', quiet=q; errorstop, quiet=q
    > (Simple stop []) (Simple stop [1]) (Simple error stop [<x> quiet=q])
    > (Simple error stop [quiet=q])

    nullify (p); deallocate (a, stat=i); sync all; sync images (*); sync memory (); sync team (t)
    > (Simple nullify [p]) (Simple deallocate [a stat=i]) (Simple sync all [])
    > (Simple sync images [*]) (Simple sync memory []) (Simple sync team [t])

    lock (l); unlock (l); event post (e); event wait (e); notify wait (n); form team (1, t)
    > (Simple lock [l]) (Simple unlock [l]) (Simple event post [e]) (Simple event wait [e])
    > (Simple notify wait [n]) (Simple form team [1 t])

    allocate (real(8) :: a(0:n), b[2, 0:*], stat=i); allocate (real(2), source=x)
    > (Allocate [(Apply a [0:n:-]) (Coindexed b [2 0:*:-])] type:(real kind:8) options:[stat=i])
    > (Allocate [(Apply real [2])] options:[source=x])

    read (5, *, end=10) (a), (b(i), i=1,n), (c, d); read 10, x; read *; read (f)//g, x
    > (Io read [unit=5 fmt=* end=10] [a (ImpliedDo [(Apply b [i])] (LoopControl i 1 n)) c d])
    > (Io read [fmt=10] [x]) (Io read [fmt=*] []) (Io read [fmt={(Paren f) // g}] [x])

    write (*, nml=g); write (u), (a)*2, (1, 2), (a, b, c), ((a, i=1,2)); print '(a)', x
    > (Io write [unit=* nml=g] []) (Io write [unit=u] [{(Paren a) * 2} (ComplexPair 1 2) a b c
    > (ImpliedDo [a] (LoopControl i 1 2))]) (Io print [fmt=<(a)>] [x])

    open (1, file=f); close (1); inquire (iolength=n) a; rewind 1; backspace (1, err=2)
    > (Io open [unit=1 file=f] []) (Io close [unit=1] []) (Io inquire [iolength=n] [a])
    > (Io rewind [unit=1] []) (Io backspace [unit=1 err=2] [])

    end file u; endfile (u) + 1; flush u; wait (u, id=i)
    > (Io endfile [unit=u] []) (Io endfile [unit={(Paren u) + 1}] []) (Io flush [unit=u] [])
    > (Io wait [unit=u id=i] [])

    entry e; entry g(a, *) result(r) bind(c)
    > (Entry e []) (Entry g [a *] result:r binding:g)

    !$omp parallel do if(c) private(a, b%c) reduction(+:t)
    > (Directive [parallel do] [(Clause name:if values:[c]) (Clause name:private
    > items:[a (Component b c)])
    > (Clause name:reduction modifiers:[+] items:[t])])
""")

CONSTRUCTS = cases("""
    if (a) then; else if (b) then; elseif (c) then; else; endif
    > (If a) (Arm [b]) (Arm [c]) (Arm []) (End)

    wherever: if (a) then; else wherever; end if wherever
    > (If a name:wherever) (Arm []) (End)

    w: where (m); else where (n) w; elsewhere; end where w
    > (If m name:w masked) (Arm [n]) (Arm []) (End)

    do i = 1, n, 2; do; do while (a); enddo; end do; end do
    > (Do control:(LoopControl i 1 n step:2)) (Do) (Do condition:a) (End) (End) (End)

    do while = 1, 2; end do; do: do ubleprecision = 1, 2; end do do
    > (Do control:(LoopControl while 1 2)) (End)
    > (Do name:do control:(LoopControl ubleprecision 1 2)) (End)

    do 10 e1 = 1, n; do 10, j = 1, n; 10 x = 1; do 20 while (a); 20 end do
    > (Do control:(LoopControl e1 1 n)) (Do control:(LoopControl j 1 n)) (Assignment x 1)
    > (End implied) (End implied) (Do condition:a) (End)

    do concurrent (integer :: i=1:n:2, j=1:m, i > j) local(a) reduce(+:b) default(none); end do
    > (Concurrent (ConcurrentHeader [(LoopControl i 1 n step:2) (LoopControl j 1 m)] type:integer
    > mask:{i > j} locality:[[local a] [reduce b]])) (End)

    forall (i=1:n); end forall
    > (Concurrent (ConcurrentHeader [(LoopControl i 1 n)]) forall) (End)

    c: selectcase (i); case (:0, 2) c; case default c; endselect c
    > (Select case i name:c) (Arm [-:0:- 2]) (Arm []) (End)

    select type (a => x%y); type is (real(8)); type is (t(*)); class is (u); class default
    end select
    > (Select type (Component x y) alias:a) (Arm [] type:(real kind:8))
    > (Arm [] type:(type name:t parameters:[*])) (Arm [] type:(class name:u)) (Arm []) (End)

    select rank (x); rank (1); rank (*); rank default; end select
    > (Select rank x) (Arm [1]) (Arm [*]) (Arm []) (End)

    associate (a => b, c => d + 1); end associate
    > (Associate [[a b] [c {d + 1}]]) (End)

    database: block; real x; block; save; end block; x = 1; real y; end block database
    > (Block name:database declarations:[(Declaration real [] [x]) (Declaration real [] [y])])
    > (Block declarations:[(Declaration - [save] [])]) (End) (Assignment x 1) (End)

    critical; end critical; change team (t, a[n, *] => b, stat=i); end team (stat=j)
    > (ImageConstruct critical []) (End) (ImageConstruct change team [t a=b n stat=i])
    > (End args:[stat=j])
""")

SPECIFICATIONS = cases("""
    real*8 d1, functions(n); byte b; double complex z; doubleprecision x; complex(kind=8) c
    > (Declaration (real size:8) [] [d1 (functions shape:[n])])
    > (Declaration (integer size:1) [] [b]) (Declaration double complex [] [z])
    > (Declaration double precision [] [x]) (Declaration (complex kind:8) [] [c])

    character*(*) a; character*8, e1, c(2)*4; character(:, 1) d; character(kind=k, len=*) :: e
    > (Declaration (character length:*) [] [a])
    > (Declaration (character length:8) [] [e1 (c shape:[2] length:4)])
    > (Declaration (character kind:1 length:-:-:-) [] [d])
    > (Declaration (character kind:k length:*) [] [e])

    real, intent(in out), dimension(0:*), codimension[*], device :: a, b(..), c[2, *]
    > (Declaration real [inout device] [a (b shape:[..]) (c coshape:[2 *])] shape:[0:*:-]
    > coshape:[*])

    logical, bind(c, name='Flag') :: a = .true.; real, rank(2), pointer :: p => null()
    > (Declaration logical [bind] [(a initial:.true.)] binding:Flag)
    > (Declaration real [pointer] [(p initial:(Apply null []))] rank:2)

    integer i /1/, j(2) /2*-1/
    > (Declaration integer [] [(i initial:(ArrayConstructor [1]))
    > (j shape:[2] initial:(ArrayConstructor [{2 * (Unary - 1)}]))])

    type(t(k=4)) a; class(*) b; type(integer(8)) c; typeof(a%b) d; classof(b) :: e; type(*) f
    > (Declaration (type name:t parameters:[k=4]) [] [a]) (Declaration class [] [b])
    > (Declaration (integer kind:8) [] [c])
    > (Declaration (typeof parameters:[(Component a b)]) [] [d])
    > (Declaration (classof parameters:[b]) [] [e]) (Declaration type [] [f])

    procedure(f), pointer :: p; procedure() q; procedure(real(8)) r; procedure(type(t)) u
    > (Declaration (procedure name:f) [pointer] [p]) (Declaration procedure [] [q])
    > (Declaration (procedure result:(real kind:8)) [] [r])
    > (Declaration (procedure result:(type name:t)) [] [u])

    dimension a(2); intent(out) :: a; save /c/, x; private; automatic y; attributes(shared) z
    > (Declaration - [] [(a shape:[2])]) (Declaration - [out] [a]) (Declaration - [save] [/c/ x])
    > (Declaration - [private] []) (Declaration - [automatic] [y]) (Declaration - [shared] [z])

    public :: operator(.EQ.), operator(/), operator(//), assignment(=), read(formatted), read
    > (Declaration - [public]
    > [operator(==) operator(/) operator(//) assignment(=) read(formatted) read])

    parameter (a = 1, b = 2); parameter c = 3, d = 4
    > (Declaration - [parameter] [(a initial:1) (b initial:2)])
    > (Declaration - [parameter] [(c initial:3) (d initial:4)])

    pointer (p, a(n)), (q, b); pointer r(:)
    > (CrayPointer [[p (a shape:[n])] [q b]]) (Declaration - [pointer] [(r shape:[-:-:-])])

    use m; use, intrinsic :: i, only:; use m, only => b; use m, only: a => b, operator(.ne.)
    > (Use m []) (Use i [] nature:intrinsic only) (Use m [[only b]])
    > (Use m [[a b] [operator(/=) operator(/=)]] only)

    import; import :: a; import, only: b; import, none
    > (Import []) (Import [a]) (Import [b] mode:only) (Import [] mode:none)

    implicit none; implicit none (external); implicit none (type, external)
    > (Implicit [] no_types) (Implicit []) (Implicit [] no_types)

    implicit real (a-c, z), integer(8) (i), character*2 (d), type(t) (t)
    > (Implicit [[real abcz] [(integer kind:8) i] [(character length:2) d] [(type name:t) t]])

    common a, b(2) /c/ d, // e; namelist /g/ a, /h/ b
    > (Grouping common [["" [a (b shape:[2])]] [c [d]] ["" [e]]])
    > (Grouping namelist [[g [a]] [h [b]]])

    equivalence (a, b(1)), (c, d)
    > (Equivalence [[a (Apply b [1])] [c d]])

    data a, (b(i), i=1,2) /-1, n*2./ c /(1, 2)/, d%e /t(1)/
    > (Data [a (ImpliedDo [(Apply b [i])] (LoopControl i 1 2)) c (Component d e)]
    > [(Unary - 1) {n * 2.} (ComplexPair 1 2) (Apply t [1])])

    type is(k); sequence; integer, kind :: k = 4; end type; type island; end type island
    > (TypeDefinition is [(Declaration - [sequence] [])
    > (Declaration integer [kind] [(k initial:4)])]) (TypeDefinition island [])

    type, abstract, extends(b) :: t
    procedure(f), pointer, pass(x) :: p
    contains
    procedure a => b
    procedure(i), deferred, pass(y) :: c, d
    generic, public :: operator(+) => a, c
    final :: z
    end type
    > (TypeDefinition t [(Declaration (procedure name:f) [pointer pass] [p] passed:x)
    > (Binding procedure [] [[a [b]]])
    > (Binding procedure [deferred pass] [[c [c]] [d [d]]] interface:i passed:y)
    > (Binding generic [public] [[operator(+) [a c]]]) (Binding final [] [[z [z]]])]
    > attributes:[abstract extends] parent:b)

    enum, bind(c) :: e; enumerator a = 1; end enum
    enumeration type, private :: f; enumerator :: b, c; end enumeration type f
    > (Enumeration [(Declaration integer [parameter enumerator] [(a initial:1)])] name:e
    > attributes:[bind]) (Enumeration [(Declaration integer [parameter enumerator] [b c])] name:f
    > attributes:[private])

    interface operator(.x.); module procedure a; procedure :: b; real function f(x); end
    end interface operator(.x.)
    abstract interface; end interface; generic :: g => a
    > (Interface [(Binding procedure [] [[a [a]]]) (Binding procedure [] [[b [b]]])
    > (Unit function f type:real dummies:[x])] name:operator(.x.)) (Interface [] abstract)
    > (Binding generic [] [[g [a]]])

    !$omp threadprivate(/c/)
    !$acc routine seq
    #missing a.h
    > (Directive [threadprivate] [(Clause blocks:[c])]) (Directive [routine] [(Clause name:seq)])
    > (MissingInclude)
""")

UNITS = cases("""
    program p; contains; subroutine s; end subroutine; end program p
    > (Unit program p contains:[(Unit subroutine s)])

    real functions(10); x = 1; end
    > (Unit program main declarations:[(Declaration real [] [(functions shape:[10])])]
    > body:[(Assignment x 1)])

    end
    > (Unit program main)

    real*8 function d1(x); end; character function c*4(); end function c
    > (Unit function d1 type:(real size:8) dummies:[x]) (Unit function c type:(character length:4))

    pure type(t) elemental function f(x) bind(c, name='F') result(r); end
    > (Unit function f prefixes:[pure elemental] type:(type name:t) dummies:[x] result:r binding:F)

    attributes(global) simple subroutine k(a, *) bind(c); end
    > (Unit subroutine k prefixes:[global simple] dummies:[a *] binding:k)

    module subroutines; end module; module procedures; end
    > (Unit module subroutines) (Unit module procedures)

    module subroutine f(x); end
    > (Unit subroutine f prefixes:[module] dummies:[x])

    module procedure f; end procedure
    > (Unit module procedure f)

    submodule (m:p) s; contains; module procedure f; end procedure f; module subroutine g; end
    end submodule
    > (Unit submodule s ancestor:m parent:p
    > contains:[(Unit module procedure f) (Unit subroutine g prefixes:[module])])

    block data; end block data; blockdata b; end
    > (Unit block data "") (Unit block data b)

    #missing a.h
    !$acc routine
    module m; contains
    #missing b.h
    end
    #missing c.h
    > (Unit module m)

    subroutine s; f(x) = x; real y
    #missing a.h
    end
    > (Unit subroutine s declarations:[(Declaration real [] [y])]
    > body:[(Assignment (Apply f [x]) x) (MissingInclude)])
""")
