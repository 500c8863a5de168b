//! What TensorFlow Lite Micro takes for the same models. `docs/firmware.md` has the method.

pub struct Baseline {
    pub instructions: u64,
    /// The least arena, the stack and the input, where that was measured.
    pub ram: Option<u64>,
    /// Without the model.
    pub flash: Option<u64>,
}

const FLASH: u64 = 59_372;

/// Each model's RAM, and its instructions on the Cortex-M4, the Cortex-M55 and rv32imac.
const FIGURES: [(&str, u64, [u64; 3]); 4] = [
    ("kws_int8", 24_160, [7_701_200, 1_757_531, 45_580_571]),
    ("vww_int8", 102_048, [24_101_560, 6_335_312, 113_947_934]),
    ("resnet8_int8", 56_336, [29_864_800, 4_646_812, 126_946_412]),
    ("ad_int8", 3_892, [582_880, 63_250, 2_510_343]),
];

pub fn of(model: &str, processor: &str) -> Option<Baseline> {
    if (model, processor) == ("ad_f32", "Cortex-M4") {
        return Some(Baseline { instructions: 1_360_240, ram: None, flash: None });
    }
    let &(_, ram, instructions) = FIGURES.iter().find(|it| it.0 == model)?;
    let column = ["Cortex-M4", "Cortex-M55", "rv32imac"].iter().position(|&it| it == processor)?;
    let is_m4 = column == 0;
    Some(Baseline {
        instructions: instructions[column],
        ram: is_m4.then_some(ram),
        flash: is_m4.then_some(FLASH),
    })
}
