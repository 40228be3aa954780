import pytest
from source_reading import read, where

from fortflow.source.lines import Line


def written(source, line, part):
    start = line.text.index(part)
    span = line.exact(start, start + len(part))
    return span and source[span.start : span.end]


def test_free_form():
    source = "10 a = 'é' // b; c = lo&\n  ! comment\n\t&ng +   &\n   d\n"
    first, second = read(source).lines
    assert where(first, "a") == ("a.F90", 1, 4)
    assert where(first, "b") == ("a.F90", 1, 15)
    assert where(second, "c") == ("a.F90", 1, 18)
    assert where(second, "ng") == ("a.F90", 3, 3)
    assert where(second, "d") == ("a.F90", 4, 4)
    assert written(source, first, first.text) == "a = 'é' // b"
    assert written(source, second, "long") == "lo&\n  ! comment\n\t&ng"


def test_end_of_text():
    (line,) = read("  a = &\n bc ! d\n").lines
    end = line.locate(len(line.text))
    assert (end.line, end.column) == (2, 4)
    span = line.exact(len(line.text), len(line.text))
    assert (span.start, span.end) == (11, 11)
    assert line.exact(0, 99) is None


def test_fixed_form():
    source = "   10 CALL F O(' a', 1 1HIT'S A TEST,\n     #  X Y)\n"
    (line,) = read(source, "a.f").lines
    assert line.text == "CALLFO(' a','IT''S A TEST',XY)"
    assert where(line, "O") == ("a.f", 1, 14)
    assert where(line, "Y") == ("a.f", 2, 11)
    assert written(source, line, "FO") == "F O"
    assert written(source, line, "' a'") == "' a'"
    assert written(source, line, "'IT''S A TEST'") == "1 1HIT'S A TEST"
    assert written(source, line, line.text) == source[6:-1]


@pytest.mark.parametrize("path", ["a.F90", "a.F"])
def test_macros(path):
    source = "#define F(x) x+long_name\n      a = F(b) * /* c */ d\n"
    (line,) = read(source, path).lines
    assert where(line, "b") == where(line, "name") == (path, 2, 11)
    assert where(line, "d") == (path, 2, 26)
    assert written(source, line, "b") is None
    assert written(source, line, line.text[:-6]) is None
    assert written(source, line, "d") == "d"
    assert written(source, line, line.text) == "a = F(b) * /* c */ d"


def test_text_after_a_continued_macro_call():
    first, second = read("#define F(x) x\na = F(1 + &\n 2) + b\nc = 1\n").lines
    assert where(first, "b") == ("a.F90", 3, 7)
    assert (first.first, first.last, second.first) == (2, 3, 4)


def test_span_across_a_cpp_line_is_not_exact():
    source = "f(a &\n#if 0\n, b &\n#endif\n)\n"
    (line,) = read(source).lines
    assert written(source, line, "f(a") == "f(a"
    assert written(source, line, line.text) is None


def test_bom_is_in_spans_but_is_no_column():
    source = "\ufeffa = &\r\n b\r\n"
    (line,) = read(source).lines
    assert where(line, "a") == ("a.F90", 1, 1)
    assert written(source, line, "a = b") == "a = &\r\n b"


def test_string_left_open():
    (line,) = read("      S = 'a   \n", "a.f").lines
    assert line.text == "S='a"
    assert where(line, "a") == ("a.f", 1, 12)


def test_line_without_a_file():
    line = Line("a = 1")
    assert line.locate(4).column == 5
    assert line.exact(0, 1) is None


def summary(data, path):
    source = read(data, path)
    lines = [(x.text, x.first, x.last, x.locate(0).column) for x in source.lines]
    return lines, source.line_count, source.physical(path, 1)


@pytest.mark.parametrize(
    ("path", "clean"),
    [
        ("a.F90", b"#define N \\\n 1\n! note\n\na = 'x &\n &y' // &\n N\n"),
        ("a.f", b"      a = 'x\n     &y'\n! note\n\n      end\n"),
    ],
)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"note", b"caf\xe9 \x85 \xe2\x80\xa8 \x0b \x1c b = 1"),
        lambda data: data.replace(b"\n\n", b"\n\f\n"),
        lambda data: data[:-1],
        lambda data: data + b"\x1a",
    ],
)
def test_untidy_files_read_as_clean_ones(path, clean, spoil):
    assert summary(spoil(clean), path) == summary(clean, path)


def test_bytes_in_strings_survive():
    (line,) = read(b"s = '\xe9'\n").lines
    assert line.text.encode("utf-8", "surrogateescape") == b"s = '\xe9'"
