//! The `llvm-cpu` flags for a triple, as Rust or LLVM spells it, or for a processor's name.

/// Each Cortex-M with its architecture, whether it usually has a floating-point unit, and the other
/// options that LLVM takes it to have. The first of an architecture stands for all of it.
const CORTEX_M: [(&str, &str, bool, &[&str]); 11] = [
    ("cortex-m0", "thumbv6m", false, &[]),
    ("cortex-m0plus", "thumbv6m", false, &[]),
    ("cortex-m1", "thumbv6m", false, &[]),
    ("cortex-m3", "thumbv7m", false, &[]),
    ("cortex-m4", "thumbv7em", true, &[]),
    ("cortex-m7", "thumbv7em", true, &["fp64"]),
    ("cortex-m23", "thumbv8m.base", false, &[]),
    ("cortex-m33", "thumbv8m.main", true, &["dsp"]),
    ("cortex-m35p", "thumbv8m.main", true, &["dsp"]),
    ("cortex-m55", "thumbv8.1m.main", true, &["mve", "fp64"]),
    ("cortex-m85", "thumbv8.1m.main", true, &["mve", "fp64"]),
];

const SOFT_FLOAT: &str = "+soft-float";

const ARCHITECTURES: [&str; 9] =
    ["x86_64", "i586", "i686", "aarch64", "arm", "thumb", "riscv32", "riscv64", "wasm32"];

/// The flags for a triple, a processor, both, or neither, which means this machine. Either may end
/// with optional features, as in `cortex-m7+fp64`.
pub fn flags(names: &[String], is_static: bool) -> Result<Vec<String>, String> {
    let is_triple = |name: &&str| ARCHITECTURES.iter().any(|start| name.starts_with(start));
    let names =
        Vec::from_iter(names.iter().map(|name| name.replace("cortex-m0+", "cortex-m0plus")));
    let options = Vec::from_iter(names.iter().flat_map(|name| name.split('+').skip(1)));
    let (triples, processors): (Vec<&str>, Vec<&str>) =
        names.iter().filter_map(|name| name.split('+').next()).partition(is_triple);
    if triples.len() > 1 || processors.len() > 1 {
        return Err("cpu takes one triple and one processor as its --target".into());
    }
    let processor = processors.first().map(|&name| match name {
        "native" => "host",
        "cortex-m4f" => "cortex-m4",
        name => name,
    });
    let triple = triples.first().map(|&triple| triple.into()).or_else(|| triple_of(processor?));

    let (mut settings, mut features) = match triple {
        Some(triple) if triple.starts_with("wasm32") && !is_static => {
            return Err("WebAssembly cannot load kernels: add --static_kernels=FILE.o and link \
                        that file, or use --driver=vmla"
                .into());
        }
        Some(triple) => settings(&triple, processor),
        None => (vec![("cpu", processor.unwrap_or("host").into())], Vec::new()),
    };
    let needs_unit = |option: &&&str| option.starts_with("mve") || option.starts_with("fp");
    if let Some(option) = options.iter().find(needs_unit)
        && features.iter().any(|it| it == SOFT_FLOAT)
    {
        return Err(format!("+{option} needs a triple that ends in eabihf"));
    }
    features.extend(options.iter().map(|option| format!("+{option}")));
    settings.extend((!features.is_empty()).then(|| ("cpu-features", features.join(","))));
    let settings = settings.iter().map(|(name, value)| format!("target-{name}={value}"));
    let linking = ["link-embedded=false", "link-static"].into_iter().filter(|_| is_static);
    let others = linking.chain(["debug-symbols=false"]).map(String::from);
    Ok(settings.chain(others).map(|flag| format!("--iree-llvmcpu-{flag}")).collect())
}

/// The usual triple of a processor, or `None` to take it for one of this machine's family.
fn triple_of(processor: &str) -> Option<String> {
    if let Some((_, architecture, has_fpu, _)) = CORTEX_M.iter().find(|row| row.0 == processor) {
        return Some(format!("{architecture}-none-eabi{}", if *has_fpu { "hf" } else { "" }));
    }
    let starts = |prefixes: &[&str]| prefixes.iter().any(|start| processor.starts_with(start));
    let triple = match processor.strip_prefix("cortex-a") {
        Some("5" | "7" | "8" | "9" | "12" | "15" | "17") => "armv7-unknown-linux-gnueabihf",
        _ if starts(&["cortex-a", "cortex-x", "neoverse-", "apple-"]) => {
            "aarch64-unknown-linux-gnu"
        }
        _ if starts(&["x86-64", "znver"]) => "x86_64-unknown-linux-gnu",
        _ => return None,
    };
    Some(triple.into())
}

