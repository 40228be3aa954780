"""Makes bad Fortran out of good. The result depends only on the samples and the generator."""

import re
from random import Random

TOKEN = re.compile(rb"\w+|\.\w+\.|=>|::|\*\*|//|\S")

# Each can change how all that follows it is read.
FRAGMENTS = [
    *[bytes([code]) for code in b"\n\t\f\r &!;'\"()[],:%=*/\\#$.?@_0\x1a\xe9"],
    *b"(/ /) :: => .. /* */ ## 4H 1e _8 z' (:) (*) () %a (1) 99999999999999999999".split(),
    *["İ²".encode(), b"\xef\xbb\xbf", b"&\n", b"\n     &", b"\n   10 ", b" " * 60],
]
LINES = (
    b"#if 0|#if A|#ifdef B|#else|#elif F(1)|#endif|#undef A|#define x F(x|#define i i+1|#define end"
    b'|#include "case.h"|      include "case.h"|      include "lost.h"|!$ x = 1|!$omp parallel do'
    b"|c$omp+private(x)|!$acc end|      contains|      end|      block|      end block|      else"
    b"|      entry e(x)|      goto 10|   10 continue|      interface|      save|      return 1"
).split(b"|")


def soup(rng: Random, samples: list[bytes]) -> bytes:
    """A routine made of tokens in no order, most lines starting as a real one does."""
    rows = rng.choice(samples).splitlines() or [b""]
    tokens = TOKEN.findall(b"\n".join(rows)) + FRAGMENTS
    made = [b"      subroutine s(x, a)"]
    for _ in range(rng.randint(1, 30)):
        start = TOKEN.findall(rng.choice(rows))[: rng.randint(0, 4)]
        made.append(b"      " + b" ".join(start + rng.choices(tokens, k=rng.randint(0, 5))))
    return b"\n".join([*made, b"      end\n"])


def truncated(rng: Random, samples: list[bytes]) -> bytes:
    text = rng.choice(samples)
    cut = rng.randint(0, len(text))
    return rng.choice([text[:cut], text[cut:], text[:cut] + text[rng.randint(cut, len(text)) :]])


def mutated(rng: Random, samples: list[bytes]) -> bytes:
    """Few changes, most of which still parse, so that they reach the analysis."""
    rows = rng.choice(samples).split(b"\n")
    others = rng.choice(samples).split(b"\n")
    for _ in range(rng.randint(1, 8)):
        code = [at for at, row in enumerate(rows) if row[:1] != b"*" and row.strip()[:1] != b"!"]
        at = rng.choice(code or [0])
        if rng.random() < 0.4:
            rows.insert(at, rng.choice(rng.choice([rows, others, LINES])))
        elif rng.random() < 0.15:
            rows[at] = b""
        else:
            rows[at] = _changed(rng, rows[at], rows[rng.choice(code or [0])])
    return b"\n".join(rows)


def _changed(rng: Random, row: bytes, donor: bytes) -> bytes:
    """Put a name, a bracket, the rest of the line or a fragment in the place of another."""
    pattern = rng.choice([rb"\w+", rb"\w+", rb"\w+(\([^()]*\))?", rb"\([^()]*\)", rb"[=:,].*"])
    places = [match.span() for match in re.finditer(pattern, row)]
    pieces = [match.group() for match in re.finditer(pattern, donor)]
    if places and pieces and rng.random() < 0.8:
        start, stop = rng.choice(places)
        return row[:start] + rng.choice(pieces) + row[stop:]
    start = rng.randint(0, len(row))
    return row[:start] + rng.choice(FRAGMENTS) + row[start + rng.randint(0, 2) :]


DAMAGE = [soup, truncated, mutated]
