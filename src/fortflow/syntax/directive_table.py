"""The words of OpenMP 6.0, OpenACC 3.3 and vendors' directives, and what each one takes.

Invariant: a word that is missing here costs precision and no more, since an unknown directive
stays with the next statement and an unknown clause mentions all its names.
"""

from typing import Final

# What a directive is associated with.
NOTHING: Final = 0  # it acts where it stands
DECLARATION: Final = 1  # it says something of names, or of its whole unit
STATEMENT: Final = 2  # the next one, which may be a whole construct
LOOP: Final = 3
BLOCK: Final = 4  # all up to its END directive
SEPARATOR: Final = 5  # it parts the block of the directive round it

# What stands in the bracket of a clause, or of the directive itself.
ANYTHING: Final = 0
WORDS: Final = 1  # `default(none)`
VALUES: Final = 2  # `num_threads(strict: n)`
ITEMS: Final = 3  # `map(always, to: a(1:n), /c/)`
ITEMS_THEN_VALUES: Final = 4  # `linear(i: step)`
WORD_THEN_VALUES: Final = 5  # `schedule(monotonic: static, n)`
NAMES: Final = 6  # of procedures and their like
VARIANT: Final = 7  # `when(selector: directive)`
SELECTOR: Final = 8  # `match(user={condition(c)})`


def _table(rows: list[tuple[int, str]]) -> dict[str, int]:
    return {word: value for value, words in rows for word in words.split(", ")}


OPENMP_DIRECTIVES: Final = _table(
    [
        (
            NOTHING,
            "barrier, cancel, cancellation point, depobj, error, flush, interop, nothing, "
            "target enter data, target exit data, target update, taskwait, taskyield",
        ),
        (
            DECLARATION,
            "assumes, declare induction, declare mapper, declare reduction, declare simd, "
            "declare target, declare variant, groupprivate, requires, threadprivate",
        ),
        (STATEMENT, "allocate, allocators, atomic, dispatch, metadirective"),
        (
            LOOP,
            "distribute, do, interchange, loop, reverse, simd, split, stripe, taskloop, tile, "
            "unroll",
        ),
        (
            BLOCK,
            "assume, critical, fuse, masked, master, ordered, parallel, scope, sections, single, "
            "target, target data, task, taskgraph, taskgroup, teams, workdistribute, workshare",
        ),
        (SEPARATOR, "scan, section, task iteration"),
    ]
)
OPENACC_DIRECTIVES: Final = _table(
    [
        (NOTHING, "cache, enter data, exit data, init, set, shutdown, update, wait"),
        (DECLARATION, "declare, routine"),
        (STATEMENT, "atomic"),
        (LOOP, "loop"),
        (BLOCK, "data, host_data, kernels, parallel, serial"),
    ]
)
VENDOR_DIRECTIVES: Final = _table(
    [
        (NOTHING, "assume, assume_aligned"),
        (
            DECLARATION,
            "alias, attributes, builtin, cache_align, declare, "
            "fixedformlinesize, freeform, ident, ignore_tkr, inline always, inline never, "
            "integer, name, nodeclare, nofreeform, nooptimize, nosideeffects, nostrict, "
            "objcomment, optimize, options, pack, psect, real, strict, vfunction",
        ),
        (STATEMENT, "distribute point, forceinline, inline, noinline, noprefetch, prefetch"),
        (
            LOOP,
            "block_loop, concurrent, ivdep, kernel do, loop count, noblock_loop, nofusion, "
            "noparallel, norecurrence, nounroll, nounroll_and_jam, novector, novrec, parallel, "
            "prefervector, simd, unroll, unroll_and_jam, vector",
        ),
        (
            LOOP,
            "blockable, blocking, collapse, fusion, interchange, loop_info, noblocking, "
            "nocollapse, nodep, nofission, nointerchange, noloopchg, nopattern, nosimd, noswp, "
            "forced_collapse, outerloop_unroll, safe_address, select_vector, shortloop, swp",
        ),
    ]
)

# Those that join into one directive, as in `target teams distribute`.
COMBINING: Final = {
    *("distribute", "do", "loop", "masked", "master", "parallel", "sections", "simd", "single"),
    *("target", "task", "taskloop", "teams", "workdistribute", "workshare", "kernels", "serial"),
}
# These rearrange loops, and start no threads.
TRANSFORMING: Final = {"fuse", "interchange", "reverse", "split", "stripe", "tile", "unroll"}