/// LLVM's settings, and the features to turn on or off.
fn settings(triple: &str, processor: Option<&str>) -> (Vec<(&'static str, String)>, Vec<String>) {
    let (architecture, rest) = triple.split_once('-').unwrap_or((triple, "unknown-unknown"));
    // With no vendor, LLVM misses the `eabi`, and kernels call helpers by another convention.
    let has_vendor = !rest.starts_with("none") && !rest.starts_with("linux");
    let rest = if has_vendor { rest.into() } else { format!("unknown-{rest}") };
    let cpu = |default: &str| ("cpu", processor.unwrap_or(default).into());

    if let Some((bits, extensions)) =
        architecture.strip_prefix("riscv").and_then(|rest| rest.split_at_checked(2))
    {
        let extensions = match extensions {
            "" if bits == "32" => "imac".into(),
            "" => "imafdc".into(),
            named => named.replace('g', "imafd"),
        };
        let features = extensions.chars().filter(|&it| it != 'i').map(|it| format!("+{it}"));
        let floats = ["d", "f"].into_iter().find(|it| extensions.contains(it)).unwrap_or_default();
        let settings = vec![
            ("triple", format!("riscv{bits}-{rest}")),
            cpu(&format!("generic-rv{bits}")),
            ("abi", format!("{}{floats}", if bits == "32" { "ilp32" } else { "lp64" })),
        ];
        return (settings, features.collect());
    }

    let usual = CORTEX_M.iter().find(|row| row.1 == architecture).map_or("generic", |row| row.0);
    let mut settings = vec![("triple", format!("{architecture}-{rest}")), cpu(usual)];
    let options = match processor.unwrap_or(usual) {
        "cortex-a5" | "cortex-a7" | "cortex-a9" | "cortex-a15" => &["neon", "d32"],
        name => CORTEX_M.iter().find(|row| row.0 == name).map_or(&[][..], |row| row.3),
    };
    let mut features = Vec::from_iter(options.iter().map(|option| format!("-{option}")));
    if rest.ends_with("eabihf") {
        settings.push(("float-abi", "hard".into()));
    } else if rest.ends_with("eabi") {
        settings.push(("float-abi", "soft".into()));
        // The soft convention alone would still use the unit that this chip may lack.
        features.push(SOFT_FLOAT.into());
    }
    (settings, features)
}

#[test]
fn rust_triples_and_processors_become_llvm_settings() {
    for (names, expected) in [
        ("", "cpu=host"),
        ("haswell", "cpu=haswell"),
        (
            "thumbv7em-none-eabihf",
            "triple=thumbv7em-unknown-none-eabihf cpu=cortex-m4 float-abi=hard",
        ),
        (
            "cortex-m7",
            "triple=thumbv7em-unknown-none-eabihf cpu=cortex-m7 float-abi=hard cpu-features=-fp64",
        ),
        (
            "cortex-m33+dsp",
            "triple=thumbv8m.main-unknown-none-eabihf cpu=cortex-m33 float-abi=hard cpu-features=-dsp,+dsp",
        ),
        (
            "cortex-m0+",
            "triple=thumbv6m-unknown-none-eabi cpu=cortex-m0plus float-abi=soft cpu-features=+soft-float",
        ),
        (
            "cortex-m7 thumbv7em-none-eabi",
            "triple=thumbv7em-unknown-none-eabi cpu=cortex-m7 float-abi=soft cpu-features=-fp64,+soft-float",
        ),
        ("cortex-a72", "triple=aarch64-unknown-linux-gnu cpu=cortex-a72"),
        ("aarch64-apple-darwin", "triple=aarch64-apple-darwin cpu=generic"),
        (
            "riscv32imac-unknown-none-elf",
            "triple=riscv32-unknown-none-elf cpu=generic-rv32 abi=ilp32 cpu-features=+m,+a,+c",
        ),
        (
            "riscv64gc-unknown-linux-gnu",
            "triple=riscv64-unknown-linux-gnu cpu=generic-rv64 abi=lp64d cpu-features=+m,+a,+f,+d,+c",
        ),
    ] {
        let flags = flags(&Vec::from_iter(names.split_whitespace().map(String::from)), false);
        let settings = flags.iter().flatten().filter_map(|it| Some(it.split_once("-target-")?.1));
        assert_eq!(Vec::from_iter(settings).join(" "), expected);
    }
}
