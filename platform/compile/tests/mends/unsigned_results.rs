use yuree_compile::Backend;
use yuree_core::Module;

use crate::harness::{compile, model};

#[test]
fn the_module_itself_says_that_a_result_is_unsigned() {
    let Some(source) = model("quantize_uint8.tflite") else { return };
    let declares_unsigned = |without: &[&str]| {
        let module = compile(&source, Backend::Vmla, without).unwrap();
        let export = Module::parse(&module).unwrap().find_export("main").unwrap();
        export.attribute("iree.abi.declaration").unwrap().ends_with("tensor<8xui8>)")
    };
    assert!(declares_unsigned(&[]));
    assert!(!declares_unsigned(&["unsigned_results"]), "the mend is no longer needed");
}
