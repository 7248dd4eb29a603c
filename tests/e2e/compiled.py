"""A project in C whose kernel lies in a library that the provider links, and is named by its version."""

import os
import subprocess

from conftest import ROOT
from e2e.providers import write

KERNEL = """
    #include "version.h"
    const char* add(const float* a, const float* b, float* out, long n) {
      for (long i = 0; i < n; ++i) out[i] = a[i] + b[i];
      return VERSION;
    }
"""
PROVIDER = """
    #include <opgate/opgate.h>
    const char* add(const float*, const float*, float*, long);
    static int run(void* state, const opgate_host* host, const opgate_call* call, void* stream) {
      host->report(host, "kernel", add(call->tensors[0]->data, call->tensors[1]->data, call->tensors[2]->data,
                                       call->tensors[0]->shape[0]));
      return OPGATE_OK;
    }
    static int load(const opgate_host* host) {
      const opgate_implementation mine = {.size = sizeof mine, .op = "vector_add", .name = "mine",
                                          .device = OPGATE_CPU, .dtypes = "f32", .run = run};
      host->add_implementation(host, &mine);
      return OPGATE_OK;
    }
    const opgate_provider* opgate_get_provider(void) {
      static const opgate_provider provider = {sizeof provider, OPGATE_INTERFACE_VERSION, load};
      return &provider;
    }
"""
BUILD_SCRIPT = f"""
    set -e
    mkdir -p build
    cc -shared -fPIC lib/kernel.c -o build/libkernel.so
    cc -shared -fPIC -I{ROOT}/lib/sdk/include provider.c -Lbuild -lkernel -Wl,-rpath,'$ORIGIN' \\
      -o build/libmine.so
"""
SUITE = """
    providers = { mine = "build/libmine.so" }
    [[case]]
    op = "vector_add"
    impl = "mine"
    dtype = "f32"
    shape = { n = 1000 }
    checks = { speed = false }
"""
QUICK = ("--device", "cpu", "--samples", 5)


def write_project(folder, build="sh build.sh"):
    files = {
        "opgate.toml": (f"\n    build = '{build}'" if build else "") + SUITE,
        "lib/kernel.c": KERNEL,
        "provider.c": PROVIDER,
        "build.sh": BUILD_SCRIPT,
        ".gitignore": "build/\n",
    }
    write(folder, files)
    set_version(folder, "old")


def set_version(folder, version):
    (folder / "lib/version.h").write_text(f'#define VERSION "{version}"\n')


def build(folder):
    """Afterwards the whole tree is an hour old, so that any edit is newer on a coarse clock too."""
    subprocess.run(["sh", "build.sh"], cwd=folder, check=True)
    for file in folder.rglob("*"):
        if not {".git", ".opgate"} & set(file.relative_to(folder).parts):
            then = file.stat().st_mtime_ns - 3600 * 10**9
            os.utime(file, ns=(then, then))


def commit(opgate, folder=None):
    folder = folder or opgate.folder
    if not (folder / ".git").exists():
        opgate.git("init", "-q", "-b", "main", cwd=folder)
    opgate.git("add", "-A", cwd=folder)
    opgate.git("commit", "-q", "--allow-empty", "-m", "Change", cwd=folder)


def version_run(opgate, *flags, **options):
    (case,) = opgate.json("run", *QUICK, *flags, **options)["cases"]
    return case["reported_kernel"]


def versions_paired(opgate, base, *flags, **options):
    (case,) = opgate.json("check", *QUICK, "--paired", "--base", base, *flags, **options)["cases"]
    return case["base"]["reported_kernel"], case["head"]["reported_kernel"]
