"""The contents of the modules that come with a compiler. `intrinsics` decodes them.

Among constants, a word that ends in a colon is the type of those after it. `name=value` stands
only where gfortran and flang agree for x86-64 Linux, whatever their flags. A module holds the
names of the newest standard, and those that either compiler adds.
"""

from typing import Final

_ENV_CONSTANTS: Final = """
integer: int8=1 int16=2 int32=4 int64=8 real16 real32=4 real64=8 real128
    logical8 logical16 logical32 logical64 atomic_int_kind atomic_logical_kind
    character_storage_size=8 file_storage_size=8 numeric_storage_size
    error_unit=0 input_unit=5 output_unit=6
    iostat_end=-1 iostat_eor=-2 iostat_inquire_internal_unit
    current_team initial_team parent_team
    stat_failed_image stat_locked stat_locked_other_image stat_stopped_image
    stat_unlocked stat_unlocked_failed_image
    int128 real80 bfloat16 real64x2 uint8 uint16 uint32 uint64 uint128
integer[]: character_kinds integer_kinds logical_kinds real_kinds
"""
_ENV_TYPES: Final = "event_type lock_type notify_type team_type"
_ENV_PROCEDURES: Final = "compiler_options compiler_version() character scalar"

_C_CONSTANTS: Final = """
integer: c_signed_char=1 c_short=2 c_int=4 c_long=8 c_long_long=8
    c_size_t=8 c_intmax_t c_intptr_t=8 c_ptrdiff_t=8
    c_int8_t=1 c_int16_t=2 c_int32_t=4 c_int64_t=8 c_int128_t=16
    c_int_least8_t=1 c_int_least16_t=2 c_int_least32_t=4 c_int_least64_t=8 c_int_least128_t=16
    c_int_fast8_t=1 c_int_fast16_t c_int_fast32_t c_int_fast64_t=8 c_int_fast128_t=16
    c_float=4 c_double=8 c_long_double=10 c_float128=16
    c_float_complex=4 c_double_complex=8 c_long_double_complex=10 c_float128_complex=16
    c_bool=1 c_char=1
    c_unsigned c_unsigned_char c_unsigned_short c_unsigned_long c_unsigned_long_long c_uintmax_t
    c_uint8_t c_uint16_t c_uint32_t c_uint64_t c_uint128_t
    c_uint_least8_t c_uint_least16_t c_uint_least32_t c_uint_least64_t c_uint_least128_t
    c_uint_fast8_t c_uint_fast16_t c_uint_fast32_t c_uint_fast64_t c_uint_fast128_t
character: c_null_char c_alert c_backspace c_form_feed c_new_line c_carriage_return
    c_horizontal_tab c_vertical_tab
type:c_ptr: c_null_ptr
type:c_funptr: c_null_funptr
"""
_C_PROCEDURES: Final = """
c_associated(c_ptr_1 c_ptr_2) logical scalar
c_f_pointer(cptr fptr:point shape lower) call
c_f_procpointer(cptr fptr:point) call
c_f_strpointer(cstrarray:address? fstrptr:point nchars cstrptr) call
c_funloc(x:address) type:c_funptr scalar
c_loc(x:address) type:c_ptr scalar
c_sizeof(x:inquire) integer8 scalar
f_c_string(string asis) character scalar
"""

_FEATURE_CONSTANTS: Final = """
type:ieee_features_type: ieee_datatype ieee_denormal ieee_divide ieee_halting ieee_inexact_flag
    ieee_inf ieee_invalid_flag ieee_nan ieee_rounding ieee_sqrt ieee_subnormal ieee_underflow_flag
"""

