//! The firmware that is built, the boards that it runs on, and its limits.

const KIB: u64 = 1024;

pub struct Board {
    pub processor: &'static str,
    pub target: &'static str,
    /// The firmware's features for the processor's optional instructions.
    pub features: &'static [&'static str],
    /// The emulator and the flags that choose its machine.
    pub qemu: &'static [&'static str],
}

const CORTEX_M4: Board = Board {
    processor: "Cortex-M4",
    target: "thumbv7em-none-eabihf",
    features: &[],
    qemu: &["qemu-system-arm", "-M", "mps2-an386"],
};
const CORTEX_M33: Board = Board {
    processor: "Cortex-M33",
    target: "thumbv8m.main-none-eabihf",
    features: &["dsp"],
    qemu: &["qemu-system-arm", "-M", "mps2-an505"],
};
const CORTEX_M55: Board = Board {
    processor: "Cortex-M55",
    features: &["helium"],
    qemu: &["qemu-system-arm", "-M", "mps3-an547"],
    ..CORTEX_M33
};
const CORTEX_M0: Board = Board {
    processor: "Cortex-M0",
    target: "thumbv6m-none-eabi",
    features: &[],
    qemu: &["qemu-system-arm", "-M", "microbit"],
};
const RV32: Board = Board {
    processor: "rv32imac",
    target: "riscv32imac-unknown-none-elf",
    features: &[],
    qemu: &["qemu-system-riscv32", "-M", "virt", "-bios", "none"],
};

