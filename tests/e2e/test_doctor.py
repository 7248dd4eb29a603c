"""`opgate doctor`."""

import platform
import shlex
import shutil
import subprocess

import pytest
from e2e.providers import case, suite

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def checks(opgate, *flags, **options):
    return {check["name"]: check for check in opgate.json("doctor", *flags, **options)["checks"]}


def test_a_machine_without_a_gpu_is_fine_unless_one_is_asked_for(opgate):
    (opgate.folder / "opgate.toml").write_text(suite(case("sum", "mine")))
    (opgate.folder / "kernels.py").touch()
    found = checks(opgate, env=NO_GPU)
    assert [found[name]["status"] for name in ("cpu", "gpu", "git")] == ["ok", "absent", "ok"]
    assert f"Python {platform.python_version()}" in found["python"]["detail"]
    text = opgate("doctor", "--device", "cuda", env=NO_GPU, expect=2).stdout
    assert "broken" in text and "CUDA_VISIBLE_DEVICES" in text


def test_missing_tools_come_with_remedies_and_matter_where_the_suite_needs_them(opgate):
    bare = NO_GPU | {"PATH": str(opgate.folder)}
    found = checks(opgate, env=bare)
    assert all(
        found[name]["status"] == "absent" and found[name]["remedy"] for name in ("python", "git", "cmake")
    )
    opgate("init", "--python")
    assert checks(opgate, env=bare, expect=2)["python"]["status"] == "broken"


def test_a_missing_provider_is_broken_unless_a_build_may_still_make_it(opgate):
    file = opgate.folder / "opgate.toml"
    file.write_text(suite())
    missing = checks(opgate, env=NO_GPU, expect=2)["provider"]
    assert (missing["status"], missing["detail"]) == ("broken", "mine: there is no file kernels.py")
    file.write_text(suite(provider="mine.so"))
    assert checks(opgate, env=NO_GPU)["provider"]["status"] == "absent"
    file.write_text(suite(settings='build = "make"'))
    unbuilt = checks(opgate, env=NO_GPU)["provider"]
    assert (unbuilt["status"], unbuilt["remedy"]) == ("absent", "Build it with: make")
    (opgate.folder / "kernels.py").touch()
    assert checks(opgate, env=NO_GPU)["provider"]["status"] == "ok"


def test_a_mistake_in_the_suite_does_not_stop_the_other_checks(opgate):
    (opgate.folder / "opgate.toml").write_text("version = 1\nbiuld = 'make'\n")
    found = checks(opgate, "--device", "cpu", expect=2)
    assert "opgate.toml:2" in found["suite"]["detail"] and found["cpu"]["status"] == "ok"


def test_a_program_without_its_other_files(opgate):
    opgate.program = shutil.copy(opgate.program, opgate.folder)
    assert "not whole" in checks(opgate, expect=2)["installation"]["detail"]


def test_too_old_a_driver_is_refused_in_words(opgate, tmp_path):
    if not (opgate.build / "lib/opgate/libopgate-kernels-cuda.so").exists():
        pytest.skip("needs a build with CUDA")
    # In a mount namespace of the test's own, /dev holds the null device and a file with a card's name.
    devices = shlex.quote(str(tmp_path / "dev"))
    show_card = (
        f"mkdir -p {devices} && touch {devices}/null {devices}/nvidia0 && "
        f"mount --bind /dev/null {devices}/null && mount --rbind {devices} /dev"
    )
    if subprocess.run(["unshare", "-rm", "sh", "-c", show_card], capture_output=True).returncode != 0:
        pytest.skip("needs mount namespaces")
    driver = "int cuDriverGetVersion(int* version) { *version = 11080; return 0; }"
    compile_driver = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(compile_driver, input=driver, text=True, check=True)
    program, opgate.program = opgate.program, "unshare"
    env = {"LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0"}
    doctor = f"{show_card} && {shlex.quote(str(program))} doctor --device cuda"
    said = opgate("-rm", "sh", "-c", doctor, env=env, expect=2).stdout
    assert "the NVIDIA driver is too old: it runs CUDA up to 11.8" in " ".join(said.split())


@pytest.mark.gpu
def test_a_refused_timer_is_named(opgate):
    assert checks(opgate, "--device", "cuda")["cupti"]["status"] == "ok"
    found = checks(opgate, "--device", "cuda", env={"OPGATE_WITHOUT": "cupti,ipc"})
    assert found["cupti"]["status"] == found["ipc"]["status"] == "limited"
