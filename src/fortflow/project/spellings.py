"""How each compiler spells the options that change what a file means.

Invariant: this is only a table. An option that has a value is written `-name=value` here, even
if the compiler takes two words. `#` stands for a number, and `*` for any other value.
"""

from typing import Any

NUMBER = object()  # as a setting's value: the number in the option
BITS = object()  # that number in bytes

ANY = "gnu flang intel nvidia cray ibm nag"

# The families, the spellings, and the settings. None says "not known".
_ROWS: list[tuple[str, str, dict[str, Any]]] = [
    # Form and length
    (ANY, "-ffixed-form -fixed -nofree -FI -Mfixed -Mnofree -Mnofreeform", {"form": "fixed"}),
    (ANY, "-ffixed -f=fixed -qfixed -x=f77", {"form": "fixed"}),
    (ANY, "-qfixed#", {"form": "fixed", "fixed_length": NUMBER}),
    (ANY, "-ffree-form -free -nofixed -FR -Mfree -Mfreeform", {"form": "free"}),
    (ANY, "-ffree -f=free -qfree -qfree=*", {"form": "free"}),
    (ANY, "-ffixed-line-length# -extend-source# -extend_source# -N#", {"fixed_length": NUMBER}),
    (ANY, "-extend-source -extend_source -Mextend -132", {"fixed_length": 132}),
    (ANY, "-80", {"fixed_length": 80}),
    (ANY, "-72 -noextend-source", {"fixed_length": 72}),
    ("gnu", "-ffree-line-length#", {"free_length": NUMBER}),
    # The preprocessor
    (ANY, "-cpp -fpp -Mpreprocess -qpreprocess -x=f95-cpp-input", {"cpp": True}),
    (ANY, "-x=f77-cpp-input", {"cpp": True, "form": "fixed"}),
    (ANY, "-nocpp -no-cpp -nofpp -qnopreprocess", {"cpp": False}),
    ("cray", "-e=Z -e=T -e=F", {"cpp": True}),
    ("cray", "-d=Z -d=T", {"cpp": False}),
    # D lines
    ("gnu flang", "-fd-lines-as-code", {"debug_lines": True}),
    ("gnu flang", "-fd-lines-as-comments", {"debug_lines": False}),
    ("intel", "-d-lines -d_lines -DD", {"debug_lines": True}),
    ("intel", "-nod-lines", {"debug_lines": False}),
    ("nvidia", "-Mdlines", {"debug_lines": True}),
    ("nvidia", "-Mnodlines", {"debug_lines": False}),
    ("cray", "-e=d", {"debug_lines": True}),
    ("ibm", "-qdlines -D", {"debug_lines": True}),
    ("ibm", "-qnodlines", {"debug_lines": False}),
    # Default kinds. `promoted` says that kinds which are spelled out change too.
    ("gnu flang", "-fdefault-real-8", {"real": 8}),
    ("flang", "-fdefault-real-4", {"real": 4}),
    ("gnu", "-fno-default-real-8", {"real": 4}),
    ("gnu", "-fdefault-real-10", {"wide_real": 10}),
    ("gnu", "-fdefault-real-16", {"wide_real": 16}),
    ("gnu flang", "-fdefault-double-8", {"double": 8}),
    ("gnu flang", "-fdefault-integer#", {"integer": NUMBER}),
    ("gnu", "-fno-default-integer-8", {"integer": 4}),
    ("gnu", "-freal-4-real# -freal-8-real#", {"promoted": True}),
    ("gnu", "-finteger-4-integer-8", {"integer": 0}),
    ("flang", "-r8 -Mr8", {"real": 8, "double": 0}),
    ("flang intel nvidia nag", "-i2 -i4 -i8", {"integer": NUMBER}),
    ("intel nvidia nag", "-r4 -r8 -r16", {"real": NUMBER}),
    ("intel", "-real-size# -real_size#", {"real": BITS}),
    ("intel", "-double-size# -double_size#", {"double": BITS}),
    ("intel", "-integer-size# -integer_size#", {"integer": BITS}),
    ("intel", "-autodouble -Qautodouble -4R8", {"real": 8}),
    ("intel", "-4I8", {"integer": 8}),
    ("nvidia", "-Mr8", {"real": 8}),
    ("nvidia", "-Mnor8", {"real": 4}),
    ("nvidia", "-Mi4", {"integer": 4}),
    ("cray", "-s=real32", {"real": 4}),
    ("cray", "-s=real64", {"real": 8}),
    ("cray", "-s=integer32", {"integer": 4}),
    ("cray", "-s=integer64", {"integer": 8}),
    ("cray", "-s=default32", {"real": 4, "integer": 4}),
    ("cray", "-s=default64", {"real": 8, "integer": 8}),
    ("cray", "-d=p", {"double": 0}),
    ("ibm", "-qrealsize#", {"real": NUMBER}),
    ("ibm", "-qintsize#", {"integer": NUMBER}),
    ("ibm", "-qautodbl=*", {"promoted": True}),
    ("ibm", "-qautodbl=none", {"promoted": False}),
    ("nag", "-double", {"real": 8, "integer": 8}),
    ("nag", "-default_kinds=*", {"promoted": True, "integer": 0}),
    ("nag", "-kind=byte", {"byte_kinds": True}),
    ("nag", "-kind=*", {"byte_kinds": False}),
    # Static locals
    ("gnu flang", "-fno-automatic", {"static": True}),
    ("gnu", "-fautomatic", {"static": False}),
    ("gnu", "-fmax-stack-var-size#", {"stack_limit": NUMBER}),
    ("intel nag", "-save", {"static": True}),
    ("intel", "-noauto -noautomatic -Qsave", {"static": True}),
    ("intel", "-auto -automatic -Qauto", {"static": False}),
    ("intel nag", "-recursive", {"recursive": True}),
    ("nvidia flang", "-Msave", {"static": True}),
    ("nvidia", "-Mrecursive", {"recursive": True}),
    ("cray", "-e=v", {"static": True}),
    ("cray", "-d=v", {"static": False}),
    ("ibm", "-qsave -qsave=all", {"static": True}),
    ("ibm", "-qsave=*", {"static": None}),
    ("ibm", "-qnosave", {"static": False}),
    # Zeroed locals. `filled` says that some locals get a value, or that all get another.
    ("gnu", "-finit-local-zero", {"zeroed": True}),
    ("gnu", "-fno-init-local-zero", {"zeroed": False}),
    ("gnu", "-finit-real=* -finit-integer=* -finit-logical=* -finit-character=*", {"filled": True}),
    ("gnu", "-finit-real=zero -finit-integer=0 -finit-logical=false", {"partly_zeroed": True}),
    ("intel", "-zero -Qzero -init=* -Qinit=* -ftrapuv", {"filled": True}),
    ("nvidia", "-Minit-real=* -Minit-integer=*", {"filled": True}),
    ("cray", "-e=0 -h=zero", {"zeroed": True}),
    ("cray", "-e=i", {"filled": True}),
    ("ibm", "-qinitauto -qinitauto=0 -qinitauto=00", {"zeroed": True}),
    ("ibm", "-qinitauto=*", {"filled": True}),
    ("nag", "-nan", {"filled": True}),
    # Reallocation
    ("gnu flang", "-frealloc-lhs", {"reallocates": True}),
    ("gnu flang", "-fno-realloc-lhs", {"reallocates": False}),
    ("intel", "-assume=realloc_lhs -standard-realloc-lhs", {"reallocates": True}),
    ("intel", "-assume=norealloc_lhs -nostandard-realloc-lhs", {"reallocates": False}),
    ("nvidia flang", "-Mallocatable=03", {"reallocates": True}),
    ("nvidia flang", "-Mallocatable=95", {"reallocates": False}),
    ("cray", "-e=w", {"reallocates": True}),
    ("cray", "-d=w", {"reallocates": False}),
    ("ibm", "-qxlf2003=autorealloc", {"reallocates": True}),
    ("ibm", "-qxlf2003=noautorealloc", {"reallocates": False}),
    # The standard
    ("gnu", "-std=gnu -std=legacy", {"standard": 0}),
    ("gnu flang", "-std=f# -std=f2008ts", {"standard": NUMBER}),
    ("intel", "-stand=f# -std#", {"standard": NUMBER}),
    ("ibm", "-qlanglvl#std -qlanglvl#pure", {"standard": NUMBER}),
    ("nag", "-f90 -f95 -f2003 -f2008 -f2018 -f2023", {"standard": NUMBER}),
    # OpenMP and OpenACC
    ("gnu flang intel nvidia cray", "-fopenmp -fopenmp=*", {"openmp": True}),
    ("gnu flang intel cray", "-fno-openmp", {"openmp": False}),
    ("flang", "-fopenmp-version#", {"openmp_version": NUMBER}),
    ("intel", "-qopenmp -qopenmp=* -fiopenmp -Qopenmp -Qiopenmp", {"openmp": True}),
    ("intel", "-qno-openmp", {"openmp": False}),
    ("intel nag", "-openmp", {"openmp": True}),
    ("nvidia", "-mp -mp=*", {"openmp": True}),
    ("nvidia", "-nomp", {"openmp": False}),
    ("cray", "-h=omp", {"openmp": True}),
    ("cray", "-h=noomp", {"openmp": False}),
    ("ibm", "-qsmp -qsmp=*", {"openmp": True}),
    ("ibm", "-qnosmp -qsmp=noomp", {"openmp": False}),
    ("gnu flang", "-fopenacc", {"openacc": True}),
    ("gnu", "-fno-openacc", {"openacc": False}),
    ("nvidia", "-acc -acc=* -ta=*", {"openacc": True}),
    ("nvidia", "-noacc", {"openacc": False}),
    ("nvidia", "-stdpar -stdpar=*", {"stdpar": True}),
    ("nvidia", "-cuda -Mcuda -Mcuda=*", {"cuda": True}),
    ("cray", "-h=acc", {"openacc": True}),
    ("cray", "-h=noacc", {"openacc": False}),
]

# For each spelling, what it sets in each family that has it.
MEANINGS: dict[str, dict[str, dict[str, Any]]] = {}
for _families, _spellings, _settings in _ROWS:
    for _spelling in _spellings.split():
        MEANINGS.setdefault(_spelling, {}).update(dict.fromkeys(_families.split(), _settings))

# Options whose value may be the next word.
TAKE_VALUE = {"-f", "-N", "-x", "-s", "-h", "-e", "-d", "-assume", "-stand", "-init"}
TAKE_VALUE |= {f"-{type}{dash}size" for type in ("real", "double", "integer") for dash in "-_"}
TAKE_NUMBER = frozenset(["-extend-source", "-extend_source"])
