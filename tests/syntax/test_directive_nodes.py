"""Each directive is shown as its name, then each clause with the text of its parts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fortflow.source.lines import OPENACC, OPENMP, VENDOR, Line
from fortflow.syntax import directive_table as table
from fortflow.syntax.parse_directives import directive, only_declares
from fortflow.syntax.walk import expressions, names_in


def parsed(text):
    family = {"omp": OPENMP, "acc": OPENACC}.get(text[:3], VENDOR)
    return directive(Line(text if family == VENDOR else text[4:], 0, family))


def shown(stmt):
    def texts(mark, parts):
        return [mark + stmt.line.text[each.start : each.end] for each in parts]

    found = ["end " * stmt.is_end + stmt.name]
    for clause in stmt.clauses:
        parts = [f"<{word}>" for word in clause.modifiers] + texts("", clause.items)
        parts += texts("/", clause.blocks) + texts("=", clause.values) + texts("?", clause.mentions)
        parts += [f"{{{shown(variant)}}}" for variant in clause.variants]
        found.append(f"{clause.name}[{' '.join(parts)}]")
    return "; ".join(found)


CASES = {
    "omp TARGET TEAMS distribute  parallel do simd simdlen(4)": (
        "target teams distribute parallel do simd; simdlen[=4]"
    ),
    "omp PARALLELDOORDEREDPRIVATE(I,/C/)": "parallel do; ordered[]; private[I /C]",
    "omp par allel private(lo ng, b)": "parallel; private[lo ng b]",
    "omp enddonowait": "end do; nowait[]",
    "omp end critical (lock)": "end critical; [<lock>]",
    "omp target_enter_data map(always, to: a(1:n), x%y(:))": (
        "target enter data; map[<always> <to> a(1:n) x%y(:)]"
    ),
    "omp target map(mapper(m), from: a) if(target: n > 1)": (
        "target; map[<mapper> <from> a ?m]; if[<target> =n > 1]"
    ),
    "omp do reduction(max: a), reduction(.and.: b) reduction(inscan, mine: c)": (
        "do; reduction[<max> a]; reduction[<.and.> b]; reduction[<inscan> <mine> c ?mine]"
    ),
    "omp do schedule(monotonic: dynamic, n/2) linear(j: step) lastprivate(conditional: x)": (
        "do; schedule[<monotonic> <dynamic> =n/2]; linear[j =step]; lastprivate[<conditional> x]"
    ),
    "omp declare simd(f) linear(val(i, j): 2) linear(k: step(n))": (
        "declare simd; [?f]; linear[<val> i j =2]; linear[k =n]"
    ),
    "omp teams num_teams(lo:hi) default(none)": "teams; num_teams[=lo =hi]; default[<none>]",
    "omp task depend(iterator(i = 1:n), in: a(i))": "task; depend[<in> a(i) =1 =n]",
    "omp ordered depend(sink: i - 1, j)": "ordered; depend[<sink> =i - 1 =j]",
    "omp metadirective when(user={condition(n>9)}: parallel do private(t)) default(simd)": (
        "metadirective; when[=n>9 {parallel do; private[t]}]; otherwise[{simd}]"
    ),
    "omp declare variant(base:fast) match(construct={parallel})": (
        "declare variant; [?base ?fast]; match[]"
    ),
    "omp parallel ompx_odd(a + b%c) private(x y +)": "parallel; ompx_odd[?a ?b]; private[?x ?y]",
    "omp parallel private(a, b": "parallel; private[?a ?b]",
    "omp taskish(a) shared(b)": "taskish; [?a]; shared[b]",
    "acc parallel loop gang(static: *) vector tile(*, 4) pcopyin(readonly: a(:, k)) async": (
        "parallel loop; gang[<static> <*>]; vector[]; tile[<*> =4]; copyin[<readonly> a(:, k)]; "
        "async[]"
    ),
    "acc update self(a(lo:hi)) device(b) if_present": (
        "update; self[a(lo:hi)]; device[b]; if_present[]"
    ),
    "acc serial self(small)": "serial; self[=small]",
    "acc wait(devnum: d: queues: 1, q)": "wait; [<devnum> <queues> =d =1 =q]",
    "DIR$ ASSUME (mod(n,8) == 0)": "assume; [=mod(n,8) == 0]",
    "DIR$ ASSUME_ALIGNED x:64, y(1):32": "assume_aligned; [x y(1)]",
    "DEC$ ATTRIBUTES ALIGN:64, DLLEXPORT :: a, /c/": "attributes; [<align> <dllexport> a /c]",
    "DIR$ IGNORE_TKR (tk) a, b": "ignore_tkr; [a b]",
    "DIR$ VECTOR ALWAYS": "vector; always[]",
    "GCC$ unroll n": "unroll; ?[?n]",
    "OCL FISSION_POINT a(i)": "fission_point; [?a ?i]",
    "$cuf kernel do(2) <<<*, b, stream=q>>> reduce(+:t)": (
        "kernel do; collapse[=2]; [?b ?q]; reduction[<+> t]"
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_parts(text):
    assert shown(parsed(text)) == CASES[text]


@pytest.mark.parametrize(
    ("association", "texts"),
    [
        (table.NOTHING, "omp barrier; omp ordered doacross(source:); acc wait; DIR$ ASSUME (a)"),
        (table.STATEMENT, "omp atomic update; omp dispatch; omp new; DIR$ INLINE; DIR$ NEW"),
        (table.LOOP, "omp tile sizes(2); acc kernels loop; omp metadirective otherwise(simd)"),
        (table.BLOCK, "omp atomic capture; omp ordered; acc data; omp begin metadirective"),
        (table.SEPARATOR, "omp section; omp scan inclusive(x)"),
    ],
)
def test_associations(association, texts):
    for stmt in map(parsed, texts.split("; ")):
        assert (stmt.association, only_declares(stmt)) == (association, False), stmt.name


@pytest.mark.parametrize(
    "text",
    ["omp end declare target", "acc routine", "DIR$ INLINEALWAYS f", "DIR$ NOINLINE f, g"],
)
def test_only_declares(text):
    assert only_declares(parsed(text))


def test_a_name_with_blanks_is_one_name():
    assert [each.name for each in names_in(expressions(parsed("omp do private(A B)")))] == ["ab"]


PIECES = sorted({piece for text in CASES for piece in text.replace("(", " ( ").split()})


@given(st.sampled_from(["omp ", "acc ", "DIR$ "]), st.lists(st.sampled_from([*PIECES, "'", " "])))
def test_any_text_gives_names_at_their_offsets(start, pieces):
    stmt = parsed(start + "".join(pieces))
    for name in names_in(expressions(stmt)):
        assert stmt.line.text[name.start : name.end].lower().replace(" ", "") == name.name
