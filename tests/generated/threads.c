/* Runs OpenMP threads one at a time, and switches among them in a fixed, scrambled order.
 *
 * The program is compiled with -fsanitize=thread, but linked with the hooks below in place of the
 * sanitiser. So each access to memory is a switch, and a race shows on every run and on one core.
 */
#define _GNU_SOURCE
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { MOST = 16, STACK = 1 << 18, OWN = 1 << 16 };

static ucontext_t home, threads[MOST];
static char stacks[MOST][STACK], finished[MOST];
static int team = 1, current, nested, locked, waiting, barriers;
static unsigned state = 1;
static void (*body)(void *), *shared;

static char own[MOST][OWN], *tls; /* each thread's THREADPRIVATE data, and where that is in use */
static size_t tls_size;

static int find_tls(struct dl_phdr_info *program, size_t size, void *unused) {
    for (int each = 0; each < program->dlpi_phnum; each++)
        if (program->dlpi_phdr[each].p_type == PT_TLS)
            tls = program->dlpi_tls_data, tls_size = program->dlpi_phdr[each].p_memsz;
    if (tls_size > OWN) abort();
    return 1; /* the libraries come after it */
}

static unsigned draw(void) { return (state = state * 1103515245 + 12345) >> 16; }

int omp_get_num_threads(void) { return nested ? 1 : team; }
int omp_get_thread_num(void) { return nested ? 0 : current; }
void GOMP_atomic_start(void) { locked++; }
void GOMP_atomic_end(void) { locked--; }
void GOMP_critical_name_start() { locked++; }
void GOMP_critical_name_end() { locked--; }

static void give_way(void) {
    if (team > 1 && !nested && !locked) swapcontext(&threads[current], &home);
}

#define ACCESS(size)                                 \
    void __tsan_read##size() { give_way(); }   \
    void __tsan_write##size() { give_way(); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16) ACCESS(_range)

#define ATOMIC(name) \
    int __tsan_atomic32_fetch_##name(int *at, int by) { return __sync_fetch_and_##name(at, by); }
ATOMIC(add) ATOMIC(sub) ATOMIC(and) ATOMIC(or) ATOMIC(xor)

#define EXCHANGE(bits, type)                                                                   \
    type __tsan_atomic##bits##_load(type *at) { return *at; }                                  \
    int __tsan_atomic##bits##_compare_exchange_strong(type *at, type *expected, type wanted) { \
        return __atomic_compare_exchange_n(at, expected, wanted, 0, 0, 0);                     \
    }
EXCHANGE(32, int) EXCHANGE(64, long long)

void __tsan_init() {}
void __tsan_func_entry() {}
void __tsan_func_exit() {}

void GOMP_barrier(void) {
    int before = barriers;
    if (nested) return;
    if (++waiting == team) waiting = 0, barriers++;
    while (barriers == before) swapcontext(&threads[current], &home);
}

static void start(void) {
    body(shared);
    finished[current] = 1;
}

void GOMP_parallel(void (*function)(void *), void *data, unsigned wanted, unsigned flags) {
    if (team > 1 || wanted == 1) {
        nested++, function(data), nested--;
        return;
    }
    team = atoi(getenv("OMP_NUM_THREADS")), body = function, shared = data;
    dl_iterate_phdr(find_tls, 0);
    memcpy(own[0], tls, tls_size);
    for (int each = 0; each < team; each++) {
        getcontext(&threads[each]);
        threads[each].uc_stack = (stack_t){.ss_sp = stacks[each], .ss_size = STACK};
        threads[each].uc_link = &home;
        makecontext(&threads[each], start, 0);
        finished[each] = 0;
    }
    for (int left = team; left;) {
        if (finished[current = draw() % team]) continue;
        memcpy(tls, own[current], tls_size);
        swapcontext(&home, &threads[current]);
        memcpy(own[current], tls, tls_size);
        left -= finished[current];
    }
    memcpy(tls, own[0], tls_size);
    team = 1, current = 0;
}
