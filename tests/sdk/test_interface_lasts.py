"""A provider that was built for version 1 of the C interface loads in every later release."""

import subprocess

from conftest import ROOT
from e2e.providers import Run, case, compile_provider, suite, write

# Each field and its offset, as released. Never edit this: a struct may only gain fields at its end.
VERSION_1 = {
    "opgate_parameter": "name:8 type:16 has_default:20 integer:24 number:32 text:40",
    "opgate_problem": "op:8 dtype:16 inputs:24 parameters:32 parameter_count:40",
    "opgate_tensor_spec": """
        name:8 dtype:16 flags:24 ndim:28 shape:32 strides:96 offset:160 fill:168 axis:172 a:176 b:184
        path:192 rel_l2_limit:200 scaled_limit:208 drift_floor:216 row_length:224 most_rows:232""",
    "opgate_tensor": "data:8 name:16 dtype:24 device:32 ndim:36 shape:40 strides:104 flags:168",
    "opgate_call": """
        problem:8 tensors:16 tensor_count:24 device:32 device_index:36 stream:40 workspace:48
        workspace_bytes:56 config:64 hint:72 seed:80""",
    "opgate_expected": "values:8 integers:16 bounds:24 rows:32 row_count:40 row_length:48",
    "opgate_operator": """
        name:8 self:16 parameters:24 parameter_count:32 dtypes:40 inputs:48 describe:56 make_inputs:64
        reference:72 reference_cuda:80 compare:88""",
    "opgate_implementation": """
        op:8 name:16 self:24 device:32 flags:36 dtypes:40 overwrites:48 workspace:56 candidates:64
        setup:72 before:80 run:88 after:96 run_for_memory:104 teardown:112""",
    "opgate_host": """
        version:8 context:16 device:24 set_message:32 add_operator:40 add_implementation:48
        add_library:56 add_tensor:64 set_work:72 add_probe:80 report:88 add_candidate:96""",
    "opgate_provider": "version:8 load:16",
}

# A struct that ends early is what a provider of today is to a later opgate. What follows it must not be read.
SHORT_STRUCT = """
    #include <opgate/opgate.h>
    #include <stdlib.h>
    static int run(void* self, const opgate_host* host, const opgate_call* call, void* state) {
      const float *a = call->tensors[0]->data, *b = call->tensors[1]->data;
      for (int i = 0; i < 1000; ++i) ((float*)call->tensors[2]->data)[i] = a[i] + b[i];
      return OPGATE_OK;
    }
    static int beyond(void* self, const opgate_host* host, const opgate_call* call, void* state) { abort(); }
    static int load(const opgate_host* host) {
      opgate_implementation old = {.size = offsetof(opgate_implementation, after),
                                   .op = "vector_add", .name = "old", .run = run, .after = beyond};
      host->add_implementation(host, &old);
      return OPGATE_OK;
    }
    const opgate_provider* opgate_get_provider(void) {
      static const opgate_provider provider = {sizeof provider, 1, load};
      return &provider;
    }
"""


def test_no_field_has_moved():
    claims = ["#include <opgate/opgate.h>"]
    for struct, fields in VERSION_1.items():
        for field, offset in (word.split(":") for word in fields.split()):
            claims.append(f'_Static_assert(offsetof({struct}, {field}) == {offset}, "{struct}.{field}");')
    command = ["cc", "-fsyntax-only", f"-I{ROOT}/lib/sdk/include", "-xc", "-"]
    assert subprocess.run(command, input="\n".join(claims), capture_output=True, text=True).stderr == ""


def test_a_field_that_a_struct_is_too_short_for_counts_as_zero(opgate):
    write(
        opgate.folder,
        {"old.c": SHORT_STRUCT, "opgate.toml": suite(case("vector_add", "old"), provider="libmine.so")},
    )
    compile_provider(opgate, "old.c")
    assert Run(opgate)["old"]["status"] == "ok"
