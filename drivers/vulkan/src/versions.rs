//! Gives the compiler's SPIR-V the version that its contents need.

use spirv::{Capability, Decoration, Op, StorageClass};

use crate::code::{Code, Instruction, SPIRV_1_4, SPIRV_1_5, SPIRV_1_6};

const DOT_PRODUCTS: &[u8; 28] = b"SPV_KHR_integer_dot_product\0";

pub fn correct(code: &mut Code) {
    // The compiler chooses 1.6, which Vulkan 1.2 lacks, for what was an extension before.
    if code.version == SPIRV_1_6
        && code.has(Capability::DotProduct)
        && !code.has(Capability::CooperativeMatrixKHR)
    {
        let name = DOT_PRODUCTS.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let name = Vec::from_iter(name);
        if code.all(Op::Extension).all(|it| it != name) {
            let at = code.instructions.iter().take_while(|it| it.is(Op::Capability)).count();
            code.instructions.insert(at, Instruction::new(Op::Extension, &name));
        }
        code.version = SPIRV_1_5;
    }

    // It also uses what came with 1.4 in earlier versions: promises that sums do not wrap, and buffers
    // in an entry point's interface. Only the old kind of buffer would not be valid there.
    let is_old = |operands: &[u32]| operands.get(1) == Some(&(Decoration::BufferBlock as u32));
    if code.version < SPIRV_1_4
        && code.all(Op::EntryPoint).count() == 1
        && !code.all(Op::Decorate).any(is_old)
    {
        code.version = SPIRV_1_4;
        list_all_variables(code);
    }
}

/// From 1.4 on, an entry point lists every global variable that it uses.
fn list_all_variables(code: &mut Code) {
    let globals = code.all(Op::Variable).filter_map(|operands| match *operands {
        [_, id, class, ..] if class != StorageClass::Function as u32 => Some(id),
        _ => None,
    });
    let globals = Vec::from_iter(globals);
    for entry in code.instructions.iter_mut().filter(|it| it.is(Op::EntryPoint)) {
        // The list follows a model, a function, and a name that ends with a zero.
        let name = entry.operands.iter().skip(2).take_while(|&word| word >> 24 != 0).count() + 1;
        entry.operands.truncate(2 + name);
        entry.operands.extend(&globals);
    }
}

#[test]
fn dot_products_need_only_what_vulkan_1_2_takes() {
    let module =
        yuree_core::Module::parse(include_bytes!("../tests/fixtures/products.vmfb")).unwrap();
    let executable = module.constants().find(|bytes| bytes.starts_with(b"VKE1")).unwrap();
    let code = crate::format::shaders(executable).unwrap().next().unwrap().unwrap().code;
    assert!(code.has(Capability::DotProduct));
    assert_eq!(code.version, SPIRV_1_5);
}
