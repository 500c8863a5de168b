//! The `yuree` binary with CUDA's library missing or stood in for, and with Vulkan on any device.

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

#[test]
#[cfg(feature = "cuda")]
fn a_model_is_compiled_for_the_card_that_is_there() {
    if std::env::var_os("YUREE_IREE_BIN").is_none() {
        return eprintln!("SKIPPED: compiling for a card needs the IREE tools");
    }
    let folder = tempfile::tempdir().unwrap();
    let model = "func.func @main(%x: tensor<128x128xf16>) -> tensor<128x128xf16> {
        %y = linalg.matmul ins(%x, %x : tensor<128x128xf16>, tensor<128x128xf16>)
            outs(%x : tensor<128x128xf16>) -> tensor<128x128xf16>
        return %y : tensor<128x128xf16>
    }";
    std::fs::write(folder.path().join("model.mlir"), model).unwrap();
    // Like the real driver, the double refuses kernels for a later card.
    let double = yuree_cuda_double::Double::new();
    let mut yuree = Command::new(YUREE);
    yuree.current_dir(&folder).env("YUREE_CACHE", folder.path());
    yuree.env("YUREE_CUDA_LIBRARY", double.path()).env(yuree_cuda_double::ARCHITECTURE, "75");
    yuree.args(["run", "model.mlir", "--device=cuda://0", "--input=128x128xf16", "--output="]);
    let output = yuree.output().unwrap();
    assert!(output.status.success() && text(&output).contains("cuda (sm_75)"), "{}", text(&output));
}

/// A manifest can pass any driver off as one that translates to another API, as MoltenVK does.
#[test]
#[cfg(all(feature = "vulkan", target_os = "linux"))]
fn a_portability_driver_is_listed() {
    let lists_lavapipe = |is_portability_driver: bool| {
        let folder = tempfile::tempdir().unwrap();
        let (path, library) = (folder.path().join("driver.json"), "libvulkan_lvp.so");
        let manifest = serde_json::json!({"file_format_version": "1.0.1", "ICD": {
            "library_path": library,
            "api_version": "1.3.0",
            "is_portability_driver": is_portability_driver,
        }});
        std::fs::write(&path, manifest.to_string()).unwrap();
        let devices = Command::new(YUREE).arg("devices").env("VK_DRIVER_FILES", path).output();
        text(&devices.unwrap()).contains("vulkan://0  llvmpipe")
    };
    if !lists_lavapipe(false) {
        return eprintln!("SKIPPED: a portability driver, as lavapipe is not installed");
    }
    assert!(lists_lavapipe(true));
}

#[test]
#[cfg(feature = "vulkan")]
fn each_model_is_right_on_vulkan() {
    let has_device =
        text(&Command::new(YUREE).arg("devices").output().unwrap()).contains("vulkan://0");
    let (Some(models), true) = (std::env::var_os("YUREE_MODELS"), has_device) else {
        return eprintln!("SKIPPED: real models on Vulkan need a Vulkan device and the models");
    };
    let models = Vec::from_iter(std::fs::read_dir(models).unwrap().map(|it| it.unwrap().path()));
    assert!(!models.is_empty());
    for model in models {
        let mut yuree = Command::new(YUREE);
        yuree.current_dir(&model).args(["run", "vulkan.vmfb", "--device=vulkan"]);
        let output = yuree.args(["--input=@input.npy", "--expected_output=@expected.npy"]).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}: {}", model.display(), text(&output));
    }
}
