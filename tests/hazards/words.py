"""Short forms for writing hazards."""

INLINE = "inline remove "
CALLEE = INLINE + "localize "  # all that copy the callee
CLONES = "clones "
REGION = "outline " + CLONES
DEVICE = "omp_target openacc "
LOOP = "omp_threads " + DEVICE
FIXES = "fix_safe fix_unsafe "
ALL = CALLEE + REGION + LOOP + FIXES + "compile_time "

RECURRENCE = "s = s + b(max(i - 1, 1))"


def lines(*texts):
    return "\n".join(texts)


def guarded(*texts):
    return lines("#ifdef OTHER", *texts, "#endif")


def either(usual, other):
    return lines("#ifdef OTHER", other, "#else", usual, "#endif")


def two_ways(macro, usual, other):
    return either(f"#define {macro} {usual}".rstrip(), f"#define {macro} {other}".rstrip())
