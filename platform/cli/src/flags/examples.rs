//! The examples at the end of each `--help`.

pub const OVERVIEW: &str = "Examples:
  yuree compile model.tflite -o model.vmfb
  yuree run model.vmfb --input=@input.npy
  yuree run model.onnx --device=cpu --input=@input.npy";

pub const COMPILE: &str = "Examples:
  yuree compile model.tflite -o model.vmfb
  yuree compile model.tflite -o model.vmla
  yuree compile model.onnx -o model.vmfb --driver=cpu,vulkan --shape=1x3x224x224
  yuree compile model.onnx -o model.vmfb --shape=sequence=128 --external_weights=model.irpa
  yuree compile model.tflite -o model.vmfb --target=cortex-m4 --static_kernels=kernels.o
  yuree compile model.mlir -o model.vmfb --driver=cpu -- --iree-opt-level=O3";

pub const VERIFY: &str = "Examples:
  yuree verify model.tflite
  yuree verify model.onnx model.vmfb --input=@input.npy";

pub const RUN: &str = "Examples:
  yuree run add.vmfb --input=4xf32=1,2,3,4 --input=4xf32=0.5
  yuree run model.vmfb --input=@input.npy --output=@result.npy
  yuree run model.vmfb --input=@input.npy --expected_output=@expected.npy
  yuree run model.vmfb --each --input=@frames.npy --output=@scores.npy
  yuree run model.onnx --device=cpu --input=@inputs.npz:ids --input=@inputs.npz:mask";

pub const BENCH: &str = "Examples:
  yuree bench model.vmfb --input=@input.npy --threads=1 --json
  yuree bench model.tflite --input=@input.npy --profile";

pub const INSPECT: &str = "Memory is measured by calling each function on zeros. One with dynamic \
shapes needs --input.

Examples:
  yuree inspect model.vmfb
  yuree inspect model.vmfb --function=encode --input=1x128xi64 --json
  yuree inspect native.vmfb --device=cpu
  yuree inspect model.vmfb --disassemble";

pub const COMPLETIONS: &str = "Examples:
  yuree completions bash > ~/.local/share/bash-completion/completions/yuree
  yuree completions fish > ~/.config/fish/completions/yuree.fish";

#[test]
fn every_example_parses() {
    let lines = [OVERVIEW, COMPILE, VERIFY, RUN, BENCH, INSPECT, COMPLETIONS]
        .into_iter()
        .flat_map(str::lines);
    for line in lines.filter_map(|line| line.strip_prefix("  yuree ")) {
        let words = line.split(' ').take_while(|&word| word != ">");
        assert!(<super::Cli as clap::Parser>::try_parse_from(words).is_ok(), "{line}");
    }
}
