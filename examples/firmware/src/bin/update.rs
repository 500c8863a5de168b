//! Takes a new program into a spare slot of flash while the old one runs, and switches to it.

#![no_std]
#![no_main]

use embedded_storage::nor_flash::{NorFlash, ReadNorFlash};
use firmware::board::flash::Slot;
use firmware::{board, tone};
use yuree_core::StaticArena;
use yuree_vmla::{Model, ModelError, Program};

const SLOT_BYTES: usize = 4096;
const PACKET_BYTES: usize = 256;

static ARENA: StaticArena<2048> = StaticArena::new();
static FLASH: StaticArena<{ 2 * SLOT_BYTES }> = StaticArena::new();

#[board::entry]
fn main() -> ! {
    board::run(switches)
}

fn switches() -> Result<bool, ModelError> {
    let arena = ARENA.take().unwrap_or_default();
    let (first, second) = FLASH.take().unwrap_or_default().split_at_mut(SLOT_BYTES);
    let (mut active, mut spare) = (Slot(first), Slot(second));
    receive(&mut active, tone::LOW, None);
    let mut model = Model::new(active.mapped(), arena)?;
    let mut is_right =
        hears(&mut model, tone::LOW_PERIOD)? && !hears(&mut model, tone::HIGH_PERIOD)?;

    // Parsing needs no arena, so the old model carries on until the new one is known to be whole.
    receive(&mut spare, tone::HIGH, Some(1));
    let refusal = Program::parse(spare.mapped()).err();
    defmt::info!("with a packet lost, the update is refused: {}", refusal);
    is_right &= refusal == Some(ModelError::Damaged) && hears(&mut model, tone::LOW_PERIOD)?;

    receive(&mut spare, tone::HIGH, None);
    model = match Model::new(spare.mapped(), arena) {
        Ok(updated) => updated,
        // It may be whole, and yet need more arena or another feature.
        Err(_) => Model::new(active.mapped(), arena)?,
    };
    defmt::info!("the program is now {=str}", model.program().name());
    Ok(is_right && hears(&mut model, tone::HIGH_PERIOD)? && !hears(&mut model, tone::LOW_PERIOD)?)
}

/// Stands for a download, in which one packet may be `lost`.
fn receive(slot: &mut Slot<'_>, program: &[u8], lost: Option<usize>) {
    slot.erase(0, slot.capacity() as u32).unwrap();
    for (number, packet) in program.chunks(PACKET_BYTES).enumerate().filter(|it| Some(it.0) != lost)
    {
        slot.write((number * PACKET_BYTES) as u32, packet).unwrap();
    }
}

fn hears(model: &mut Model<'_>, period: usize) -> Result<bool, ModelError> {
    for frame in 0..tone::WINDOW_FRAMES {
        let samples = model.input_mut::<i8>(0)?.iter_mut().zip(frame * tone::FRAME..);
        samples.for_each(|(sample, time)| *sample = tone::sample(time, period));
        model.run()?;
    }
    Ok(tone::is_heard(model.output::<i32>(0)?[0]))
}