_EXCEPTION_CONSTANTS: Final = """
type:ieee_flag_type: ieee_divide_by_zero ieee_inexact ieee_invalid ieee_overflow ieee_underflow
    ieee_denorm
type:ieee_flag_type[]: ieee_all ieee_usual
"""
_EXCEPTION_TYPES: Final = "ieee_flag_type ieee_modes_type ieee_status_type"
_EXCEPTION_PROCEDURES: Final = """
ieee_get_flag(flag flag_value:set) call elemental !state reads_flags
ieee_get_halting_mode(flag halting:set) call elemental !state reads_modes
ieee_get_modes(modes:set) call !state reads_modes
ieee_get_status(status_value:set) call !state reads_modes reads_flags
ieee_set_flag(flag flag_value) call !state sets_flags
ieee_set_halting_mode(flag halting) call !state sets_modes
ieee_set_modes(modes) call !state sets_modes
ieee_set_status(status_value) call !state sets_modes sets_flags
ieee_support_flag(flag x:type) logical scalar
ieee_support_halting(flag) logical scalar
"""

_ARITHMETIC_CONSTANTS: Final = """
type:ieee_class_type: ieee_other_value ieee_quiet_nan ieee_signaling_nan
    ieee_negative_denormal ieee_negative_inf ieee_negative_normal ieee_negative_subnormal
    ieee_positive_denormal ieee_positive_inf ieee_positive_normal ieee_positive_subnormal
    ieee_negative_zero ieee_positive_zero
type:ieee_round_type: ieee_away ieee_down ieee_nearest ieee_other ieee_to_zero ieee_up
"""
_ARITHMETIC_PROCEDURES: Final = """
ieee_class(x) type:ieee_class_type elemental
ieee_copy_sign ieee_next_after(x y) same elemental
ieee_fma(a b c) same elemental
ieee_get_rounding_mode(round_value:set radix) call !state reads_modes
ieee_get_underflow_mode(gradual:set) call !state reads_modes
ieee_int(a round kind) integer elemental
ieee_is_finite ieee_is_nan ieee_is_negative ieee_is_normal ieee_signbit(x) logical elemental
ieee_logb ieee_next_down ieee_next_up(x) same elemental
ieee_max ieee_max_mag ieee_max_num ieee_max_num_mag(x y) same elemental
ieee_min ieee_min_mag ieee_min_num ieee_min_num_mag(x y) same elemental
ieee_quiet_eq ieee_quiet_ge ieee_quiet_gt(a b) logical elemental
ieee_quiet_le ieee_quiet_lt ieee_quiet_ne(a b) logical elemental
ieee_real(a kind) real elemental
ieee_rem(x y) promote elemental
ieee_rint(x round) same elemental
ieee_scalb(x i) same elemental
ieee_selected_real_kind(p r radix) integer scalar
ieee_set_rounding_mode(round_value radix) call !state sets_modes
ieee_set_underflow_mode(gradual) call !state sets_modes
ieee_signaling_eq ieee_signaling_ge ieee_signaling_gt(a b) logical elemental
ieee_signaling_le ieee_signaling_lt ieee_signaling_ne(a b) logical elemental
ieee_support_datatype ieee_support_denormal ieee_support_divide(x:type) logical scalar
ieee_support_inf ieee_support_io ieee_support_nan ieee_support_sqrt(x:type) logical scalar
ieee_support_rounding(round_value x:type) logical scalar
ieee_support_standard ieee_support_subnormal ieee_support_underflow_control(x:type) logical scalar
ieee_unordered(x y) logical elemental
ieee_value(x:type class) same elemental
"""

