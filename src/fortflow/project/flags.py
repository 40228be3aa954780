"""Works out what a compiler's options mean for a file.

Invariant: a setting that the options do not mention has the compiler's default, but only if all
the options are known. Behind a wrapper such as `mpif90` may be any compiler that understands
them, and only what those agree on is known.
"""

import os.path
import re
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from fortflow.project.build import UNLIMITED, Build, Command, agreed
from fortflow.project.compilers import Compiler, predefined
from fortflow.project.spellings import ANY, BITS, MEANINGS, NUMBER, TAKE_NUMBER, TAKE_VALUE
from fortflow.records import Dialect

Said = dict[str, Any]  # the settings of `spellings`, as the last option for each left them

_FOLDERS = ("-iquote", "-I", "-isystem", "-J", "-module-dir", "-module", "-idirafter")  # in turn
_RARE = ("cray", "ibm", "nag")  # taken to be behind a wrapper only if an option says so
_OPENMP_DATES = {31: 201107, 40: 201307, 45: 201511, 50: 201811, 51: 202011, 52: 202111, 60: 202411}


def interpret(command: Command, words: list[str], compiler: Compiler, complete: bool) -> Build:
    """`words` are the command's arguments with response files read, or all of them that could be.

    Its `fixed_length` is 0 unless an option gives one.
    """
    defines: dict[str, str] = {}
    undefines: dict[str, None] = {}
    folders: dict[str, list[str]] = {prefix: [] for prefix in _FOLDERS}
    others: list[str] = []
    for option in _options(words, compiler.family):
        if option.startswith("-D") and option != "-D":
            name, equals, value = option[2:].partition("=")
            defines[name] = value if equals else "1"
            undefines.pop(name, None)
            if option == "-DD" and compiler.family == "intel":  # there it also means D lines
                others.append(option)
        elif option.startswith("-U") and option != "-U":
            undefines[option[2:]] = None
        elif option.startswith(_FOLDERS):
            prefix, folder = _folder(option, command.directory)
            folders[prefix].append(folder)
        else:
            others.append(option)
    return replace(
        _settings(tuple(others), compiler, complete),
        defines=defines,
        undefines=list(undefines),
        include=[folder for prefix in _FOLDERS for folder in folders[prefix]],
        command=command,
    )


@lru_cache(maxsize=1024)
def _folder(option: str, directory: str) -> tuple[str, str]:
    prefix = next(filter(option.startswith, _FOLDERS))
    return prefix, os.path.normpath(os.path.join(directory, option.removeprefix(prefix)))


def _options(words: list[str], family: str) -> list[str]:
    """Return the options, each joined to its value."""
    options: list[str] = []
    previous = ""
    for word in words:
        if word.startswith(("-Wp,", "-WF,")):
            options += word.split(",")[1:]
        elif word.startswith("-"):
            options.append(word)
        elif previous in ("-D", "-U", *_FOLDERS):
            options[-1] += word
        elif previous in TAKE_VALUE or (previous in TAKE_NUMBER and word.isdecimal()):
            options[-1] += "=" + word
        elif family == "intel" and re.fullmatch(r"/[DU][^/]+|/I\w:.*|/I\..*", word):  # Windows
            options.append("-" + word[1:])
        elif family == "intel" and re.fullmatch(r"/[\w:,-]+", word):
            options.append("-" + word[1:].replace(":", "=", 1))
        previous = word
    return options


@lru_cache(maxsize=256)  # thousands of files share a few sets of options
def _settings(options: tuple[str, ...], compiler: Compiler, complete: bool) -> Build:
    meanings = [meaning for option in options for meaning in _meanings(option)]
    if compiler.family:
        return _of_compiler(meanings, compiler, complete)
    understood = {family: sum(family in each for each in meanings) for family in ANY.split()}
    families = [family for family, count in understood.items() if count == max(understood.values())]
    families = [family for family in families if family not in _RARE] or families
    builds = [_of_compiler(meanings, Compiler(family), complete) for family in families]
    shared = {
        name: value
        for name, value in builds[0].predefined.items()
        if all(name in build.predefined for build in builds)
    }
    return replace(agreed(builds), predefined=shared)


def _meanings(option: str) -> list[dict[str, Said]]:
    """Return what each part of an option sets, by family."""
    if option not in MEANINGS:
        if letters := re.fullmatch(r"(-[ed])=?([A-Za-z0-9]{1,6})", option):  # Cray's switches
            parts = [f"{letters[1]}={letter}" for letter in letters[2]]
            return [MEANINGS[part] for part in parts if part in MEANINGS and option != "-debug"]
        option = re.sub(r"^(-[hsx])(?=omp|acc|no|zero|real|integer|default|f\d)", r"\1=", option)
    name, equals, values = option.partition("=")
    parts = [f"{name}={value}" for value in re.split("[,:]", values)] if equals else [option]
    return [meaning for part in parts if (meaning := _meaning(part))]


