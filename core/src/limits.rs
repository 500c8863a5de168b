//! Caps on what a module, or an embedder, may ask for. Each is well above what real models need.

/// Dimensions of a tensor that crosses the embedding interface or lives in a buffer view.
pub const RANK: usize = 10;
/// Names of dimensions in a function's stored signature.
pub const NAMED_DIMENSIONS: usize = 64;
/// Bytecode calls that are active at once.
pub const CALL_DEPTH: u32 = 256;
/// Elements of a list.
pub const LIST_LENGTH: u32 = 1 << 22;
/// Ref globals of a module.
pub const REF_GLOBALS: u32 = 1 << 22;
/// Bytes in the name of a module, a function, a type or a parameter.
pub const NAME_LENGTH: usize = 1024;
/// Attributes of an exported function.
pub const ATTRIBUTES: usize = 64;
/// Arguments and results of a function, together.
pub const SIGNATURE_LENGTH: usize = 4096;
/// Bindings of a dispatch.
pub const DISPATCH_BINDINGS: usize = 256;
/// Unsignalled fences in a join.
pub const JOINED_FENCES: usize = 1024;
/// Devices of a runtime, and drivers in a registry.
pub const DEVICES: usize = 4;
/// Native modules that an embedder adds to a runtime.
pub const NATIVE_MODULES: usize = 6;
/// Bytecode modules that are linked together.
pub const MODULES: usize = 8;
/// Imports of a module that is linked on top of others.
pub const LINKED_IMPORTS: usize = 1024;
/// Parameter files of a runtime.
pub const PARAMETER_FILES: usize = 16;
/// Inputs of one call that are borrowed. Further ones are copied into the arena.
pub const BORROWED_INPUTS: usize = 14;