_OMP_CONSTANTS: Final = """
integer: omp_lock_kind omp_nest_lock_kind=8 omp_depend_kind omp_event_handle_kind=8
    omp_sched_kind=4 omp_sched_static=1 omp_sched_dynamic=2 omp_sched_guided=3 omp_sched_auto=4
    omp_sched_monotonic
    omp_proc_bind_kind=4 omp_proc_bind_false=0 omp_proc_bind_true=1 omp_proc_bind_primary
    omp_proc_bind_master=2 omp_proc_bind_close=3 omp_proc_bind_spread=4
    omp_sync_hint_kind=4 omp_sync_hint_none=0 omp_sync_hint_uncontended=1
    omp_sync_hint_contended=2 omp_sync_hint_nonspeculative=4 omp_sync_hint_speculative=8
    omp_lock_hint_kind=4 omp_lock_hint_none=0 omp_lock_hint_uncontended=1
    omp_lock_hint_contended=2 omp_lock_hint_nonspeculative=4 omp_lock_hint_speculative=8
    omp_pause_resource_kind=4 omp_pause_soft=1 omp_pause_hard=2
    omp_allocator_handle_kind=8 omp_null_allocator omp_default_mem_alloc omp_large_cap_mem_alloc
    omp_const_mem_alloc omp_high_bw_mem_alloc omp_low_lat_mem_alloc omp_cgroup_mem_alloc
    omp_pteam_mem_alloc omp_thread_mem_alloc
    omp_memspace_handle_kind=8 omp_default_mem_space omp_large_cap_mem_space omp_const_mem_space
    omp_high_bw_mem_space omp_low_lat_mem_space
    omp_alloctrait_key_kind=4 omp_atk_sync_hint omp_atk_alignment omp_atk_access omp_atk_pool_size
    omp_atk_fallback omp_atk_fb_data omp_atk_pinned omp_atk_partition
    omp_alloctrait_val_kind=8 omp_atv_default omp_atv_false omp_atv_true omp_atv_contended
    omp_atv_uncontended omp_atv_serialized omp_atv_sequential omp_atv_private omp_atv_all
    omp_atv_thread omp_atv_pteam omp_atv_cgroup omp_atv_default_mem_fb omp_atv_null_fb
    omp_atv_abort_fb omp_atv_allocator_fb omp_atv_environment omp_atv_nearest omp_atv_blocked
    omp_atv_interleaved omp_atv_device omp_atv_memspace omp_atv_multiple omp_atv_single
    omp_atv_partitioner omp_atk_partitioner omp_atk_partitioner_arg omp_atk_atomic_scope
    omp_atk_device_access omp_atk_part_size omp_atk_pin_device omp_atk_preferred_device
    omp_atk_target_access omp_null_mem_space omp_pause_resume omp_pause_stop_tool
    omp_mempartition_kind omp_mempartitioner_kind omp_mempartitioner_lifetime_kind
    omp_static_mempartition omp_allocator_mempartition omp_dynamic_mempartition
    omp_initial_device omp_invalid_device omp_unassigned_thread
    omp_integer_kind omp_logical_kind omp_real_kind
    omp_control_tool_kind omp_control_tool_start omp_control_tool_pause omp_control_tool_flush
    omp_control_tool_end omp_control_tool_result_kind omp_control_tool_notool
    omp_control_tool_nocallback omp_control_tool_success omp_control_tool_ignored
    omp_impex_kind omp_not_impex omp_import omp_export omp_impex
    omp_interop_kind omp_interop_none omp_interop_fr_kind omp_ifr_cuda omp_ifr_cuda_driver
    omp_ifr_opencl omp_ifr_sycl omp_ifr_hip omp_ifr_level_zero omp_ifr_hsa omp_ifr_last
    omp_interop_property_kind omp_ipr_fr_id omp_ipr_fr_name omp_ipr_vendor omp_ipr_vendor_name
    omp_ipr_device_num omp_ipr_platform omp_ipr_device omp_ipr_device_context omp_ipr_targetsync
    omp_ipr_first omp_interop_rc_kind omp_irc_no_value omp_irc_success omp_irc_empty
    omp_irc_out_of_range omp_irc_type_int omp_irc_type_ptr omp_irc_type_str omp_irc_other
"""
_OMP_PROCEDURES: Final = """
omp_get_thread_num omp_get_num_threads omp_get_max_threads() integer4 scalar !state
omp_get_thread_limit omp_get_num_procs omp_get_level omp_get_active_level() integer4 scalar !state
omp_get_max_active_levels omp_get_supported_active_levels() integer4 scalar !state
omp_get_max_task_priority omp_get_proc_bind() integer4 scalar !state
omp_get_num_places omp_get_place_num omp_get_partition_num_places() integer4 scalar !state
omp_get_num_teams omp_get_team_num omp_get_max_teams() integer4 scalar !state
omp_get_teams_thread_limit omp_get_num_devices omp_get_device_num() integer4 scalar !state
omp_get_default_device omp_get_initial_device() integer4 scalar !state
omp_get_ancestor_thread_num omp_get_team_size(level) integer4 scalar !state
omp_get_place_num_procs(place_num) integer4 scalar !state
omp_get_place_proc_ids(place_num ids:write) call !state
omp_get_partition_place_nums(place_nums:write) call !state
omp_get_schedule(kind:set chunk_size:set) call !state
omp_get_cancellation omp_get_dynamic omp_get_nested() logical4 scalar !state
omp_in_explicit_task omp_in_final omp_in_parallel omp_is_initial_device() logical4 scalar !state
omp_is_free_agent() logical4 scalar !state
omp_ancestor_is_free_agent(level) logical4 scalar !state
omp_get_wtick omp_get_wtime() real8 scalar !state
omp_get_max_progress_width omp_get_device_num_teams(device_num) integer4 scalar !state
omp_get_device_teams_thread_limit(device_num) integer4 scalar !state
omp_get_device_from_uid(uid) integer4 scalar !state
omp_get_uid_from_device(device_num) character scalar !state
omp_control_tool(command modifier arg) integer4 scalar !io

omp_get_num_interop_properties(interop) integer4 scalar !state
omp_get_interop_int(interop property_id ret_code:write) integer8 scalar !state
omp_get_interop_ptr(interop property_id ret_code:write) type:c_ptr scalar !state
omp_get_interop_str(interop property_id ret_code:write) character scalar !state
omp_get_interop_name omp_get_interop_type_desc(interop property_id) character scalar !state
omp_get_interop_rc_desc(interop ret_code) character scalar !state

omp_set_default_device(device_num) call !state
omp_set_device_num_teams(num_teams device_num) call !state
omp_set_device_teams_thread_limit(thread_limit device_num) call !state
omp_set_dynamic(dynamic_threads) call !state
omp_set_max_active_levels(max_levels) call !state
omp_set_nested(nested) call !state
omp_set_num_teams(num_teams) call !state
omp_set_num_threads(num_threads) call !state
omp_set_schedule(kind:read chunk_size) call !state
omp_set_teams_thread_limit(thread_limit) call !state
omp_pause_resource(kind:read device_num) integer4 scalar !state
omp_pause_resource_all(kind:read) integer4 scalar !state

omp_capture_affinity(buffer:write format) integer4 scalar !state
omp_display_affinity(format) call !io
omp_display_env(verbose) call !io
omp_get_affinity_format(buffer:write) integer4 scalar !state
omp_set_affinity_format(format) call !state

omp_init_lock(svar:set) call !sync
omp_init_lock_with_hint(svar:set hint) call !sync
omp_init_nest_lock(nvar:set) call !sync
omp_init_nest_lock_with_hint(nvar:set hint) call !sync
omp_destroy_lock omp_set_lock omp_unset_lock(svar:update) call !sync
omp_destroy_nest_lock omp_set_nest_lock omp_unset_nest_lock(nvar:update) call !sync
omp_test_lock(svar:update) logical4 scalar !sync
omp_test_nest_lock(nvar:update) integer4 scalar !sync
omp_fulfill_event(event) call !sync

omp_init_allocator(memspace ntraits traits) integer8 scalar !state
omp_destroy_allocator omp_set_default_allocator(allocator) call !state
omp_get_default_allocator() integer8 scalar !state
omp_alloc(size allocator) type:c_ptr scalar !state
omp_aligned_alloc(alignment size allocator) type:c_ptr scalar !state
omp_calloc(nmemb size allocator) type:c_ptr scalar !state
omp_aligned_calloc(alignment nmemb size allocator) type:c_ptr scalar !state
omp_realloc(ptr size allocator free_allocator) type:c_ptr scalar !state
omp_free(ptr allocator) call !state
omp_get_device_memspace omp_get_device_allocator(dev memspace) integer8 scalar !state
omp_get_device_and_host_memspace(dev memspace) integer8 scalar !state
omp_get_device_and_host_allocator(dev memspace) integer8 scalar !state
omp_get_devices_memspace omp_get_devices_allocator(ndevs devs memspace) integer8 scalar !state
omp_get_devices_and_host_memspace(ndevs devs memspace) integer8 scalar !state
omp_get_devices_and_host_allocator(ndevs devs memspace) integer8 scalar !state
omp_get_devices_all_memspace omp_get_devices_all_allocator(memspace) integer8 scalar !state
omp_get_memspace_num_resources(memspace) integer4 scalar !state
omp_get_memspace_pagesize(memspace) integer8 scalar !state
omp_get_submemspace(memspace num_resources resources) integer8 scalar !state
omp_init_mempartitioner(partitioner:write lifetime compute_proc:procedure ...) call !state
omp_destroy_mempartitioner(partitioner) call !state
omp_init_mempartition(partition:write nparts user_data) call !state
omp_destroy_mempartition(partition:update) call !state
omp_mempartition_set_part(partition:update part resource size) integer4 scalar !state
omp_mempartition_get_user_data(partition) type:c_ptr scalar !state

omp_get_mapped_ptr(ptr device_num) type:c_ptr scalar !state
omp_target_alloc(size device_num) type:c_ptr scalar !state
omp_target_free(device_ptr device_num) call !state
omp_target_is_accessible(ptr size device_num) integer4 scalar !state
omp_target_is_present(ptr device_num) integer4 scalar !state
omp_target_associate_ptr(host_ptr device_ptr size device_offset
    device_num) integer4 scalar !state maps
omp_target_disassociate_ptr(ptr device_num) integer4 scalar !state unmaps
omp_target_memcpy omp_target_memcpy_async(dst src length dst_offset src_offset dst_device_num
    src_device_num depobj_count depobj_list) integer4 scalar !sync copies
omp_target_memcpy_rect omp_target_memcpy_rect_async(dst src element_size num_dims volume
    dst_offsets src_offsets dst_dimensions src_dimensions dst_device_num src_device_num
    depobj_count depobj_list) integer4 scalar !sync copies
omp_target_memset omp_target_memset_async(ptr val count device_num depobj_count
    depobj_list) type:c_ptr scalar !sync copies
"""

