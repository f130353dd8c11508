"""pinfeed.h, for ctypes. tests/python/test_abi.py compares the two."""

import ctypes
from ctypes import POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from ctypes import c_int64 as i64
from ctypes import c_uint64 as u64
from typing import Any

from pinfeed import _native

OFF = -1
MAX_DIMS = 8
MAX_DEVICES = 16
MAX_CHANNELS = 64
STATE_BYTES = 256

OK, END, TIMEOUT, CANCELLED = range(4)
ERROR_USAGE, ERROR_DATA, ERROR_IO, ERROR_MEMORY = range(-1, -5, -1)
ERROR_DEVICE, ERROR_CALLBACK, ERROR_TOO_MANY = range(-5, -8, -1)

# The other enums, as their names in order.
DTYPES = "default u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64 bool".split()
LAYOUTS = ["nchw", "nhwc"]
ON_ERROR = ["fail", "skip", "replace"]
SPLIT_BY = ["auto", "sample"]
TAILS = ["pad", "drop", "exact"]
HEADERS = ["auto", "yes", "no"]
ROW_ORDERS = ["auto", "file", "date"]
ROLES = ["input", "target", "label"]
SCALING_METHODS = ["z_score", "max_abs"]
KINDS = ["auto", "array", "image", "mask", "pair", "boxes", "points", "text"]
MEMORY_KINDS = ["host", "pinned", "device"]


