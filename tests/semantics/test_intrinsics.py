"""The intrinsics table, against the standard's list of names and against gfortran."""

import re
import subprocess
from pathlib import Path

import pytest

from fortflow.semantics.intrinsics import Intrinsic, intrinsic, intrinsic_module, intrinsic_names

# The generic names, by the edition that introduced them, and the specific names.
FORTRAN_77 = """
    abs acos aimag aint anint asin atan atan2 char cmplx conjg cos cosh dble dim dprod exp ichar
    index int len lge lgt lle llt log log10 max min mod nint real sign sin sinh sqrt tan tanh
    alog alog10 amax0 amax1 amin0 amin1 amod cabs ccos cexp clog csin csqrt dabs dacos dasin datan
    datan2 dcos dcosh ddim dexp dint dlog dlog10 dmax1 dmin1 dmod dnint dsign dsin dsinh dsqrt dtan
    dtanh float iabs idim idint idnint ifix isign max0 max1 min0 min1 sngl
"""
FORTRAN_95 = """
    achar adjustl adjustr all allocated any associated bit_size btest ceiling count cpu_time cshift
    date_and_time digits dot_product eoshift epsilon exponent floor fraction huge iachar iand ibclr
    ibits ibset ieor ior ishft ishftc kind lbound len_trim logical matmul maxexponent maxloc maxval
    merge minexponent minloc minval modulo mvbits nearest not null pack precision present product
    radix random_number random_seed range repeat reshape rrspacing scale scan selected_int_kind
    selected_real_kind set_exponent shape size spacing spread sum system_clock tiny transfer
    transpose trim ubound unpack verify
"""
FORTRAN_2003 = """
    command_argument_count extends_type_of get_command get_command_argument
    get_environment_variable is_iostat_end is_iostat_eor move_alloc new_line same_type_as
    selected_char_kind
"""
FORTRAN_2008 = """
    acosh asinh atanh atomic_define atomic_ref bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1
    bessel_yn bge bgt ble blt dshiftl dshiftr erf erfc erfc_scaled execute_command_line findloc
    gamma hypot iall iany image_index iparity is_contiguous lcobound leadz log_gamma maskl maskr
    merge_bits norm2 num_images parity popcnt poppar shifta shiftl shiftr storage_size this_image
    trailz ucobound
"""
FORTRAN_2018 = """
    atomic_add atomic_and atomic_cas atomic_fetch_add atomic_fetch_and atomic_fetch_or
    atomic_fetch_xor atomic_or atomic_xor co_broadcast co_max co_min co_reduce co_sum coshape
    event_query failed_images get_team image_status out_of_range random_init rank reduce
    stopped_images team_number
"""
FORTRAN_2023 = """
    acosd acospi asind asinpi atan2d atan2pi atand atanpi cosd cospi selected_logical_kind sind
    sinpi split tand tanpi tokenize
"""
UP_TO_2008 = (FORTRAN_77 + FORTRAN_95 + FORTRAN_2003 + FORTRAN_2008).split()

MODULES = """
    iso_fortran_env iso_c_binding ieee_arithmetic ieee_exceptions ieee_features
    omp_lib omp_lib_kinds openacc openacc_kinds
"""
ROLES = "read inquire type kind set write update address point move_from move_to procedure"
RESULTS = """
    same second integer real complex logical character double double_complex integer8 real_part
    integer4 logical4 real8 real_conversion same_kind_argument promote
"""
TRAITS = "reads_modes sets_modes reads_flags sets_flags maps unmaps copies"
RANKS = "elemental scalar vector matrix same reduce locate bound spread"


def known(name: str) -> Intrinsic:
    """Look up `name` or `module::name`."""
    module, _, name = name.rpartition("::")
    found = intrinsic_module(module).procedure(name) if module else intrinsic(name)
    assert found is not None
    return found


def test_the_standard_names_are_exactly_those_marked_standard():
    expected = UP_TO_2008 + (FORTRAN_2018 + FORTRAN_2023).split()
    assert sorted(name for name in intrinsic_names() if known(name).standard) == sorted(expected)


@pytest.mark.parametrize("name", ["dfloat", "dimag", "dcmplx", "isnan", "loc", "getarg", "flush"])
def test_extensions_are_marked(name):
    assert not known(name).standard


def test_other_names_are_unknown():
    assert intrinsic("step") is None
    assert intrinsic("c_loc") is None
    assert intrinsic_module("mpi") is None
    assert intrinsic_module("ieee_exceptions").procedure("ieee_is_nan") is None


def test_lookups_are_remembered():
    assert intrinsic("abs") is intrinsic("abs")
    assert intrinsic_module("omp_lib") is intrinsic_module("omp_lib")


def test_every_row_is_well_formed():
    names = intrinsic_names()
    for module in MODULES.split():
        names += [f"{module}::{name}" for name in intrinsic_module(module).procedure_names()]
    assert len(names) == len(set(names))
    for name in names:
        row = known(name)
        assert row.function or row.subroutine, name
        assert not (row.standard and row.function and row.subroutine), name
        assert len(set(row.keywords)) == len(row.roles), name
        assert all(keyword.isidentifier() for keyword in row.keywords), name
        assert {*row.roles, *(row.role(0, k) for k in row.keywords)} <= set(ROLES.split()), name
        assert row.result in ["", *RESULTS.split()] or row.result.startswith("type:"), name
        assert row.rank in ["", *RANKS.split()], name
        assert row.effect in ["", "state", "io", "stop", "sync"], name
        assert set(row.traits) <= set(TRAITS.split()), name


