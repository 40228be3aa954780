"""The table of intrinsic procedures. `intrinsics` explains the rows and decodes them.

Where a procedure has several forms, its row lists the keywords of the longest form first.
"""

from typing import Final

_NUMERIC: Final = """
abs(a) real_part elemental
aimag(z) real_part elemental
aint anint(a kind) same_kind_argument elemental
ceiling floor int nint(a kind) integer elemental
cmplx(x y kind) complex elemental
conjg(z) same elemental
dble(a) double elemental
dim(x y) promote elemental
dprod(x y) double elemental
logical(l kind) logical elemental
max min(a1 a2 a3 ...) promote elemental
mod modulo(a p) promote elemental
out_of_range(x mold:type round) logical elemental
real(a kind) real_conversion elemental
sign(a b) same elemental

acos acosd acosh acospi asin asind asinh asinpi atanh(x) same elemental
atan atan2 atan2d atan2pi atand atanpi(y x) same elemental
cos cosd cosh cospi sin sind sinh sinpi tan tand tanh tanpi(x) same elemental
erf erfc erfc_scaled exp gamma log log10 log_gamma sqrt(x) same elemental
bessel_j0 bessel_j1 bessel_y0 bessel_y1(x) same elemental
bessel_jn bessel_yn(n1 n2 x n) - -
hypot(x y) same elemental

exponent(x) integer elemental
fraction rrspacing spacing(x) same elemental
nearest(x s) same elemental
scale set_exponent(x i) same elemental
"""

_KINDS: Final = """
bit_size(i:type) same scalar
digits kind maxexponent minexponent precision radix range(x:type) integer scalar
epsilon huge tiny(x:type) same scalar
new_line(a:type) same scalar
selected_char_kind(name) integer scalar
selected_int_kind(r) integer scalar
selected_logical_kind(bits) integer scalar
selected_real_kind(p r radix) integer scalar
"""

_BITS: Final = """
bge bgt ble blt(i j) logical elemental
btest(i pos) logical elemental
dshiftl dshiftr(i j shift) same elemental
iand ieor ior(i j) promote elemental
ibclr ibset(i pos) same elemental
ibits(i pos len) same elemental
ishft shifta shiftl shiftr(i shift) same elemental
ishftc(i shift size) same elemental
leadz popcnt poppar trailz(i) integer elemental
maskl maskr(i kind) integer elemental
merge_bits(i j mask) promote elemental
mvbits(from frompos len to:update topos) call elemental
not(i) same elemental
transfer(source mold:inquire size) second -
"""

_CHARACTERS: Final = """
achar char(i kind) character elemental
adjustl adjustr(string) same elemental
iachar ichar(c kind) integer elemental
index(string substring back kind) integer elemental
len(string:inquire kind) integer scalar
len_trim(string kind) integer elemental
lge lgt lle llt(string_a string_b) logical elemental
repeat(string ncopies) same scalar
scan verify(string set back kind) integer elemental
split(string set pos:update back) call
tokenize(string set tokens:move_to separator:move_to first:move_to last:move_to) call
trim(string) same scalar
"""

_ARRAYS: Final = """
all any parity(mask dim) same reduce
count(mask dim kind) integer reduce
cshift(array shift dim) same same
dot_product(vector_a vector_b) promote scalar
eoshift(array shift boundary dim) same same
findloc(array value dim mask kind? back) integer locate
iall iany iparity maxval minval product sum(array dim mask) same reduce
matmul(matrix_a matrix_b) promote -
maxloc minloc(array dim mask kind? back) integer locate
merge(tsource fsource mask) same elemental
norm2(x dim) same reduce
pack(array mask vector) same vector
reduce(array operation:procedure dim mask identity ordered) same reduce
reshape(source shape pad order) same -
spread(source dim ncopies) same spread
transpose(matrix) same matrix
unpack(vector mask field) same -
"""