_ACC_CONSTANTS: Final = """
integer: acc_device_kind acc_handle_kind acc_device_property_kind
    acc_device_current acc_device_default acc_device_host acc_device_none acc_device_not_host
    acc_device_nvidia acc_device_radeon acc_async_default acc_async_noval acc_async_sync
    acc_property_driver acc_property_free_memory acc_property_memory acc_property_name
    acc_property_vendor acc_property_shared_memory_support acc_device_property
"""
_ACC_PROCEDURES: Final = """
acc_get_default_async() integer4 scalar !state
acc_get_device_num acc_get_num_devices(dev_type) integer4 scalar !state
acc_get_device_type() integer4 scalar !state
acc_get_property(dev_num dev_type property) integer8 scalar !state
acc_get_property_string(dev_num dev_type property string:write) call !state
acc_init acc_set_device_type acc_shutdown(dev_type) call !state
acc_init_device acc_set_device_num acc_shutdown_device(dev_num dev_type) call !state
acc_on_device(dev_type) logical4 scalar !state
acc_set_default_async(async_arg) call !state

acc_async_test(wait_arg) logical4 scalar !sync
acc_async_test_all() logical4 scalar !sync
acc_async_wait acc_wait(wait_arg) call !sync
acc_async_wait_all acc_wait_all() call !sync
acc_wait_all_async(async_arg) call !sync
acc_wait_async(wait_arg async_arg) call !sync
acc_async_test_device(wait_arg dev_num) logical4 scalar !sync
acc_async_test_all_device(dev_num) logical4 scalar !sync
acc_wait_device(wait_arg dev_num) call !sync
acc_wait_device_async(wait_arg async_arg dev_num) call !sync
acc_wait_all_device(dev_num) call !sync
acc_wait_all_device_async(async_arg dev_num) call !sync
acc_wait_any acc_wait_any_device(count wait_arg dev_num) integer4 scalar !sync

acc_is_present(data_arg:inquire bytes) logical4 scalar !state
acc_copyin acc_pcopyin acc_present_or_copyin(data_arg bytes) call !sync maps
acc_copyin_async(data_arg bytes async_arg) call !sync maps
acc_create acc_pcreate acc_present_or_create(data_arg:inquire bytes) call !sync maps
acc_create_async(data_arg:inquire bytes async_arg) call !sync maps
acc_map_data(data_arg:inquire data_dev bytes) call !sync maps
acc_attach(ptr_addr:inquire) call !sync maps
acc_attach_async(ptr_addr:inquire async_arg) call !sync maps
acc_delete acc_delete_finalize(data_arg:inquire bytes) call !sync unmaps
acc_delete_async acc_delete_finalize_async(data_arg:inquire bytes async_arg) call !sync unmaps
acc_copyout acc_copyout_finalize(data_arg:update bytes) call !sync unmaps
acc_copyout_async acc_copyout_finalize_async(data_arg:update bytes async_arg) call !sync unmaps
acc_unmap_data(data_arg:inquire) call !sync unmaps
acc_detach acc_detach_finalize(ptr_addr:inquire) call !sync unmaps
acc_detach_async acc_detach_finalize_async(ptr_addr:inquire async_arg) call !sync unmaps
acc_update_device acc_update_device_async(data_arg bytes async_arg) call !sync copies
acc_update_self acc_update_self_async(data_arg:update bytes async_arg) call !sync copies
acc_memcpy_to_device acc_memcpy_to_device_async(data_dev_dest:update data_host_src bytes
    async_arg) call !sync copies
acc_memcpy_from_device acc_memcpy_from_device_async(data_host_dest:update data_dev_src bytes
    async_arg) call !sync copies
acc_memcpy_device acc_memcpy_device_async(data_dev_dest:update data_dev_src bytes
    async_arg) call !sync copies
acc_memcpy_d2d acc_memcpy_d2d_async(data_arg_dest:update data_arg_src bytes dev_num_dest
    dev_num_src async_arg_src) call !sync copies
acc_malloc(bytes) - scalar !state
acc_free(data_dev) call !state
acc_deviceptr(data_arg:address) - scalar !state
acc_hostptr(data_dev) - scalar !state
"""

