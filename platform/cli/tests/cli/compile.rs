//! `yuree compile`, and models given where a module is wanted.

use std::fs;
use std::path::Path;

use crate::harness::{Folder, Outcome, TESTS, YUREE, tool, yuree};

const ADD: &str = "--input=4xf32=1,2,3,4 --input=4xf32=0.5 --expected_output=4xf32=1.5,2.5,3.5,4.5";

fn with_compiler() -> Option<Folder> {
    tool("iree-compile").map(|_| Folder::new())
}

fn tflite_models() -> Option<Folder> {
    Folder::with_files_of("tflite_models.py")
}

fn onnx_models() -> Option<Folder> {
    Folder::with_files_of("onnx_models.py")
}

#[track_caller]
fn compile(folder: &Folder, line: &str) {
    folder.yuree(&format!("compile -o m.vmfb {line}")).reports(0, &["Wrote m.vmfb"]);
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn a_tflite_batch_is_fixed_and_other_sizes_follow_from_it() {
    let Some(folder) = tflite_models() else { return };
    compile(&folder, "int8.tflite");
    folder.yuree("run m.vmfb --input=1x2xi8=-7,100").prints("1x2xi8=[-14 127]");

    folder.yuree("compile pixels.tflite -o m.vmfb").reports(1, &["image[?, ?, ?, 1]", "--shape="]);
    compile(&folder, "pixels.tflite --shape=image=3x4x5x1");
    folder.yuree("run m.vmfb --input=@images3.npy --expected_output=@rows3.npy").matches();
    folder.yuree("run pixels.tflite --input=@images1.npy --expected_output=@rows1.npy").matches();
}

#[test]
fn half_weights_stay_half_in_the_module() {
    let Some(folder) = tflite_models() else { return };
    folder.yuree("compile halves.tflite -o m.vmfb").reports(0, &["Checked on vmla"]);
    assert!(folder.read("m.vmfb").len() < folder.read("halves.tflite").len() * 11 / 10);
}

#[test]
fn an_index_outside_a_table_fails_the_call() {
    let Some(folder) = tflite_models() else { return };
    compile(&folder, "embedding.tflite");
    folder.yuree("run m.vmfb --input=2xi32=2,0").prints("2x2xf32=[4 5][0 1]");
    for index in [3, -1, i32::MAX] {
        folder.yuree(&format!("run m.vmfb --input=2xi32=0,{index}")).reports(1, &["out of bounds"]);
    }
}

#[test]
fn an_old_onnx_model_keeps_the_dynamic_sizes_that_are_no_batch() {
    let Some(folder) = onnx_models() else { return };
    compile(&folder, "tokens.onnx");
    folder.yuree("run m.vmfb --input=*tokens1x3.npz --expected_output=@y1x3.npy").matches();
    folder.yuree("run m.vmfb --input=1x7x4xf32 --input=1x7x4xf32 --output=").reports(0, &[]);
    folder.yuree("run m.vmfb --input=1x7x4xf32 --input=1x5x4xf32").reports(1, &["length"]);
    folder.yuree("run m.vmfb --input=*swapped1x3.npz --expected_output=@y1x3.npy").matches();
    folder.yuree("run m.vmfb --input=*tokens2x5.npz").reports(1, &["a must be 1x?x4xf32"]);

    compile(&folder, "split.onnx --shape=batch=2 --shape=length=5 --external_weights=w=1.irpa");
    let run = "run m.vmfb --input=*tokens2x5.npz --expected_output=@y2x5.npy";
    folder.yuree(run).reports(1, &["--parameters=FILE"]);
    folder.yuree(&format!("{run} --parameters=w=1.irpa")).matches();
    let report = folder.yuree("inspect m.vmfb");
    report.reports(0, &[]);
    assert!(report.stdout.contains("--parameters=FILE"), "{report:#?}");
}

#[test]
fn shapes_that_cannot_be_are_refused_before_compiling() {
    let Some(folder) = onnx_models() else { return };
    for (flags, words) in [
        ("--shape=2x5x3", "a[batch, length, 4], which 2x5x3 does not fit"),
        ("--shape=2x5x4 --shape=[2,6,4]", "`length` cannot be both 5 and 6"),
        ("--shape=width=3", "`width` matches no input or dimension"),
        ("--shape=1x5x4xf32", "sizes alone"),
    ] {
        folder.yuree(&format!("compile tokens.onnx -o m.vmfb {flags}")).reports(2, &[words]);
    }
    folder.yuree("run tokens.onnx --input=1x5x4xf32").reports(1, &["b[batch, length, 4]", "got 1"]);
    fs::remove_file(folder.path("split.data")).unwrap();
    folder.yuree("compile split.onnx -o m.vmfb").reports(1, &["weights in split.data"]);
}

#[test]
fn unsigned_integers_stay_unsigned() {
    let Some((tflite, onnx)) = tflite_models().zip(onnx_models()) else { return };
    let outcome = tflite.yuree("run uint8.tflite --input=1x2xui8=100,3");
    assert!(outcome.stdout.ends_with("1x2xui8=[200 6]\n"), "{outcome:#?}");
    tflite.yuree("run int8.tflite --input=1x2xui8=200").reports(1, &["si8", "ui8", "numpy.int8"]);
    let outcome = onnx.yuree("run casts.onnx --input=2xi64=200,3 --output=- --output=-");
    assert!(
        outcome.stdout.ends_with("2xi32=200 3\nhal.buffer_view\n2xui8=200 3\n"),
        "{outcome:#?}"
    );
}

#[test]
fn an_unsupported_operation_is_named_and_the_old_module_stays() {
    let Some((tflite, onnx)) = tflite_models().zip(onnx_models()) else { return };
    tflite.write("typo.mlir", "func.func @f() {\n  arith.juggle\n}");
    for (folder, model, name) in [
        (&tflite, "custom.tflite", "Juggle (custom) is not supported"),
        (&tflite, "diagonal.tflite", "MATRIX_DIAG is not supported"),
        (&tflite, "misfit.tflite", "ADD (operator 1): shape mismatch"),
        (&onnx, "custom.onnx", "support onnx.Juggle"),
        (&tflite, "typo.mlir", "typo.mlir:2:3: custom op 'arith.juggle'"),
    ] {
        folder.write("m.vmfb", "old");
        let outcome = folder.yuree(&format!("compile {model} -o m.vmfb"));
        outcome.reports(1, &[name]);
        assert!(outcome.stderr.lines().count() < 6, "{outcome:#?}");
        assert_eq!(folder.read("m.vmfb"), b"old");
    }
}

#[test]
fn a_model_cut_or_changed_anywhere_is_no_panic() {
    let Some((tflite, onnx)) = tflite_models().zip(onnx_models()) else { return };
    for (folder, name) in [(tflite, "int8.tflite"), (onnx, "casts.onnx")] {
        let whole = folder.read(name);
        for index in (8..whole.len()).step_by(7) {
            let changed = [&whole[..index], &[0xff], &whole[index + 1..]].concat();
            for model in [&whole[..index], &changed] {
                folder.write(name, model);
                folder.yuree(&format!("compile {name} -o m.vmfb --tools=absent")).reports(1, &[]);
            }
        }
    }
}

#[test]
fn f64_stays_f64_in_text_and_in_bytecode() {
    let Some(optimiser) = tool("iree-opt") else { return };
    let folder = Folder::new();
    let source = String::from_utf8(folder.read("add.mlir")).unwrap().replace("f32", "f64");
    folder.write("-a $(b); é.mlir", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    folder.write("plain.mlir", source);
    Outcome::of(&mut folder.command(optimiser, "plain.mlir --emit-bytecode -o a.mlirbc"))
        .reports(0, &[]);
    let flags = "--input=4xf64=1 --input=4xf64=0x1p-40 --expected_output=4xf64=0x1.0000000001p0";
    for model in ["--module=-a $(b); é.mlir", "a.mlirbc"] {
        let mut command = folder.command(YUREE, &format!("run {flags} --equality_mode=exact"));
        Outcome::of(command.arg(model)).matches();
    }
}

#[test]
fn one_module_serves_several_drivers() {
    let Some(folder) = with_compiler() else { return };
    compile(&folder, "add.mlir --driver=VMLA,cuda,vulkan --driver=cpu --target=sm_90");
    let module = folder.read("m.vmfb");
    assert!(holds(&module, ".target sm_80"));
    assert!(!holds(&module, "add.mlir"), "a module must not give away paths");
    let report = folder.yuree("inspect m.vmfb").stdout;
    for format in ["vmvx-bytecode-fb", "embedded-elf-", "cuda-nvptx-fb", "vulkan-spirv-fb"] {
        assert!(report.contains(format), "{report}");
    }
    folder.yuree(&format!("run m.vmfb --device=vmla {ADD}")).matches();
    #[cfg(feature = "cpu")]
    folder.yuree(&format!("run m.vmfb --device=cpu {ADD}")).matches();
}

#[test]
fn firmware_gets_static_kernels_that_call_arm_s_own_helpers() {
    let Some(folder) = with_compiler() else { return };
    folder
        .yuree("compile add.mlir -o m.vmfb --driver=cpu --target=cortex-m0")
        .reports(1, &["--static_kernels"]);
    compile(&folder, "add.mlir --target=thumbv7em-none-eabi --static_kernels=k.o");
    assert!(holds(&folder.read("k.o"), "__aeabi_fadd"));
    assert!(holds(&folder.read("k.h"), "_library_query"));

    compile(&folder, "torch.mlir --driver=cpu --target=thumbv7em-none-eabihf");
    folder
        .yuree("run m.vmfb --function=dynamic --input=1xf32")
        .reports(1, &["embedded-elf-unknown", "vmvx-bytecode-fb"]);
    let report = folder.yuree("inspect m.vmfb").stdout;
    assert!(
        report.contains("main(tensor<2x3xf32>, tensor<3xi32>) -> (tensor<2x3xf32>)"),
        "{report}"
    );
    folder
        .yuree("compile add.mlir -o m.vmfb --driver=cpu --target=cortex-m44")
        .reports(1, &["does not know the target `cortex-m44`"]);
}

#[cfg(feature = "cpu")]
#[test]
fn inspect_runs_native_kernels_only_when_asked() {
    let Some(folder) = with_compiler() else { return };
    compile(&folder, "add.mlir --driver=cpu");
    folder.yuree("inspect m.vmfb --json").reports(0, &["--device=cpu"]);
    let report = folder.yuree("inspect m.vmfb --json --device=cpu").stdout;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["weight_bytes"], 0);
    let bytes = report["arena_bytes"].as_u64().unwrap();
    folder.yuree(&format!("run m.vmfb --device=cpu {ADD} --arena={bytes}")).matches();
    folder
        .yuree(&format!("run m.vmfb --device=cpu {ADD} --arena={}", bytes - 1))
        .reports(1, &["arena is full"]);
}

#[test]
fn a_model_is_compiled_again_only_when_it_or_its_shapes_change() {
    let Some(folder) = onnx_models() else { return };
    let compiles = |inputs: &str, size: &str| {
        let line =
            format!("run split.onnx --input=*{inputs}{size}.npz --expected_output=@y{size}.npy");
        let outcome = folder.yuree(&line);
        (outcome.stderr.contains("Compiling"), outcome.status == Some(0))
    };
    assert_eq!(compiles("tokens", "1x3"), (true, true));
    // The arrays go by their names, not their order.
    assert_eq!(compiles("swapped", "1x3"), (false, true));
    assert_eq!(compiles("tokens", "2x5"), (true, true));
    folder.write("split.data", vec![0; folder.read("split.data").len()]);
    assert_eq!(compiles("tokens", "1x3"), (true, false));
}

#[test]
fn a_damaged_cache_entry_is_compiled_again() {
    let Some(folder) = with_compiler() else { return };
    folder.yuree(&format!("run add.mlir {ADD}")).matches();
    let mut files = fs::read_dir(folder.path("cache")).unwrap().map(|it| it.unwrap().path());
    let entry = files.find(|path| path.extension().is_some_and(|it| it == "vmfb")).unwrap();
    let whole = fs::read(&entry).unwrap();
    let (head, tail) = whole.split_at(whole.len() / 2);
    let flipped = [head, &[!tail[0]], &tail[1..]].concat();
    for damaged in [head.to_vec(), [head, &vec![0; tail.len()]].concat(), flipped] {
        fs::write(&entry, damaged).unwrap();
        let outcome = folder.yuree(&format!("run add.mlir {ADD}"));
        outcome.matches();
        outcome.reports(0, &["Compiling add.mlir"]);
    }
}

#[test]
fn a_module_of_several_kernels_runs_on_each_of_its_drivers() {
    let Some(folder) = with_compiler() else { return };
    let digits = Path::new(TESTS).join("../../../examples/digits");
    for file in ["digits.mlir", "sample.npy"] {
        fs::copy(digits.join(file), folder.path(file)).unwrap();
    }
    let devices = folder.yuree("devices").stdout;
    for drivers in ["vmla,cpu", "vmla,cuda", "vmla,vulkan", "cpu,vulkan"] {
        compile(&folder, &format!("digits.mlir --driver={drivers}"));
        for driver in drivers.split(',') {
            if devices.contains(&format!("{driver}://0")) {
                let flags = "--input=@sample.npy --output=- --output=";
                folder.yuree(&format!("run m.vmfb --device={driver} {flags}")).prints("i32=3");
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_leaves_no_compiler_running_and_no_files() {
    use std::process::{Command, Stdio};
    use std::thread::sleep;
    use std::time::Duration;

    let wait_until = |is_done: &dyn Fn() -> bool| {
        assert!((0..6000).any(|_| is_done() || {
            sleep(Duration::from_millis(10));
            false
        }));
    };
    let Some(folder) = with_compiler() else { return };
    // The compiler waits for ever to read these flags.
    Outcome::of(&mut folder.command("mkfifo", "flags")).reports(0, &[]);
    let scratch = folder.path("scratch");
    fs::create_dir(&scratch).unwrap();
    let running = |program: &str| {
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let mut lines = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
        lines.any(|line| holds(&line, program) && holds(&line, scratch.to_str().unwrap()))
    };
    for signal in ["INT", "TERM", "KILL"] {
        // A shell's background job would otherwise pass on that it ignores SIGINT.
        let mut command = folder.command("env", "--default-signal=INT");
        command.arg(YUREE).args("compile add.mlir -o m.vmfb -- @flags".split(' '));
        let mut yuree = command.env("TMPDIR", &scratch).stderr(Stdio::null()).spawn().unwrap();
        wait_until(&|| running("iree-compile"));
        let kill = format!("kill -s {signal} {}", yuree.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert!(!yuree.wait().unwrap().success());
        wait_until(&|| !running("iree-compile") && !running("python"));
        assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
    }
}

/// pipx and uv put links to the scripts in a folder that has no Python.
#[cfg(unix)]
#[test]
fn the_tools_may_be_links() {
    let Some(compiler) = tool("iree-compile") else { return };
    let folder = Folder::new();
    std::os::unix::fs::symlink(compiler, folder.path("iree-compile")).unwrap();
    folder.yuree("compile add.mlir -o m.vmfb --tools=.").reports(0, &["Wrote m.vmfb"]);
}

#[test]
fn a_missing_tool_gets_the_line_that_installs_the_tested_release() {
    let Some((tflite, onnx)) = tflite_models().zip(onnx_models()) else { return };
    let pins =
        fs::read_to_string(Path::new(TESTS).join("../../../xtask/requirements.txt")).unwrap();
    let pin = |name| pins.lines().find(|line| line.starts_with(name)).unwrap_or(name);
    for (folder, line, importer) in
        [(tflite, "compile int8.tflite -o m.vmfb", ""), (onnx, "run casts.onnx", pin("onnx=="))]
    {
        let mut command = folder.command(YUREE, line);
        let install = format!("pip install {} {importer}", pin("iree-base-compiler"));
        Outcome::of(command.env_remove("YUREE_IREE_BIN").env("PATH", folder.path("absent")))
            .reports(1, &["is not on the PATH", install.trim_end()]);
    }
}

#[test]
fn mistakes_show_before_any_tool_runs() {
    for (line, status, words) in [
        ("add.mlir -o ./add.mlir", 2, "that is the model"),
        ("add.mlir -o absent/m.vmfb", 1, "cannot write absent/m.vmfb"),
        ("add.mlir -o .", 1, "it is a folder"),
        ("add.mlir -o k.h --static_kernels=k.o", 2, "another of the outputs"),
        ("add.mlir -o m.vmfb --driver=vmla,cpu --static_kernels=k.o", 2, "cpu driver alone"),
        ("add.mlir -o m.vmfb --driver=tpu", 2, "vmla, cpu, cuda, vulkan"),
        ("add.mlir -o m.vmfb --target=sm_86", 2, "add cuda to --driver"),
        ("add.mlir -o m.vmfb --driver=cpu --target=wasm32", 2, "--static_kernels"),
        ("add.mlir -o m.vmfb --shape=4", 2, "MLIR states its own types"),
        ("add.vmfb -o m.vmfb", 2, "to make a program of it, give -o FILE.vmla"),
        ("add.mlir -o m.vmfb", 1, "iree-compile is not in absent"),
    ] {
        yuree(&format!("compile --tools=absent {line}")).reports(status, &[words]);
    }
}

#[cfg(feature = "vulkan")]
#[test]
fn int8_models_are_exact_on_vulkan() {
    let Some(folder) = tflite_models() else { return };
    if !folder.yuree("devices").stdout.contains("vulkan://0") {
        return crate::harness::skip("an int8 model on Vulkan, as there is no device");
    }
    folder
        .yuree("run dense.tflite --device=vulkan --input=@bytes.npy --expected_output=@sums.npy")
        .matches();
    let product = "func.func @f(%a: tensor<64x16xi8>, %b: tensor<16x32xi8>) -> tensor<64x32xi32> {
        %zeros = arith.constant dense<0> : tensor<64x32xi32>
        %product = linalg.matmul ins(%a, %b : tensor<64x16xi8>, tensor<16x32xi8>)
            outs(%zeros : tensor<64x32xi32>) -> tensor<64x32xi32>
        return %product : tensor<64x32xi32>
    }";
    folder.write("product.mlir", product);
    let values = "--input=64x16xi8=-2 --input=16x32xi8=3 --expected_output=64x32xi32=-96";
    folder.yuree(&format!("run product.mlir --device=vulkan {values}")).matches();
}

#[test]
fn vulkan_kernels_that_would_lose_a_sign_are_refused() {
    let Some(folder) = with_compiler() else { return };
    let product =
        "func.func @f(%a: tensor<16x16xi16>, %b: tensor<16x16xi16>) -> tensor<16x16xi32> {
        %zeros = arith.constant dense<0> : tensor<16x16xi32>
        %product = linalg.matmul ins(%a, %b : tensor<16x16xi16>, tensor<16x16xi16>)
            outs(%zeros : tensor<16x16xi32>) -> tensor<16x16xi32>
        return %product : tensor<16x16xi32>
    }";
    folder.write("product.mlir", product);
    let outcome = folder.yuree("compile product.mlir --driver=vulkan -o product.vmfb");
    outcome.reports(1, &["matmul_16x16x16_i16xi16xi32 wrongly", "another driver"]);
    let values = "--input=16x16xi16=-2 --input=16x16xi16=3 --expected_output=16x16xi32=-96";
    folder.yuree(&format!("run product.mlir {values}")).matches();
    if folder.yuree("devices").stdout.contains("vulkan://0") {
        compile(&folder, "product.mlir --driver=vulkan --without_mend=vulkan_lost_signs");
        let outcome = folder.yuree(&format!("run m.vmfb --device=vulkan {values}"));
        assert!(outcome.stdout.contains("[FAILED]"), "the mend is no longer needed: {outcome:#?}");
    }
}

#[test]
fn check_compiles_its_tests() {
    let Some(folder) = with_compiler() else { return };
    let test = "func.func @untrue() {
        %false = util.unfoldable_constant 0 : i32
        check.expect_true(%false) : i32
        return
    }";
    folder.write("tests.mlir", test);
    let outcome = folder.yuree("check tests.mlir");
    outcome.reports(1, &["Compiling tests.mlir"]);
    assert!(outcome.stdout.contains("untrue"), "{outcome:#?}");
}