_DESCRIPTORS: Final = """
allocated(array:inquire scalar:inquire) logical scalar
associated(pointer:inquire target:inquire) logical scalar
extends_type_of(a:inquire mold:inquire) logical scalar
is_contiguous(array:inquire) logical scalar
lbound ubound(array:inquire dim kind) integer bound
move_alloc(from:move_from to:move_to stat:set errmsg:write) call
null(mold:inquire) - -
present(a:inquire) logical scalar
rank(a:inquire) integer scalar
same_type_as(a:inquire b:inquire) logical scalar
shape(source:inquire kind) integer vector
size(array:inquire dim kind) integer scalar
storage_size(a:inquire kind) integer scalar
"""

_ENVIRONMENT: Final = """
command_argument_count() integer scalar
cpu_time(time:set) call !state
date_and_time(date:set time:set zone:set values:write) call !state
execute_command_line(command wait exitstat:write cmdstat:set cmdmsg:write) call !io
get_command(command:set length:set status:set errmsg:write) call !state
get_command_argument(number value:set length:set status:set errmsg:write) call !state
get_environment_variable(name value:set length:set status:set trim_name errmsg:write) call !state
is_iostat_end is_iostat_eor(i) logical elemental
random_init(repeatable image_distinct) call !state
random_number(harvest:set) call !state
random_seed(size:set put get:write) call !state
system_clock(count:set count_rate:set count_max:set) call !state
"""

_IMAGES: Final = """
atomic_add atomic_and atomic_or atomic_xor(atom:update value stat:set) call !sync
atomic_cas(atom:update old:set compare new stat:set) call !sync
atomic_define(atom:write value stat:set) call !sync
atomic_fetch_add atomic_fetch_and(atom:update value old:set stat:set) call !sync
atomic_fetch_or atomic_fetch_xor(atom:update value old:set stat:set) call !sync
atomic_ref(value:set atom stat:set) call !sync
co_broadcast(a:update source_image stat:set errmsg:write) call !sync
co_max co_min co_sum(a:update result_image stat:set errmsg:write) call !sync
co_reduce(a:update operation:procedure result_image stat:set errmsg:write) call !sync
coshape(coarray:inquire kind) integer vector
event_query(event count:set stat:set) call !sync
failed_images stopped_images(team kind) integer vector !state
get_team(level) type:team_type scalar !state
image_index(coarray:inquire sub team team_number) integer scalar
image_status(image team) integer elemental !state
lcobound ucobound(coarray:inquire dim kind) integer bound
num_images(team team_number) integer scalar !state
team_number(team) integer scalar !state
this_image(coarray:inquire? dim team) integer - !state
"""

_SPECIFIC: Final = """
alog alog10(x) real elemental
amax0 amax1 amin0 amin1(a1 a2 a3 ...) real elemental
amod(a p) real elemental
cabs float sngl(a) real elemental
ccos cexp clog csin csqrt(x) complex elemental
dabs dint dnint(a) double elemental
dacos dasin datan dcos dcosh dexp dlog dlog10 dsin dsinh dsqrt dtan dtanh(x) double elemental
datan2(y x) double elemental
ddim(x y) double elemental
dmax1 dmin1(a1 a2 a3 ...) double elemental
dmod(a p) double elemental
dsign(a b) double elemental
iabs idint idnint ifix(a) integer elemental
idim(x y) integer elemental
isign(a b) integer elemental
max0 max1 min0 min1(a1 a2 a3 ...) integer elemental
"""

STANDARD: Final = (
    _NUMERIC
    + _KINDS
    + _BITS
    + _CHARACTERS
    + _ARRAYS
    + _DESCRIPTORS
    + _ENVIRONMENT
    + _IMAGES
    + _SPECIFIC
)