def members(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Sized(ctypes.Structure):
    _fields_ = members((c_size_t, "size"))

    def __init__(self) -> None:
        super().__init__(ctypes.sizeof(self))


class Error(ctypes.Structure):
    _fields_ = members((c_int, "status system_error"), (i64, "index"), (c_char * 1008, "message"))


class Tensor(ctypes.Structure):
    _fields_ = members(
        (c_char_p, "name"),
        (c_void_p, "data host"),
        (c_int, "device dtype ndim"),
        (i64 * MAX_DIMS, "shape strides"),
        (c_size_t, "offset bytes"),
        (c_int, "kind"),
    )


class SourceOptions(Sized):
    _fields_ = members(
        (c_char_p, "index_file classes"),
        (c_int, "max_depth"),
        (c_bool, "allow_empty_classes"),
        (c_char_p, "root path_column label_columns mask_column"),
        (c_char_p, "masks mask_suffix mask_map"),
        (c_char_p, "labels targets"),
        (c_int, "time_axis"),
        (i64, "window horizon"),
        (i64, "memory"),
        (c_char_p, "image_member label_member"),
        (c_char_p, "encoding delimiter decimal missing where"),
        (i64, "skip_rows"),
        (c_int, "header row_order"),
        (c_char_p, "extensions"),
        (POINTER(c_char_p), "fields pairs"),
        (c_int, "field_count pair_count"),
        (c_char_p, "boxes disk_cache"),
        (i64, "disk_cache_size"),
    )


class ImageList(Sized):
    _fields_ = members(
        (i64, "count"),
        (POINTER(c_char_p), "paths"),
        (POINTER(i64), "labels"),
        (i64, "class_count"),
        (POINTER(c_char_p), "class_names"),
        (POINTER(c_void_p), "data"),
        (POINTER(i64), "sizes"),
    )


class Column(Sized):
    _fields_ = members(
        (c_char_p, "name type"),
        (c_void_p, "array"),
        (POINTER(c_char_p), "texts"),
        (c_void_p, "pair"),
        (i64, "class_count"),
        (POINTER(c_char_p), "class_names"),
    )


class SplitOptions(Sized):
    _fields_ = members(
        (c_double, "begin end"),
        (c_bool, "stratify"),
        (u64, "seed"),
        (c_int, "by"),
        (c_double, "training_begin training_end"),
    )


class ArrayInfo(ctypes.Structure):
    _fields_ = members((c_int, "dtype ndim"), (i64 * MAX_DIMS, "shape"))


class Scaling(Sized):
    _fields_ = members(
        (c_int, "method"), (c_uint, "axes"), (i64, "count"), (POINTER(c_double), "offset spread")
    )


class ArrayField(Sized):
    _fields_ = members(
        (c_char_p, "name"),
        (c_void_p, "array"),
        (c_int, "role axis dtype"),
        (c_bool, "replace_nan"),
        (c_double, "nan_value"),
        (POINTER(Scaling), "scaling"),
    )


class ArrayOptions(Sized):
    _fields_ = members((i64, "window horizon target_steps stride begin end fit_begin fit_end"))


class Output(Sized):
    _fields_ = members(
        (c_char_p, "name field"), (c_int, "kind dtype"), (c_char_p, "transform follows")
    )


class Config(Sized):
    _fields_ = members(
        (i64, "batch_size micro_batch"),
        (u64, "seed"),
        (i64, "epoch"),
        (c_bool, "shuffle drop_last balance"),
        (POINTER(c_double), "weights"),
        (i64, "epoch_samples shuffle_block"),
        (c_int, "rank world tail"),
        (c_bool, "exact ignore_exif"),
        (c_int, "dtype layout channels max_recipe_bytes"),
        (c_char_p, "transform"),
        (c_void_p, "custom_transforms"),
        (c_int, "custom_transform_count mask_dtype"),
        (POINTER(i64), "mask_fill"),
        (c_bool, "upright_masks"),
        (i64, "max_pixels max_file_bytes"),
        (c_int, "max_scans on_error"),
        (c_double, "max_bad_share"),
        (c_void_p, "on_bad_sample user"),
        (c_char_p, "device"),
        (c_bool, "manual_copy host_convert"),
        (c_int, "threads slots device_slots"),
        (c_void_p, "pool"),
        (i64, "memory device_memory seek_cache cache"),
        (c_char_p, "simd io"),
        (c_bool, "stored_masks"),
        (c_int, "output_count"),
        (POINTER(Output), "outputs"),
        (c_char_p, "decode"),
        (i64, "repeats max_order max_boxes"),
        (c_char_p, "buckets range"),
        (c_bool, "geometry"),
        (c_bool * 7, "reserved"),
    )


class LoaderInfo(ctypes.Structure):
    _fields_ = members(
        (i64, "samples_per_epoch batches_per_epoch batch_size"),
        (c_size_t, "batch_bytes"),
        (c_int, "field_count part_count device_count"),
        (c_int * MAX_DEVICES, "devices"),
        (c_int, "threads"),
        (c_char_p, "simd io"),
        (c_bool, "simulated"),
        (c_int, "rank world"),
        (u64, "fingerprint"),
        (c_double * 3, "image_scale image_bias"),
        (c_double * MAX_CHANNELS, "band_scale band_bias"),
        (c_int, "stored_dtype"),
    )


class BatchInfo(ctypes.Structure):
    _fields_ = members(
        (i64, "count epoch number whole_count micro_number"),
        (c_bool, "last"),
        (c_void_p, "base"),
        (c_size_t, "bytes"),
        (i64, "padded"),
        (c_int, "bucket"),
    )


class Bucket(ctypes.Structure):
    _fields_ = members((c_int, "height width"), (i64, "samples"))


class PlanItem(ctypes.Structure):
    _fields_ = members((c_char_p, "name"), (c_int, "kind"), (c_bool, "on_demand"), (u64, "bytes"))


class MemoryPlan(Sized):
    _fields_ = members(
        (u64, "host_bytes pinned_bytes device_bytes"),
        (c_double, "dataset_bytes"),
        (c_int, "device_count threads slots device_slots item_count"),
        (PlanItem * 24, "items"),
    )


class Stats(Sized):
    _fields_ = members(
        (i64, "samples batches failed skipped replaced"),
        (c_double, "elapsed_seconds wait_seconds"),
        (c_double, "read_seconds decode_seconds transform_seconds copy_seconds"),
        (c_double, "scratch_wait_seconds"),
        (c_int, "slots slots_ready"),
        (c_double, "ring_fill"),
        (c_bool, "device_converts"),
        (u64, "bytes_read bytes_copied bytes_delivered"),
        (u64, "host_bytes peak_host_bytes pinned_bytes device_bytes"),
        (u64, "device_used_bytes device_free_bytes"),
        (i64, "images_decoded seek_hits cache_hits"),
        (u64, "seek_cache_bytes cache_bytes"),
        (i64, "device_decoded"),
    )


# The extension has the library inside it. Calls through `quick` keep the GIL, since they never wait
# and a busy thread that took it would keep it for milliseconds.
waiting, quick = ctypes.CDLL(_native.__file__), ctypes.PyDLL(_native.__file__)
handle, error = c_void_p, POINTER(Error)


def function(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
    found = library[f"pinfeed_{name}"]
    found.restype, found.argtypes = result, arguments
    return found


version = function(quick, "version", c_char_p)
dtype_size = function(quick, "dtype_size", c_size_t, c_int)

source_open = function(waiting, "source_open", handle, c_char_p, POINTER(SourceOptions), error)
source_images = function(waiting, "source_images", handle, POINTER(ImageList), error)
source_close = function(waiting, "source_close", None, handle)
source_count = function(quick, "source_count", i64, handle)
source_class_count = function(quick, "source_class_count", i64, handle)
source_class_name = function(quick, "source_class_name", c_char_p, handle, i64)
source_field_class = function(quick, "source_field_class", c_char_p, handle, c_char_p, i64)
source_sample_path = function(
    quick, "source_sample_path", c_size_t, handle, i64, c_char_p, c_size_t
)
source_class_id = function(quick, "source_class_id", i64, handle, i64)
source_sample_id = function(quick, "source_sample_id", i64, handle, i64)
source_sample_label = function(quick, "source_sample_label", i64, handle, i64)
source_warning = function(quick, "source_warning", c_char_p, handle, c_int)
source_join = function(waiting, "source_join", handle, handle, POINTER(Column), error)
source_subset = function(waiting, "source_subset", handle, handle, POINTER(i64), i64, error)
source_split = function(waiting, "source_split", handle, handle, POINTER(SplitOptions), error)
source_concat = function(waiting, "source_concat", handle, POINTER(handle), c_int, error)

array_open = function(waiting, "array_open_with", handle, c_char_p, POINTER(SourceOptions), error)
array_wrap = function(
    quick, "array_wrap", handle, c_void_p, c_int, c_int, POINTER(i64), POINTER(i64), error
)
array_close = function(waiting, "array_close", None, handle)
describe_array = function(quick, "describe_array", POINTER(ArrayInfo), handle)
source_arrays = function(
    waiting, "source_arrays", handle, POINTER(ArrayField), c_int, POINTER(ArrayOptions), error
)
source_scaling = function(quick, "source_scaling", POINTER(Scaling), handle, c_char_p)

read_launcher = function(waiting, "read_launcher", c_int, POINTER(Config), c_void_p, error)
open_loader = function(waiting, "open", handle, handle, POINTER(Config), error)
close_loader = function(waiting, "close", None, handle)
set_epoch = function(waiting, "set_epoch", c_int, handle, i64, error)
set_order = function(waiting, "set_order", c_int, handle, i64, POINTER(i64), i64, error)
get_epoch = function(quick, "get_epoch", i64, handle)
get_state = function(waiting, "get_state", None, handle, c_char_p)
set_state = function(waiting, "set_state", c_int, handle, c_char_p, error)
set_timeout = function(quick, "set_timeout", None, handle, i64)
describe = function(quick, "describe", POINTER(LoaderInfo), handle)
describe_field_at = function(quick, "describe_field_at", POINTER(Tensor), handle, c_int)
describe_bucket = function(quick, "describe_bucket", POINTER(Bucket), handle, c_int)
bucket_field = function(quick, "describe_bucket_field", POINTER(Tensor), handle, c_int, c_int)
warning = function(quick, "warning", c_char_p, handle, c_int)
get_stats = function(waiting, "get_stats", c_int, handle, POINTER(Stats), error)
plan = function(waiting, "plan", c_int, handle, POINTER(Config), POINTER(MemoryPlan), error)

field_at = function(quick, "field_at", POINTER(Tensor), handle, c_int)
describe_batch = function(quick, "describe_batch", POINTER(BatchInfo), handle)

pool_create = function(waiting, "pool_create", handle, error)
pool_close = function(waiting, "pool_close", None, handle)
