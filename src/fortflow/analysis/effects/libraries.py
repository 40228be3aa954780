"""What the routines of MPI and netCDF-Fortran do, for a program that lacks their bodies.

Invariant: a routine is known by its exact name, and does no more than its documented interface
allows. One that is not listed stays unknown.
"""

from typing import Final, final

from fortflow.analysis.accesses import modes

# A letter for each argument: read, write, update, or set (a scalar that is always given a value).
# The last letter also stands for all further arguments.
ROLES: Final = {"r": modes.READ, "w": modes.WRITE, "u": modes.UPDATE, "s": modes.SET}

# The error code follows the listed arguments. MPI_IN_PLACE makes a receive buffer an input too.
MPI: Final = """
init finalize:
init_thread:rs
initialized finalized query_thread is_thread_main:s
get_version:ss
get_processor_name get_library_version:ws
error_string:rws
error_class:rs
comm_rank comm_size comm_remote_size comm_test_inter group_rank group_size type_size:rs
comm_dup comm_group cartdim_get topo_test:rs
comm_split:rrrs
comm_split_type:rrrrs
comm_create comm_compare:rrs
comm_create_group:rrrs
comm_free group_free type_free type_commit op_free info_free request_free:u
comm_set_errhandler errhandler_set:rr
comm_get_attr attr_get:rrws
group_incl group_excl group_range_incl group_range_excl:rrrs
group_union group_intersection group_difference:rrs
group_translate_ranks:rrrrw
intercomm_create:rrrrrs
intercomm_merge:rrs
dims_create:rru
cart_create:rrrrrs
cart_coords:rrrw
cart_rank cart_sub:rrs
cart_get:rrwww
cart_shift:rrrss
info_create:s
info_set:rrr
type_contiguous:rrs
type_vector type_hvector type_create_hvector type_indexed type_create_hindexed:rrrrs
type_create_indexed_block type_create_struct type_struct:rrrrs
type_create_subarray:rrrrrrs
type_create_resized:rrrs
type_get_extent:rss
type_extent:rs
get_count get_elements:rrs
pack_size:rrrs
pack:rrrurur
unpack:rruwrrr
send bsend ssend rsend:rrrrrr
isend ibsend issend irsend send_init bsend_init ssend_init rsend_init:rrrrrrs
recv:wrrrrrw
irecv recv_init:wrrrrrs
sendrecv:rrrrrwrrrrrw
sendrecv_replace:urrrrrrrw
probe:rrrw
iprobe:rrrsw
barrier:r
ibarrier:rs
bcast:urrrr
ibcast:urrrrs
allreduce scan exscan reduce_scatter reduce_scatter_block:rurrrr
iallreduce iscan iexscan:rurrrrs
reduce:rurrrrr
ireduce:rurrrrrs
allgather alltoall:rrrurrr
iallgather ialltoall:rrrurrrs
gather scatter allgatherv:rrrurrrr
igather iscatter iallgatherv:rrrurrrrs
gatherv:rrrurrrrr
scatterv alltoallv alltoallw:rrrrurrrr
abort:rr
"""
# These start or finish transfers that another routine may have set up, into any buffer.
MPI_COMPLETIONS: Final = """
wait:uw
waitall:ruw
waitany:rusw
waitsome testsome:rusww
test:usw
testall:rusw
testany:russw
start:u
startall:ru
"""
MPI_FILES: Final = """
file_open:rrrrs
file_close:u
file_delete file_set_size:rr
file_sync:r
file_get_size file_get_position:rs
file_seek:rrr
file_set_view:rrrrrr
file_read file_read_all file_read_ordered file_read_shared:rwrrw
file_write file_write_all file_write_ordered file_write_shared:rrrrw
file_read_at file_read_at_all:rrwrrw
file_write_at file_write_at_all:rrrrrw
"""
# An output has no value if the function fails, so none is certain.
NETCDF_90: Final = """
close abort sync redef enddef delete put_var put_att del_att copy_att:r
rename_dim rename_var rename_att rename_grp var_par_access set_log_level:r
def_var_deflate def_var_chunking def_var_fill def_var_fletcher32 def_var_endian def_var_szip:r
open create:rrwu
open_par create_par:rrrrwr
set_fill inq_varid inq_dimid inq_ncid inq_grp_ncid inq_grp_full_ncid def_grp get_var:rrwr
def_dim get_att inq_attname:rrrw
def_var:rrruu
inquire inq_grps inq_varids inq_grpname inq_grp_parent inq_format inq_path:rw
inq_dimids:rwwu
inquire_dimension inquire_variable inq_var_fill inq_var_chunking inq_var_deflate:rrw
inquire_attribute:rrrw
"""
NETCDF_77: Final = """
close abort sync redef enddef del_att copy_att rename_dim rename_var rename_att:r
put_var* put_var1* put_vara* put_vars* put_varm* put_att* def_var_deflate def_var_chunking:r
open create set_fill inq_varid inq_dimid inq_dim inq_dimlen inq_dimname get_var*:rrw
inq_var inq_varname inq_vartype inq_varndims inq_vardimid inq_varnatts:rrw
inq inq_ndims inq_nvars inq_natts inq_unlimdim inq_format:rw
def_dim get_var1* get_att* inq_att inq_attlen inq_atttype inq_attid inq_attname:rrrw
get_vara*:rrrrw
get_vars* def_var:rrrrrw
get_varm*:rrrrrrw
"""
# Old code declares these EXTERNAL, in the place of a USE.
OPENMP: Final = "get_thread_num get_num_threads get_max_threads get_wtime in_parallel:r"
NETCDF_TYPES: Final = ["", "_text", "_int1", "_int2", "_int", "_int64", "_real", "_double"]


@final
class Known:
    def __init__(self, roles: str, traits: int) -> None:
        self.roles = roles
        self.traits = traits

    def mode(self, position: int) -> int:
        """Without an interface a keyword has no position, so it may be any argument."""
        if position >= 0:
            return ROLES[self.roles[min(position, len(self.roles) - 1)]]
        return modes.READ if self.roles == "r" else modes.UPDATE


KNOWN: Final[dict[str, Known]] = {}


def library_routine(name: str) -> Known | None:
    if not name.startswith(("mpi_", "nf90_", "nf_", "omp_")):
        return None
    if not KNOWN:
        anything = modes.READS_ANYTHING | modes.WRITES_ANYTHING
        _add("mpi_", MPI, "s", modes.STATE)
        _add("mpi_", MPI_COMPLETIONS, "s", modes.STATE | anything)
        _add("mpi_", MPI_FILES, "s", modes.STATE | modes.IO)
        _add("mpi_", "wtime wtick:r", "", modes.STATE)
        _add("omp_", OPENMP, "", modes.STATE)
        _add("nf90_", NETCDF_90, "", modes.IO)
        _add("nf_", NETCDF_77, "", modes.IO)
        for prefix in ("nf90_", "nf_"):
            _add(prefix, "strerror inq_libvers:r", "", 0)
        KNOWN["mpi_abort"] = Known("rrs", modes.STOPS)
    return KNOWN.get(name)


def _add(prefix: str, table: str, last: str, traits: int) -> None:
    for line in table.strip().split("\n"):
        names, _, roles = line.partition(":")
        known = Known(roles + last, traits)
        for name in names.split():
            for suffix in NETCDF_TYPES if name.endswith("*") else [""]:
                KNOWN[prefix + name.rstrip("*") + suffix] = known