/// The model that a firmware is given.
#[derive(Clone, Copy)]
pub enum Payload {
    None,
    /// The module of this folder among `--models`, which is built in.
    Module(&'static str),
    /// Its program, which goes in a slot of flash.
    Program(&'static str),
    /// The program and the samples with this path in the checkout, less their extensions.
    Stored(&'static str),
}

pub struct Firmware {
    pub name: &'static str,
    /// The file in `examples/firmware/src/bin`.
    pub program: &'static str,
    pub board: Board,
    pub features: &'static [&'static str],
    /// As TOML.
    pub opt_level: &'static str,
    pub payload: Payload,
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

/// The most that is allowed, in bytes but for the instructions of a call.
pub struct Limits {
    pub flash: Option<u64>,
    pub arena: Option<u64>,
    pub stack: Option<u64>,
    pub ram: Option<u64>,
    pub instructions: Option<u64>,
}

const UNLIMITED: Limits =
    Limits { flash: None, arena: None, stack: None, ram: None, instructions: None };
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
    payload: Payload::None,
    modules: &[MULTIPLY],
    limits: Some(Limits {
        flash: Some(64 * KIB),
        arena: Some(6 * KIB),
        stack: Some(4 * KIB),
        ..UNLIMITED
    }),
};

/// A real model's module, on the lifted engine.
const fn module(
    name: &'static str,
    model: &'static str,
    [ram, instructions]: [u64; 2],
) -> Firmware {
    let limits = Limits {
        flash: Some(170 * KIB),
        ram: Some(ram),
        instructions: Some(instructions),
        ..UNLIMITED
    };
    Firmware {
        name,
        program: "any_module",
        features: &["lifted"],
        payload: Payload::Module(model),
        modules: &[],
        limits: Some(limits),
        ..MINIMAL
    }
}

const KWS: Firmware = Firmware {
    opt_level: "'s'",
    limits: Some(Limits { ram: Some(96 * KIB), ..UNLIMITED }),
    ..module("kws-fast", "kws_int8", [0; 2])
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

/// In slices, a program's call may take at most this many instructions more in a hundred.
pub const MOST_SLICING_PERCENT: u64 = 5;
/// And on the Cortex-M4, each slice at most this many.
pub const MOST_SLICE: u64 = 100_000;

const ANY_PROGRAM: Firmware =
    Firmware { program: "any_program", features: &[], payload: Payload::None, limits: None, ..KWS };

/// One firmware runs all of these, on each board.
const fn program(
    name: &'static str,
    model: &'static str,
    board: Board,
    [flash, ram, instructions]: [u64; 3],
) -> Firmware {
    let limits = Limits {
        flash: Some(flash),
        ram: Some(ram),
        instructions: Some(instructions),
        ..UNLIMITED
    };
    Firmware { name, board, payload: Payload::Program(model), limits: Some(limits), ..ANY_PROGRAM }
}

const fn convolutions(name: &'static str, board: Board) -> Firmware {
    Firmware { name, board, program: "convolutions", features: &["convolutions"], ..ANY_PROGRAM }
}

const fn stored(name: &'static str, board: Board) -> Firmware {
    Firmware {
        name,
        board,
        payload: Payload::Stored("drivers/vmla/tests/version1/integers"),
        ..ANY_PROGRAM
    }
}

pub const FIRMWARE: &[Firmware] = &[
    program("kws-m4", "kws_int8", CORTEX_M4, [24 * KIB, 11_000, 4_050_000]),
    program("vww-m4", "vww_int8", CORTEX_M4, [24 * KIB, 39_000, 7_850_000]),
    program("resnet8-m4", "resnet8_int8", CORTEX_M4, [24 * KIB, 36_500, 14_250_000]),
    program("ad-m4", "ad_int8", CORTEX_M4, [24 * KIB, 2_000, 405_000]),
    stored("stored-m4", CORTEX_M4),
    convolutions("convolutions-m4", CORTEX_M4),
    Firmware { name: "embassy", program: "embassy", features: &["embassy"], ..ANY_PROGRAM },
    Firmware { name: "update", program: "update", ..ANY_PROGRAM },
    Firmware {
        features: &["f32"],
        ..program("ad-f32-m4", "ad_f32", CORTEX_M4, [78 * KIB, 11_000, 1_140_000])
    },
    program("kws-m33", "kws_int8", CORTEX_M33, [24 * KIB, 11_000, 4_050_000]),
    program("vww-m33", "vww_int8", CORTEX_M33, [24 * KIB, 39_000, 7_850_000]),
    program("resnet8-m33", "resnet8_int8", CORTEX_M33, [24 * KIB, 36_500, 14_250_000]),
    program("ad-m33", "ad_int8", CORTEX_M33, [24 * KIB, 2_000, 405_000]),
    convolutions("convolutions-m33", CORTEX_M33),
    program("kws-m55", "kws_int8", CORTEX_M55, [24 * KIB, 11_000, 1_750_000]),
    program("vww-m55", "vww_int8", CORTEX_M55, [24 * KIB, 39_000, 4_250_000]),
    program("resnet8-m55", "resnet8_int8", CORTEX_M55, [24 * KIB, 36_500, 3_600_000]),
    program("ad-m55", "ad_int8", CORTEX_M55, [24 * KIB, 2_000, 62_000]),
    convolutions("convolutions-m55", CORTEX_M55),
    program("kws-rv32imac", "kws_int8", RV32, [32 * KIB, 11_000, 12_400_000]),
    program("vww-rv32imac", "vww_int8", RV32, [32 * KIB, 39_000, 22_700_000]),
    program("resnet8-rv32imac", "resnet8_int8", RV32, [32 * KIB, 36_500, 44_000_000]),
    program("ad-rv32imac", "ad_int8", RV32, [32 * KIB, 2_000, 1_270_000]),
    convolutions("convolutions-rv32", RV32),
    program("kws-m0", "kws_int8", CORTEX_M0, [27 * KIB, 11_200, 27_800_000]),
    stored("stored-m0", CORTEX_M0),
    convolutions("convolutions-m0", CORTEX_M0),
    MINIMAL,
    module("kws", "kws_int8", [66_000, 11_800_000]),
    module("vww", "vww_int8", [128_000, 36_000_000]),
    module("resnet8", "resnet8_int8", [110_000, 39_500_000]),
    module("ad", "ad_int8", [28_000, 5_300_000]),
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
        payload: Payload::Module("hello_world_int8"),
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
