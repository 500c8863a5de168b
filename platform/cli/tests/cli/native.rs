//! Native kernels for other processors.

use object::{Object, ObjectSection, ObjectSymbol};

use crate::harness::{Folder, tool};

/// Its kernel can use the DSP extension, double precision and vectors.
const OPTIONAL: &str = "func.func @main(%x: tensor<8x8xi8>, %y: tensor<8xf64>)
        -> (tensor<8x8xi32>, tensor<8xf64>) {
    %zeros = arith.constant dense<0> : tensor<8x8xi32>
    %sums = linalg.matmul ins(%x, %x : tensor<8x8xi8>, tensor<8x8xi8>)
        outs(%zeros : tensor<8x8xi32>) -> tensor<8x8xi32>
    %squares = arith.mulf %y, %y : tensor<8xf64>
    return %sums, %squares : tensor<8x8xi32>, tensor<8xf64>
}";

fn folder() -> Option<Folder> {
    tool("iree-compile")?;
    let folder = Folder::new();
    std::fs::write(folder.path("optional.mlir"), OPTIONAL).unwrap();
    Some(folder)
}

fn compile(folder: &Folder, rest: &str) {
    folder.yuree(&format!("compile -o m.vmfb {rest}")).reports(0, &[]);
}

/// The names of an object's global symbols that it defines, or else of those that it needs.
fn symbols(bytes: &[u8], are_defined: bool) -> Vec<String> {
    let file = object::File::parse(bytes).unwrap();
    let symbols = file.symbols().filter(|it| it.is_global() && it.is_undefined() != are_defined);
    symbols.map(|it| it.name().unwrap().to_owned()).collect()
}

#[test]
fn optional_instructions_are_used_only_when_named() {
    // Tags of Arm's build attributes, each with the value that allows an option.
    const DSP: [u8; 2] = [46, 1];
    const INTEGER_VECTORS: [u8; 2] = [48, 1];
    let Some(folder) = folder() else { return };
    let options = |targets: &str| {
        let targets = targets.replace(' ', " --target=");
        compile(&folder, &format!("optional.mlir --static_kernels=k.o --target={targets}"));
        let bytes = folder.read("k.o");
        let file = object::File::parse(&*bytes).unwrap();
        let attributes = file.section_by_name(".ARM.attributes").unwrap().data().unwrap();
        // The names of the architecture and the processor come first.
        let name_end = attributes.windows(8).position(|it| it == b"cortex-m").unwrap() + 8;
        let allows = |tag| attributes[name_end..].windows(2).any(|it| it == tag);
        let has_doubles = !symbols(&bytes, false).contains(&"__aeabi_dmul".into());
        (allows(DSP), has_doubles, allows(INTEGER_VECTORS))
    };
    assert_eq!(options("thumbv8m.main-none-eabihf"), (false, false, false));
    assert_eq!(options("cortex-m33+dsp"), (true, false, false));
    assert_eq!(options("cortex-m7"), (false, false, false));
    assert_eq!(options("cortex-m7+fp64"), (false, true, false));
    assert_eq!(options("cortex-m55 thumbv8.1m.main-none-eabi"), (true, false, false));
    assert_eq!(options("cortex-m55+mve"), (true, false, true));
    folder
        .yuree("compile add.mlir -o m.vmfb --driver=cpu --target=thumbv8.1m.main-none-eabi+mve")
        .reports(2, &["+mve needs a triple that ends in eabihf"]);
}

#[test]
fn static_kernels_are_named_after_their_file() {
    let Some(folder) = folder() else { return };
    // One has several kernels, and the other one.
    for (model, object, name) in
        [("optional", "wake-word.o", "wake_word_linked"), ("add", "2d.o", "_2d_linked")]
    {
        compile(&folder, &format!("{model}.mlir --target=cortex-m4 --static_kernels={object}"));
        let defined = symbols(&folder.read(object), true);
        assert_eq!(defined, [format!("{name}_library_query")]);
        assert!(folder.read("m.vmfb").windows(name.len()).any(|it| it == name.as_bytes()));
    }
}

#[test]
#[cfg(feature = "cpu")]
fn kernels_that_cannot_run_here_are_given_the_arena_of_those_that_can() {
    let Some(folder) = folder() else { return };
    let arena = |flags: &str| {
        let report = folder.yuree(&format!("inspect m.vmfb --json {flags}")).stdout;
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["arena_bytes"].as_u64().unwrap()
    };
    compile(&folder, "optional.mlir --driver=cpu");
    let measured = arena("--device=cpu");
    compile(&folder, "optional.mlir --static_kernels=k.o");
    assert_eq!(arena(""), measured);
}