_EXTRA_NUMERIC: Final = """
algama besj0 besj1 besy0 besy1 cotan cotand lgamma(x) same elemental
besjn besyn dbesjn dbesyn(n x) second elemental
cdabs dfloat dreal zabs(a) double elemental
cdcos cdexp cdlog cdsin cdsqrt zcos zexp zlog zsin zsqrt(x) double_complex elemental
complex(x y) - elemental
ccotan ctan(x) complex elemental
dacosd dacosh dasind dasinh datand datanh dcosd dcotan dcotand dsind dtand(x) double elemental
datan2d(y x) double elemental
dbesj0 dbesj1 dbesy0 dbesy1 derf derfc dgamma dlgama(x) double elemental
dcmplx(x y) double_complex elemental
dconjg(z) double_complex elemental
dimag(z) double elemental
floati floatj floatk(a) real elemental
imag imagpart(z) real_part elemental
int2 long qext qfloat short(a) - elemental
int8 kidnnt knint(a) integer8 elemental
isnan(x) logical elemental
jidnnt jint jnint(a) integer elemental
realpart(a) real_part elemental

and or xor(i j) promote elemental
iiand iieor iior jiand jieor jior kiand kieor kior(i j) same elemental
iishft jishft kishft lshift rshift(i shift) same elemental
lnblnk(string) integer elemental
"""

_EXTRA_MEMORY: Final = """
free(ptr) call !state
loc(x:address) integer8 scalar
malloc(size) integer8 scalar !state
sizeof(x:inquire) integer8 scalar
"""

# Vendors disagree on the details of these, so few of their results count as certainly set.
_EXTRA_SYSTEM: Final = """
abort(message) call !stop
exit(status) call !stop

ctime(time result:write) call character scalar !state
date(date:write) call character scalar !state
dtime etime(values:write time:write) call real scalar !state
fdate(date:write) call character scalar !state
gmtime ltime(time values:write) call !state
idate itime(values:write ...) call !state
mclock() integer scalar !state
mclock8 time8() integer8 scalar !state
secnds(x) real scalar !state
second(time:write) call real scalar !state
sleep(seconds) call !state
time(time:write) call - scalar !state

irand(flag) integer scalar !state
ran(i:update) real scalar !state
rand(flag) real scalar !state
srand(seed) call !state

alarm(seconds handler:procedure status:write) call !state
gerror(result:write) call !state
getarg(pos value:set status:write) call !state
getcwd hostnm(c:write status:write) call integer scalar !state
getenv(name value:set) call !state
getgid getpid getuid iargc ierrno nargs() integer scalar !state
getlog(name:write) call !state
kill(pid sig status:write) call integer scalar !io
putenv(str status:write) call integer scalar !state
signal(number handler:procedure status:write) call integer scalar !state
umask(mask old:write) call integer scalar !state

access(name mode) integer scalar !io
backtrace() call !io
chdir(name status:write) call integer scalar !io
chmod(name mode status:write) call integer scalar !io
fget(c:write status:write) call integer scalar !io
fgetc(unit c:write status:write) call integer scalar !io
flush(unit status:write) call !io
fnum(unit) integer scalar !io
fput(c status:write) call integer scalar !io
fputc(unit c status:write) call integer scalar !io
fseek(unit offset whence status:write) call integer scalar !io
fstat(unit values:write status:write) call integer scalar !io
ftell(unit offset:write) call - scalar !io
isatty(unit) logical scalar !io
link rename symlnk(path1 path2 status:write) call integer scalar !io
lstat stat(name values:write status:write) call integer scalar !io
perror(string) call !io
system(command status:write) call integer scalar !io
ttynam(unit name:write) call character scalar !io
unlink(path status:write) call integer scalar !io
"""

# The intrinsics since Fortran 95 whose names older programs and libraries have for their own
# procedures, with the types that the first arguments must have: `*` is any, and `proc` a procedure.
# After a bar come those that may be left out.
NEWER: Final = """
acosh asinh atanh: real,complex
acosd asind cosd sind tand acospi asinpi cospi sinpi tanpi: real
atand atanpi: real | real
atan2d atan2pi hypot: real real
erf erfc erfc_scaled gamma log_gamma bessel_j0 bessel_j1 bessel_y0 bessel_y1: real
bessel_jn bessel_yn: integer integer,real | real
norm2: real | integer
parity: logical | integer
leadz trailz popcnt poppar maskl maskr iall iany iparity: integer
shifta shiftl shiftr: integer integer
bge bgt ble blt findloc out_of_range: * *
rank: *
reduce: * proc
split: character character integer | logical
tokenize: character character character,integer | character,integer
"""

EXTENSIONS: Final = _EXTRA_NUMERIC + _EXTRA_MEMORY + _EXTRA_SYSTEM
