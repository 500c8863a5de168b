//! A small assembler for tests that need bytecode which no compiler would emit on request.
//!
//! ```
//! use yuree_conformance::assembler::assemble;
//! use yuree_core::{Runtime, Value};
//!
//! let module = assemble(
//!     "export triangle(n: i32) -> i32
//!        br test(sum = 0)
//!      test:
//!        cond_br n, step, done
//!      step:
//!        sum = add.i32 sum, n
//!        n = sub.i32 n, 1
//!        br test
//!      done:
//!        return sum",
//! );
//! let mut arena = [0; 4096];
//! let mut runtime = Runtime::without_device(&mut arena);
//! runtime.load(&module)?;
//! let outputs = runtime.call("triangle", &[Value::I32(4)])?;
//! assert!(matches!(outputs.get(0)?, Value::I32(10)));
//! # Ok::<(), yuree_core::Error>(())
//! ```
//!
//! A statement ends at a newline or `;`. Commas are optional, and `//` starts a comment.
//!
//! | Statement | Meaning |
//! |---|---|
//! | `func f(a: i64) -> ref, f32` | Starts a function. |
//! | `export f() attributes(key = "value")` | Starts an exported function. |
//! | `import m.f 0i_i [optional]` | Declares an import. Those of `hal` and `vmvx` need no declaration. |
//! | `globals BYTES REFS` | Sizes the module's state. |
//! | `name:` | Starts a block. |
//! | `results = mnemonic operands` | An instruction, with its operands in encoded order. |
//! | `x = call f a, [b, c]` | A call; brackets hold a variadic group. `call.yieldable` ends with a block. |
//! | `bytes 0x89, 0` | Raw bytecode. |
//! | `registers WORDS REFS` | Overrides the function's declared register counts. |
//!
//! | Operand | Meaning |
//! |---|---|
//! | `name` | A register, allocated where it is first written. `~name` moves a ref. |
//! | `%i3`, `%w4`, `%r0` | A chosen 32-bit register, 64-bit pair or ref register. |
//! | `7`, `0xff`, `1.5`, `NaN`, `null`, `"text"`, `$data` | A constant, put in a register on entry. |
//! | `block(x = y)` | A branch target, with the registers to copy on the way, in order. |

mod container;
mod function;
mod imports;
mod registers;
mod syntax;

use container::{Import, ModuleParts};
use function::Function;
use syntax::Statement;

/// Assembles `source` into a `.vmfb` file.
///
/// # Panics
/// If the source is malformed, which is a mistake in the test that wrote it.
pub fn assemble(source: &str) -> Vec<u8> {
    assemble_with(source, &[])
}

/// Like [`assemble`], with named read-only data that the source refers to as `$name`.
pub fn assemble_with(source: &str, data: &[(&str, &[u8])]) -> Vec<u8> {
    let mut module = ModuleParts::default();
    for (name, bytes) in data {
        module.rodata.push((format!("${name}"), bytes.to_vec()));
    }

    // Every header is read before any body, so that a function can call a later one.
    let mut bodies: Vec<Vec<Statement>> = Vec::new();
    for statement in syntax::parse(source) {
        match statement {
            Statement::Header(header) => {
                module.headers.push(header);
                bodies.push(Vec::new());
            }
            Statement::Instruction(line) if line.mnemonic == "import" => {
                module.imports.push(Import {
                    name: line.operands[0].word().to_owned(),
                    signature: line.operands[1].word().to_owned(),
                    optional: line.operands.len() > 2,
                });
            }
            Statement::Instruction(line) if line.mnemonic == "globals" => {
                module.global_bytes = line.operands[0].integer() as i32;
                module.global_refs = line.operands[1].integer() as i32;
            }
            _ => bodies
                .last_mut()
                .expect("code needs a `func` or `export` line before it")
                .push(statement),
        }
    }

    for (index, body) in bodies.iter().enumerate() {
        let code = Function::encode(&mut module, index, body);
        module.code.push(code);
    }
    module.finish()
}
