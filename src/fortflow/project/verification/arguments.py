"""Chooses which of a build's options are passed to the compiler.

Invariant: none that is passed names another program, a step other than compiling, or a place to
write. Besides the options that are known for that, any that holds a path is left out, so what an
unknown one writes can only land in the folder in which the compiler runs.
"""

import os.path
import re

_PLAIN = re.compile(r"(?!.*(\.\.|[=,]-\D))-[\w+=,:.-]+")  # no path, and no option inside it
_VALUE = re.compile(r"[\w+=,:][\w+=,:-]*|[0-9.]+")  # of the option before it, and no file's name
_LEFT_OUT = re.compile(
    r"""-(?:
        # Macros and folders, which come from the `Build`.
        [DUIJ] | iquote | isystem | idirafter | module | mdir | qmoddir | fpreprocessed$
        # Other steps, and what they write.
        | [cSEPvV]$ | o(?!penmp|netrip) | MM?D?$ | M[FGJPQT] | [Ll] | f?syntax-only | emit-
        | save-temps | f?dump | fopt-info | gen-?dep | aux-info | isysroot | fdiagnostics-
        | fcolor- | print | help | version | dryrun | show | (compile|link)[-_]info
        # Other programs, and options for them.
        | wrapper | [BQXY] | F(?![IR]$) | W\w\w?, | specs | load | (f|fpass-|i)?plugin | fuse-l
        | (fc|f77|f90|cc)= | [fc]c1 | ccc- | config | profile | rc | qpath | \w+-name\b
        | gcc-toolchain | fcompare-debug | fmodule-mapper | mllvm | mmlir
        # GCC takes `--x` for `-fx` and for abbreviations, so few long options are safe.
        | -(?!(std|param|target)(=|$)|pedantic)
    )""",
    re.VERBOSE,
)
_HANDED_ON = re.compile(r"-X(?!preprocessor)\w+|-mllvm|-mmlir")  # the next word is not for us
_INTRINSIC_MODULES = "-fintrinsic-modules-path"


def passed(words: list[str], directory: str) -> list[str]:
    """`words` are the arguments of a command that runs in `directory`, with response files read."""
    kept: list[str] = []
    may_take_value = False
    rest = iter(words)
    for word in rest:
        keeps = False
        if _HANDED_ON.fullmatch(word):
            next(rest, "")
        elif word.partition("=")[0] == _INTRINSIC_MODULES:
            folder = word.partition("=")[2] or next(rest, "")
            kept += [_INTRINSIC_MODULES, os.path.abspath(os.path.join(directory, folder))]
        elif word.startswith("-"):
            keeps = bool(_PLAIN.fullmatch(word)) and not _LEFT_OUT.match(word)
        else:
            keeps = may_take_value and bool(_VALUE.fullmatch(word))
        kept += [word] * keeps
        may_take_value = keeps and word.startswith("-")
    return kept