def _meaning(option: str) -> dict[str, Said] | None:
    found = re.search(r"[-=]?([0-9]{1,9}|none)(?=[a-z]*$)", option)
    numbered = f"{option[: found.start()]}#{option[found.end() :]}" if found else ""
    by_family = (
        MEANINGS.get(option)
        or MEANINGS.get(numbered)
        or MEANINGS.get(option.partition("=")[0] + "=*" if "=" in option else "")
    )
    if by_family is None or found is None:
        return by_family
    number = 0 if found[1] == "none" else int(found[1])
    values = {id(NUMBER): number, id(BITS): number // 8}
    return {
        family: {setting: values.get(id(value), value) for setting, value in said.items()}
        for family, said in by_family.items()
    }


def _of_compiler(meanings: list[dict[str, Said]], compiler: Compiler, complete: bool) -> Build:
    said: Said = {}
    for meaning in meanings:
        said |= meaning.get(compiler.family, {})
    if "standard" in said and 0 < said["standard"] < 100:
        said["standard"] += 1900 if said["standard"] > 60 else 2000
    if complete:
        said = _defaults(said, compiler) | said
    dialect = _dialect(said, compiler.family)
    macros = predefined(compiler, bool(dialect.openmp), bool(dialect.openacc))
    if dialect.openmp and said.get("openmp_version") in _OPENMP_DATES:
        macros["_OPENMP"] = str(_OPENMP_DATES[said["openmp_version"]])
    if said.get("cuda"):
        macros["_CUDA"] = "1"
    return Build(
        predefined=macros,
        form=said.get("form", ""),
        fixed_length=_length(said.get("fixed_length")),
        free_length=_length(said.get("free_length")),
        cpp=said.get("cpp", False),
        debug_lines=said.get("debug_lines"),
        dialect=dialect,
    )


def _length(columns: int | None) -> int:
    return 0 if columns is None else min(columns or UNLIMITED, UNLIMITED)


def _defaults(said: Said, compiler: Compiler) -> Said:
    """Return what holds where no option says otherwise. Some of that depends on other options."""
    family = compiler.family
    real = said.get("wide_real", 4)
    defaults: Said = {"real": real, "double": 8, "integer": 4, "debug_lines": False}
    defaults |= {"static": False, "zeroed": False, "reallocates": True}
    defaults |= {"openmp": False, "openacc": False}
    if family not in ("intel", "nvidia") and (said.get("real", 4) != 4 or real != 4):
        defaults["double"] = 0 if family == "cray" else 16
    if family == "gnu":
        defaults["reallocates"] = not 0 < said.get("standard", 0) < 2003
    elif family in ("intel", "nvidia"):  # their local arrays are static, and their scalars are not
        threaded = said.get("recursive") or said.get("openmp")
        defaults["static"] = False if threaded else None
        if compiler.version and compiler.version[0] < (17 if family == "intel" else 18):
            defaults["reallocates"] = None
        if said.get("stdpar"):
            defaults["openacc"] = None
    elif family == "cray":  # these have changed between releases
        defaults |= {"openmp": None, "openacc": None}
    elif family == "ibm":  # the name by which it is called chooses them
        modern = compiler.name.endswith(("2003", "2008", "cuf"))
        defaults["reallocates"] = True if modern else None
        if modern or compiler.name.endswith(("90", "95")):
            defaults["form"] = "free"
        else:
            defaults["static"] = None
    return defaults


def _dialect(said: Said, family: str) -> Dialect:
    real = said.get("wide_real", 0) if said.get("real", 4) == 4 else 0
    real = real or said.get("real", 0)
    double, integer = said.get("double", 0), said.get("integer", 0)
    if said.get("promoted"):  # REAL may then be one type with REAL(4) and with REAL(8)
        real = double = 0
    if family == "nag" and not said.get("byte_kinds"):  # it numbers its kinds otherwise
        real = double = integer = 0
    static = said.get("static")
    if not static and said.get("stack_limit", 65_536) < 65_536:
        static = True if said["stack_limit"] == 0 else None
    zeroed = said.get("zeroed")
    if said.get("filled") or (said.get("partly_zeroed") and not zeroed):
        zeroed = None
    return Dialect(
        compiler=family,
        real_kind=real,
        double_kind=double,
        integer_kind=integer,
        static_locals=static,
        zeroed_locals=zeroed,
        reallocates=said.get("reallocates"),
        standard=said.get("standard", 0),
        openmp=said.get("openmp"),
        openacc=said.get("openacc"),
    )