# Constants, types and procedures. One that copies through C pointers, such as omp_target_memcpy,
# is `sync`, so that it may do all that an unknown call may.
MODULES: Final = {
    "iso_fortran_env": (_ENV_CONSTANTS, _ENV_TYPES, _ENV_PROCEDURES),
    "iso_c_binding": (_C_CONSTANTS, "c_funptr c_ptr", _C_PROCEDURES),
    "ieee_features": (_FEATURE_CONSTANTS, "ieee_features_type", ""),
    "ieee_exceptions": (_EXCEPTION_CONSTANTS, _EXCEPTION_TYPES, _EXCEPTION_PROCEDURES),
    "ieee_arithmetic": (
        _ARITHMETIC_CONSTANTS + _EXCEPTION_CONSTANTS,
        "ieee_class_type ieee_round_type " + _EXCEPTION_TYPES,
        _ARITHMETIC_PROCEDURES + _EXCEPTION_PROCEDURES,
    ),
    "omp_lib_kinds": (_OMP_CONSTANTS, "omp_alloctrait", ""),
    "omp_lib": (_OMP_CONSTANTS + "openmp_version", "omp_alloctrait", _OMP_PROCEDURES),
    "openacc_kinds": (_ACC_CONSTANTS, "", ""),
    "openacc": (_ACC_CONSTANTS + "openacc_version", "", _ACC_PROCEDURES),
}

# The types that a module's own `==` and `/=` compare.
COMPARED: Final = {"ieee_arithmetic": ["ieee_class_type", "ieee_round_type"]}
