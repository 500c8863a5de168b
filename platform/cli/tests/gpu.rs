//! The `yuree` binary with a GPU driver that has no GPU, and with real models on Vulkan.

#![cfg(any(feature = "cuda", feature = "vulkan"))]

use std::process::{Command, Output};

const YUREE: &str = env!("CARGO_BIN_EXE_yuree");

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

#[cfg(feature = "cuda")]
mod without_cuda {
    use super::*;

    const MODULE: &str =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../drivers/cuda/tests/fixtures/kernels.vmfb");
    const RUN: [&str; 5] =
        ["run", MODULE, "--device=cuda", "--function=scale.by-weights", "--input=8x16xf32=1"];
    const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

    /// Runs `yuree` with any GPU hidden, and with the library at `path` unless that is empty.
    fn yuree(arguments: &[&str], path: &str) -> (Option<i32>, String) {
        let mut command = Command::new(YUREE);
        command.args(arguments).env("CUDA_VISIBLE_DEVICES", "-1").env("YUREE_CUDA_LIBRARY", path);
        let output = command.output().unwrap();
        (output.status.code(), text(&output))
    }

    #[test]
    fn devices_gives_the_reason() {
        let (status, text) = yuree(&["devices"], "");
        let line = text.lines().skip_while(|line| !line.starts_with("cuda:")).nth(1).unwrap();
        assert!(
            status == Some(0) && line.contains("unavailable") && line.contains(LIBRARY),
            "{text}"
        );
    }

    #[test]
    fn a_run_fails_and_names_what_was_tried() {
        let (status, text) = yuree(&RUN, "");
        assert!(status == Some(1) && text.contains(LIBRARY), "{text}");
        let (status, text) = yuree(&RUN, "/no such/libcuda.so");
        assert!(status == Some(1) && text.contains("Tried /no such/libcuda.so ("), "{text}");
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn no_gpu_library_is_linked() {
        let linked = text(&Command::new("ldd").arg(YUREE).output().unwrap());
        assert!(linked.contains("libc.so"), "{linked}");
        assert!(!linked.contains("libcuda") && !linked.contains("libvulkan"), "{linked}");
    }

    /// Machines without the SDK have only the versioned name. Any library will do to show that it is
    /// opened, since the error is then about its symbols.
    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn the_versioned_library_is_found() {
        let linked = text(&Command::new("ldd").arg(YUREE).output().unwrap());
        let libc = linked.split_whitespace().find(|word| word.contains("/libc.so")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(libc, folder.path().join(LIBRARY)).unwrap();
        let mut command = Command::new(YUREE);
        command
            .arg("devices")
            .env("LD_LIBRARY_PATH", folder.path())
            .env_remove("YUREE_CUDA_LIBRARY");
        let text = text(&command.output().unwrap());
        assert!(text.contains("libcuda.so.1 has no symbol cuDriverGetVersion"), "{text}");
    }

    #[test]
    fn a_build_without_vulkan_has_none_of_its_crates() {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["tree", "--offline", "--edges=normal", "--prefix=none", "--package=yuree-cli"]);
        let crates =
            text(&cargo.args(["--no-default-features", "--features=vmla,cuda"]).output().unwrap());
        let has = |name: &str| crates.lines().any(|line| line.split(' ').next() == Some(name));
        assert_eq!(
            ["yuree-cuda", "yuree-vulkan", "ash", "spirv"].map(has),
            [true, false, false, false]
        );
    }
}

/// The compiler's default Vulkan target lacks 8-bit features, so some int8 models come out wrong
/// on any runtime. Upstream is asked about each model that we get wrong.
#[test]
#[cfg(feature = "vulkan")]
fn each_model_that_upstream_gets_right_on_vulkan_is_right() {
    use std::path::PathBuf;
    use std::{env, fs};

    let path = |name| env::var_os(name).map(PathBuf::from);
    let has_device =
        text(&Command::new(YUREE).arg("devices").output().unwrap()).contains("vulkan://0");
    let (Some(models), Some(tools), true) =
        (path("YUREE_MODELS"), path("YUREE_IREE_BIN"), has_device)
    else {
        return eprintln!(
            "SKIPPED: real models on Vulkan need a Vulkan device, the models and the IREE tools"
        );
    };
    let (scratch, mut right) = (tempfile::tempdir().unwrap(), 0);
    for model in fs::read_dir(models).unwrap() {
        let model = model.unwrap().path();
        let run = |command: &mut Command, last: &str| {
            command.current_dir(&model).args(["--module=vulkan.vmfb", "--device=vulkan"]);
            command.args(["--function=main", "--input=@input.npy", last]).output().unwrap()
        };
        let ours = run(Command::new(YUREE).arg("run"), "--expected_output=@expected.npy");
        if ours.status.success() {
            right += 1;
            continue;
        }
        assert!(text(&ours).contains("did not match"), "{}: {}", model.display(), text(&ours));
        let answer = scratch.path().join("answer.npy");
        let upstream = run(
            &mut Command::new(tools.join("iree-run-module")),
            &format!("--output=@{}", answer.display()),
        );
        assert!(upstream.status.success(), "{}", text(&upstream));
        let [answer, expected] =
            [answer, model.join("expected.npy")].map(|file| fs::read(file).unwrap());
        // The elements follow a header that ends with the file's first newline.
        let elements = |file: &[u8]| file.splitn(2, |&byte| byte == b'\n').nth(1).unwrap().to_vec();
        let is_int8 = String::from_utf8_lossy(&expected).contains("i1'");
        assert!(
            is_int8 && elements(&answer) != elements(&expected),
            "{}: {}",
            model.display(),
            text(&ours)
        );
    }
    assert_ne!(right, 0);
}