@pytest.mark.parametrize(
    ("name", "position", "keyword", "role"),
    [
        ("size", 0, "", "inquire"),
        ("size", 1, "", "read"),
        ("size", 2, "", "kind"),
        ("size", 0, "dim", "read"),
        ("size", 1, "array", "inquire"),
        ("size", 3, "", "update"),
        ("size", 0, "nonsense", "update"),
        ("len_trim", 0, "", "read"),
        ("huge", 0, "", "type"),
        ("transfer", 1, "", "inquire"),
        ("max", 9, "", "read"),
        ("max", 2, "a7", "read"),
        ("maxloc", 3, "", "read"),  # BACK, in maxloc(array, mask, kind, back)
        ("maxloc", 1, "kind", "kind"),
        ("findloc", 4, "", "read"),
        ("this_image", 0, "", "read"),  # TEAM, in this_image(team)
        ("this_image", 0, "coarray", "inquire"),
        ("random_number", 0, "", "set"),
        ("random_seed", 0, "get", "write"),
        ("mvbits", 3, "", "update"),
        ("move_alloc", 0, "", "move_from"),
        ("move_alloc", 0, "to", "move_to"),
        ("move_alloc", 3, "", "write"),
        ("co_reduce", 1, "", "procedure"),
        ("iso_c_binding::c_loc", 0, "", "address"),
        ("iso_c_binding::c_f_pointer", 1, "", "point"),
        ("omp_lib::omp_set_schedule", 0, "kind", "read"),
        ("ieee_arithmetic::ieee_get_flag", 1, "", "set"),
    ],
)
def test_roles(name, position, keyword, role):
    assert known(name).role(position, keyword) == role


@pytest.mark.parametrize(
    ("name", "function", "subroutine", "elemental", "result", "rank", "effect"),
    [
        ("abs", True, False, True, "real_part", "elemental", ""),
        ("sum", True, False, False, "same", "reduce", ""),
        ("matmul", True, False, False, "promote", "", ""),
        ("mvbits", False, True, True, "", "", ""),
        ("exit", False, True, False, "", "", "stop"),
        ("system", True, True, False, "integer", "scalar", "io"),
        ("iso_c_binding::c_loc", True, False, False, "type:c_ptr", "scalar", ""),
    ],
)
def test_forms(name, function, subroutine, elemental, result, rank, effect):
    row = known(name)
    assert (row.function, row.subroutine, row.elemental) == (function, subroutine, elemental)
    assert (row.result, row.rank, row.effect) == (result, rank, effect)


def test_module_constants():
    environment = intrinsic_module("iso_fortran_env").constants
    assert environment["real64"] == ("integer", 8)
    assert environment["atomic_int_kind"] == ("integer", None)
    assert environment["real_kinds"] == ("integer[]", None)
    assert intrinsic_module("iso_c_binding").constants["c_null_ptr"] == ("type:c_ptr", None)
    assert "ieee_overflow" in intrinsic_module("ieee_arithmetic").constants
    assert "ieee_flag_type" in intrinsic_module("ieee_arithmetic").types


def test_gfortran_knows_the_keywords(gfortran: str, tmp_path: Path):
    # The calls lack arguments, but gfortran complains of an unknown keyword before that.
    lines = ["subroutine control; print *, sin(nonsense=q); end"]
    chosen_by_argument_count = {"atan", "bessel_jn", "bessel_yn"}
    for name in sorted(set(UP_TO_2008) - chosen_by_argument_count):
        verb = "call" if known(name).subroutine else "print *,"
        for keyword in known(name).keywords:
            lines.append(f"subroutine s{len(lines)}; {verb} {name}({keyword}=q); end")
    (tmp_path / "calls.f90").write_text("\n".join(lines) + "\n")
    command = [gfortran, "-fsyntax-only", "-fcoarray=single", "-fmax-errors=0", "calls.f90"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    rejected = set(re.findall(r"keyword named \W(\w+)", errors))
    assert rejected - {"stat", "errmsg", "team", "team_number"} == {"nonsense"}  # new in 2018


@pytest.mark.parametrize("module", ["iso_fortran_env", "iso_c_binding", "omp_lib"])
def test_gfortran_agrees_on_the_values(gfortran: str, tmp_path: Path, module: str):
    constants = intrinsic_module(module).constants
    values = {name: value for name, (_, value) in constants.items() if value is not None}
    for name in ["c_long_double", "c_long_double_complex", "c_float128", "c_float128_complex"]:
        values.pop(name, None)  # these depend on the processor
    prints = "".join(f"print *, {name}\n" for name in values)
    (tmp_path / "values.f90").write_text(f"use {module}\nimplicit none\n{prints}end\n")
    subprocess.run([gfortran, "values.f90", "-o", "values"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "values"], text=True).split()
    assert dict(zip(values, map(int, printed), strict=True)) == values


@pytest.mark.parametrize(
    ("name", "traits"),
    [
        ("ieee_arithmetic::ieee_set_rounding_mode", ["sets_modes"]),
        ("ieee_exceptions::ieee_get_status", ["reads_modes", "reads_flags"]),
        ("ieee_arithmetic::ieee_is_nan", []),
        ("openacc::acc_copyin", ["maps"]),
        ("openacc::acc_copyout", ["unmaps"]),
        ("omp_lib::omp_target_memcpy_rect", ["copies"]),
    ],
)
def test_traits(name, traits):
    assert known(name).traits == traits


def test_a_row_may_be_continued():
    assert known("omp_lib::omp_target_memcpy").keywords[5:7] == ["dst_device_num", "src_device_num"]
