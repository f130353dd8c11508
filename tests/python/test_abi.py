"""The package's copy of pinfeed.h, against the header."""

import ctypes
import dataclasses
import os
import re
import shlex
import subprocess

import pytest
from support import ROOT

import pinfeed
from pinfeed import _abi

HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/pinfeed.h").read_text(), flags=re.S)
STRUCTS = {
    "pinfeed" + re.sub("[A-Z]", r"_\g<0>", name).lower(): kind
    for name, kind in vars(_abi).items()
    if isinstance(kind, type) and issubclass(kind, ctypes.Structure) and kind is not _abi.Sized
}
SCALARS = {
    ctypes.c_bool: "bool",
    ctypes.c_double: "double",
    ctypes.c_int64: "int64_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.c_char_p: "const char *",
}


def members(kind):
    return (_abi.Sized._fields_ if issubclass(kind, _abi.Sized) else []) + kind._fields_


def declared(struct):
    body = re.search(rf"struct {struct} {{(.*?)}}", HEADER, re.S)[1]
    body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body)
    return re.findall(r"(\w+)(?:\[\w+\])?[,;]", body)


@pytest.mark.parametrize("struct", STRUCTS)
def test_members(struct):
    assert [name for name, _ in members(STRUCTS[struct])] == declared(struct)


def facts():
    for struct, kind in STRUCTS.items():
        yield f"sizeof({struct}) == {ctypes.sizeof(kind)}"
        for name, member in members(kind):
            value = f"(({struct} *)0)->{name}"
            yield f"offsetof({struct}, {name}) == {getattr(kind, name).offset}"
            yield f"sizeof({value}) == {ctypes.sizeof(member)}"
            if member in SCALARS:
                yield f"_Generic({value}, {SCALARS[member]}: 1, default: 0)"
    enums = [_abi.LAYOUTS, _abi.ON_ERROR, _abi.ROLES, _abi.SCALING_METHODS]
    enums.append([f"tail_{name}" for name in _abi.TAILS])
    enums.append([f"header_{name}" for name in _abi.HEADERS])
    enums.append([f"row_order_{name}" for name in _abi.ROW_ORDERS])
    enums.append([f"memory_{name}" for name in _abi.MEMORY_KINDS])
    enums.append([f"kind_{name}" for name in _abi.KINDS])
    enums.append(["dtype_default", *_abi.DTYPES[1:]])
    for names in enums:
        yield from (f"PINFEED_{name.upper()} == {number}" for number, name in enumerate(names))
    yield f"sizeof(pinfeed_state) == {_abi.STATE_BYTES}"
    for name, value in vars(_abi).items():
        if isinstance(value, int) and name != "STATE_BYTES":
            yield f"PINFEED_{name} == {value}"


def test_layouts_and_constants():
    checks = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts())
    compiler = shlex.split(os.environ.get("CC", "cc"))
    command = [*compiler, "-fsyntax-only", "-I", ROOT / "include", "-x", "c", "-"]
    subprocess.run(command, input=f"#include <pinfeed.h>\n{checks}", text=True, check=True)


def test_functions_take_as_many_arguments():
    functions = [it for it in vars(_abi).values() if isinstance(it, ctypes._CFuncPtr)]
    assert functions
    for function in functions:
        parameters = re.search(rf"\b{function.__name__}\((.*?)\);", HEADER, re.S)[1]
        assert len(function.argtypes) == (parameters != "void") + parameters.count(",")


def test_options_and_reports_have_the_names_in_c():
    structs = ["pinfeed_config", "pinfeed_source_options", "pinfeed_array_options"]
    in_c = {name for struct in structs for name in declared(struct)}
    in_python = set(pinfeed.LoaderOptions.__annotations__)
    assert in_c - in_python == {
        "size",
        "user",
        "custom_transforms",
        "custom_transform_count",
        "output_count",
        "field_count",
        "pair_count",
        "reserved",
    }
    assert in_python - in_c == {"launcher", "views", "zero_copy"}
    names = [field.name for field in dataclasses.fields(pinfeed.Stats)]
    assert ["size", *names] == declared("pinfeed_stats")
