//! The firmware that is built, the boards that it runs on, and its limits.

const KIB: u64 = 1024;

pub struct Board {
    pub target: &'static str,
    /// The emulator and the flags that choose its machine.
    pub qemu: &'static [&'static str],
}

const CORTEX_M4: Board =
    Board { target: "thumbv7em-none-eabihf", qemu: &["qemu-system-arm", "-M", "mps2-an386"] };
const CORTEX_M0: Board =
    Board { target: "thumbv6m-none-eabi", qemu: &["qemu-system-arm", "-M", "microbit"] };
const RV32: Board = Board {
    target: "riscv32imac-unknown-none-elf",
    qemu: &["qemu-system-riscv32", "-M", "virt", "-bios", "none"],
};

pub struct Firmware {
    pub name: &'static str,
    /// The file in `examples/firmware/src/bin`.
    pub program: &'static str,
    pub board: Board,
    pub features: &'static [&'static str],
    /// As TOML.
    pub opt_level: &'static str,
    /// The folder, among `--models`, of a model in its flash.
    pub model: Option<&'static str>,
    /// The modules in its flash that are in the checkout.
    pub modules: &'static [&'static str],
    /// `None` for a test, whose size is of no interest.
    pub limits: Option<Limits>,
}

impl Firmware {
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }
}

/// The most bytes that are allowed.
pub struct Limits {
    pub flash: Option<u64>,
    pub arena: Option<u64>,
    pub stack: Option<u64>,
    pub ram: Option<u64>,
}

const UNLIMITED: Limits = Limits { flash: None, arena: None, stack: None, ram: None };
const MULTIPLY: &str = "examples/firmware/fixtures/multiply.vmfb";
const DIGITS: &str = "examples/digits/digits.vmfb";

/// The first of these may take at most one instruction for every so many of the second's.
pub const LEAST_SPEED_UP: (&str, &str, u64) = ("kws", "kws-reference", 10);

const MINIMAL: Firmware = Firmware {
    name: "minimal",
    program: "minimal",
    board: CORTEX_M4,
    features: &[],
    opt_level: "'z'",
    model: None,
    modules: &[MULTIPLY],
    limits: Some(Limits {
        flash: Some(64 * KIB),
        arena: Some(6 * KIB),
        stack: Some(4 * KIB),
        ram: None,
    }),
};

const KWS: Firmware = Firmware {
    name: "kws",
    program: "keywords",
    board: CORTEX_M4,
    features: &["lifted"],
    opt_level: "'s'",
    model: Some("kws_int8"),
    modules: &[],
    limits: Some(Limits { ram: Some(96 * KIB), ..UNLIMITED }),
};

const LOADED: Firmware = Firmware {
    name: "elf",
    program: "loaded",
    features: &["native"],
    modules: &["examples/firmware/fixtures/square_arm.vmfb"],
    limits: Some(UNLIMITED),
    ..MINIMAL
};

const UNALIGNED: Firmware =
    Firmware { name: "unaligned", program: "unaligned", limits: None, ..MINIMAL };

pub const FIRMWARE: &[Firmware] = &[
    MINIMAL,
    KWS,
    Firmware { name: "kws-reference", features: &[], ..KWS },
    Firmware {
        name: "kws-native",
        program: "linked",
        features: &["native"],
        opt_level: "'z'",
        limits: Some(UNLIMITED),
        ..KWS
    },
    Firmware { name: "kws-rv32", board: RV32, ..KWS },
    Firmware {
        name: "hello-m0",
        program: "sine",
        board: CORTEX_M0,
        model: Some("hello_world_int8"),
        modules: &[],
        limits: Some(Limits { ram: Some(16 * KIB), ..UNLIMITED }),
        ..MINIMAL
    },
    Firmware {
        name: "shared",
        program: "shared",
        board: CORTEX_M0,
        limits: Some(UNLIMITED),
        ..MINIMAL
    },
    Firmware {
        name: "slices",
        program: "slices",
        modules: &[DIGITS],
        limits: Some(UNLIMITED),
        ..KWS
    },
    LOADED,
    Firmware {
        name: "elf-rv32",
        board: RV32,
        opt_level: KWS.opt_level,
        modules: &["examples/firmware/fixtures/square_riscv.vmfb"],
        ..LOADED
    },
    UNALIGNED,
    Firmware { name: "unaligned-m0", board: CORTEX_M0, ..UNALIGNED },
    Firmware { name: "unaligned-rv32", board: RV32, opt_level: KWS.opt_level, ..UNALIGNED },
];
