//! Has a C compiler hold our declarations against NVIDIA's `cuda.h`, from their Python package.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use yuree_conformance::skip;

use super::DECLARED;

const PACKAGE: &str = "nvidia-cuda-runtime-cu12==12.9.79";

pub struct Declared {
    pub numbers: &'static [(&'static str, &'static str)],
    pub handles: &'static [(&'static str, usize)],
    pub structures: &'static [Structure],
    pub constants: &'static [(&'static str, i64)],
    pub functions: &'static [Function],
}

pub struct Structure {
    pub name: &'static str,
    pub size: usize,
    /// The name, type and offset of each.
    pub fields: &'static [(&'static str, &'static str, usize)],
}

pub struct Function {
    pub name: &'static str,
    pub symbol: &'static str,
    /// If the header gives the name to a later version, the type of a pointer to this one.
    pub old_type: &'static str,
    pub arguments: &'static [&'static str],
}

#[test]
fn declarations_match_the_header() {
    let Some(tools) = env::var_os("YUREE_IREE_BIN") else {
        return skip(
            "the check against cuda.h needs YUREE_IREE_BIN, which `cargo xtask test` sets",
        );
    };
    let folder = fetch_header(Path::new(&tools));
    let compile = |source: &str| {
        fs::write(folder.join("check.c"), source).unwrap();
        let mut compiler = Command::new("cc");
        compiler.current_dir(&folder).args(["-Invidia/cuda_runtime/include", "-fsyntax-only"]);
        let output = compiler.arg("check.c").output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
    };
    let source = assertions();
    assert_eq!(compile(&source), (true, String::new()));
    for (right, wrong) in [
        ("cuMemAlloc_v2", "cuMemAlloc"),
        ("size_t, CUstream", "int, CUstream"),
        (", pitch)", ", width)"),
        ("_v10000", "_v12000"),
    ] {
        assert!(!compile(&source.replace(right, wrong)).0, "{wrong} went unnoticed");
    }
}

/// Installs the package under `target/`, unless an earlier run has.
fn fetch_header(tools: &Path) -> PathBuf {
    let test = env::current_exe().unwrap();
    let folder = test.ancestors().nth(3).unwrap().join(PACKAGE.replace("==", "-"));
    if !folder.join("nvidia/cuda_runtime/include/cuda.h").exists() {
        let mut pip = Command::new(tools.join("pip"));
        pip.args(["install", "--quiet", "--disable-pip-version-check", "--no-deps", PACKAGE]);
        assert!(pip.arg("--target").arg(&folder).status().unwrap().success(), "{pip:?} failed");
    }
    folder
}

fn assertions() -> String {
    let mut source = String::from(
        "#include <cudaTypedefs.h>\n#define TEXT(name) #name\n#define SYMBOL(name) TEXT(name)\n",
    );
    let mut require = |condition: String| {
        writeln!(source, "_Static_assert({condition}, {condition:?});").unwrap();
    };
    for (name, representation) in DECLARED.numbers {
        require(format!("sizeof({name}) == sizeof({})", in_c(representation)));
    }
    for (name, size) in DECLARED.handles {
        require(format!("sizeof({name}) == {size}"));
    }
    for (name, value) in DECLARED.constants {
        require(format!("{name} == {value}"));
    }
    let same = |one: &str, other: &str| format!("__builtin_types_compatible_p({one}, {other})");
    for Structure { name, size, fields } in DECLARED.structures {
        require(format!("sizeof({name}) == {size}"));
        for (field, its_type, offset) in *fields {
            require(format!("__builtin_offsetof({name}, {field}) == {offset}"));
            require(same(&format!("__typeof__((({name} *)0)->{field})"), &in_c(its_type)));
        }
    }
    for Function { name, symbol, old_type, arguments } in DECLARED.functions {
        let arguments = Vec::from_iter(arguments.iter().map(|it| in_c(it))).join(", ");
        if old_type.is_empty() {
            require(format!("__builtin_strcmp(SYMBOL({name}), \"{symbol}\") == 0"));
            require(same(&format!("__typeof__({name})"), &format!("CUresult({arguments})")));
        } else {
            require(same(old_type, &format!("CUresult (*)({arguments})")));
        }
    }
    source
}

fn in_c(rust: &str) -> String {
    match rust.trim().split_once(' ') {
        Some(("*mut", target)) => format!("{} *", in_c(target)),
        Some(("*const", target)) => format!("{} const *", in_c(target)),
        _ => match rust {
            "c_uchar" => "unsigned char",
            "c_uint" => "unsigned int",
            "u64" => "unsigned long long",
            "usize" => "size_t",
            _ => rust.trim_start_matches("c_"),
        }
        .to_owned(),
    }
}
