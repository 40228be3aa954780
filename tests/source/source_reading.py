"""Reads files that exist only in memory, for the tests of the source layer."""

import pytest

from fortflow.source.reader import Options, SourceError, read_source


def encoded(text):
    return text if isinstance(text, bytes) else text.encode()


def read(text, path="a.F90", files=None, **options):
    stored = {name: encoded(content) for name, content in (files or {}).items()}
    return read_source(path, encoded(text), Options(**options), stored.get)


def texts(text, path="a.F90", files=None, **options):
    return [line.text for line in read(text, path, files, **options).lines]


def flagged(text, path="a.F90", files=None, **options):
    return [(line.text, line.flags) for line in read(text, path, files, **options).lines]


def failure(text, path="a.F90", files=None, **options):
    with pytest.raises(SourceError) as caught:
        read(text, path, files, **options)
    return caught.value.file, caught.value.line, caught.value.message


def where(line, part):
    position = line.locate(line.text.index(part))
    return position.file, position.line, position.column