# The directive's own bracket.
ARGUMENTS: Final = _table(
    [
        (WORDS, "critical"),
        (VALUES, "assume, wait"),
        (
            ITEMS,
            "allocate, cache, declare target, depobj, flush, groupprivate, threadprivate",
        ),
        (NAMES, "declare simd, declare variant, routine"),
    ]
)

CLAUSES: Final = _table(
    [
        (
            WORDS,
            "absent, acq_rel, acquire, always, assert, at, atomic_default_mem_order, "
            "auto, bind, capture, compare, contains, default, defaultmap, device_safesync, "
            "device_type, do, dtype, dynamic_allocators, fail, finalize, full, if_present, "
            "independent, memscope, nohost, order, parallel, proc_bind, read, "
            "relaxed, release, reverse_offload, sections, self_maps, seq, seq_cst, severity, "
            "simd, taskgroup, threads, threadset, unaligned, unified_address, "
            "unified_shared_memory, update, weak, write",
        ),
        (
            VALUES,
            "align, allocator, async, collapse, counts, default_async, device, device_num, "
            "filter, final, gang, grainsize, graph_id, graph_reset, hint, holds, if, inbranch, "
            "indirect, init_complete, looprange, mergeable, message, no_openmp, "
            "no_openmp_constructs, no_openmp_routines, no_parallelism, nocontext, nogroup, "
            "notinbranch, novariants, nowait, num_gangs, num_tasks, num_teams, num_threads, "
            "num_workers, ordered, partial, permutation, priority, replayable, safelen, "
            "safesync, self, simdlen, sizes, stream, thread_limit, tile, transparent, untied, "
            "vector, vector_length, vectorlength, wait, worker",
        ),
        (
            ITEMS,
            "adjust_args, affinity, allocate, attach, copy, copyin, copyout, copyprivate, create, "
            "delete, depend, destroy, detach, device_resident, deviceptr, doacross, enter, "
            "exclusive, firstprivate, from, has_device_addr, host, in_reduction, inclusive, "
            "induction, init, interop, is_device_ptr, lastprivate, link, local, map, no_create, "
            "nontemporal, present, private, reduce, reduction, shared, task_reduction, to, "
            "uniform, use, use_device, use_device_addr, use_device_ptr",
        ),
        (ITEMS_THEN_VALUES, "aligned, linear"),
        (WORD_THEN_VALUES, "dist_schedule, schedule"),
        (VARIANT, "otherwise, when"),
        (SELECTOR, "match"),
        (ANYTHING, "append_args, apply, collector, combiner, inductor, initializer"),
        (ANYTHING, "uses_allocators"),
    ]
)
# Older spellings in OpenACC, and CUDA Fortran's.
SYNONYMS: Final = {
    **{
        prefix + word: word
        for prefix in ("p", "present_or_")
        for word in ("copy", "copyin", "copyout", "create")
    },
    "dtype": "device_type",
    "reduce": "reduction",
}

# What may stand before a colon in a bracket and is no name of the program.
MODIFIERS: Final = {
    *("alloc", "always", "alwaysin", "alwaysout", "ancestor", "automap", "capture", "close"),
    *("conditional", "default", "delete", "depobj", "device_num", "devnum", "dim", "force"),
    *("from", "iand", "ieor", "in", "inout", "inoutset", "inscan", "ior", "length", "max", "min"),
    *("monotonic", "mutexinoutset", "need_device_addr", "need_device_ptr", "nonmonotonic"),
    *("nothing", "num", "ompx_hold", "out", "present", "queues", "readonly", "ref", "ref_ptee"),
    *("ref_ptr", "ref_ptr_ptee", "relaxed", "release", "saved", "self", "simd", "sink", "source"),
    *("static", "storage", "strict", "target", "targetsync", "task", "to", "tofrom", "uval"),
    *("val", "zero"),
}


def by_first_letter(words: list[str]) -> dict[str, list[str]]:
    """Return the words that begin with each letter, longest first."""
    found: dict[str, list[str]] = {}
    for word in sorted(words, key=len, reverse=True):
        found.setdefault(word[0], []).append(word)
    return found
