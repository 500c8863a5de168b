//! Lifts a dispatch to layers, over as many of its workgroups at once as it can.

use yuree_core::Fault;
use yuree_core::hal::Dispatch;
use yuree_core::memory::Span;
use yuree_vmla::Vmla;
use yuree_vmla::unstable::{
    Checked, Kernel, Layer, Origin, Part, Scope, Usage, advance, are_independent, layers_in,
};

use super::device::{Recording, constant, on_device};
use super::indices;
use super::memory::Memory;
use crate::error::printable;
use crate::program::graph::{Operand, Slice};
use crate::program::strided::{Strided, nothing};

const OVERLAP: &str = "its accesses overlap or leave their buffers";

pub fn record(
    recording: &mut Recording,
    device: &Vmla<'_>,
    dispatch: Dispatch<'_>,
) -> Result<(), Fault> {
    recording.check_reads()?;
    let kernel = Kernel::of(device, dispatch)?;
    let bindings: Vec<Slice> =
        dispatch.bindings().map(|it| on_device(it?)).collect::<Result<_, _>>()?;
    let (counts, mut room) = (kernel.workgroups(), vec![0; kernel.room_words()]);
    let (mut first, mut scopes) = ([0; 3], &[Scope::Grid, Scope::Row, Scope::Single][..]);
    while first[2] < counts[2] && !counts.contains(&0) {
        let scratch = recording.memory.allocations.len();
        let lifted = kernel.lift(scopes[0], first, &mut room).and_then(|part| {
            let layers =
                adopt(&part, &room, &bindings, &kernel, &mut recording.memory).ok_or(OVERLAP)?;
            can_run(&layers, &part, scratch, &recording.memory)
                .then_some((layers, part.workgroups))
                .ok_or(OVERLAP)
        });
        match lifted {
            Ok((layers, workgroups)) => {
                layers.into_iter().try_for_each(|layer| recording.add(layer))?;
                match scopes[0] {
                    Scope::Grid => first = counts,
                    _ => advance(&mut first, counts, workgroups),
                }
            }
            Err(_) if scopes.len() > 1 => scopes = &scopes[1..],
            Err(reason) => {
                let name = printable(kernel.name);
                return Err(recording.refuse(format!("the kernel {name} is no layer: {reason}")));
            }
        }
        (scratch..recording.memory.allocations.len()).for_each(|it| recording.memory.release(it));
    }
    Ok(())
}

fn adopt(
    part: &Part,
    room: &[u64],
    bindings: &[Slice],
    kernel: &Kernel<'_>,
    memory: &mut Memory,
) -> Option<Vec<Strided>> {
    let buffers = part.sources.as_slice().iter().map(|source| match source.origin {
        Origin::Binding => bindings.get(source.at as usize).copied().map(Operand::Tensor),
        Origin::Constant => {
            kernel.code().ok()?.slice(source.at.into(), source.length.into()).ok().map(constant)
        }
        _ => Some(Operand::Tensor(memory.allocate(source.length as usize))),
    });
    let buffers: Vec<Operand> = buffers.collect::<Option<_>>()?;
    layers_in(&room[..part.words]).map(|layer| narrow(layer, &buffers)).collect()
}

/// Gives each view an operand of its own, with just the bytes that it can reach.
fn narrow(layer: Layer<'_>, buffers: &[Operand]) -> Option<Strided> {
    let (mut views, mut operands) = (layer.views.to_vec(), Vec::new());
    for (view, number) in views.iter_mut().zip(0..) {
        let buffer = std::mem::replace(&mut view.buffer, number);
        if matches!(view.usage, Usage::Index | Usage::Unused) {
            view.usage = Usage::Index;
            operands.push(nothing());
            continue;
        }
        let buffer = buffers.get(usize::from(buffer))?;
        let length = buffer.constant().map(|it| it.len()).or(buffer.slice().map(|it| it.length))?;
        let bytes = if view.is_strided() {
            let extent = view.extent(layer.header)?;
            view.base -= extent.start;
            usize::try_from(extent.start).ok()?
                ..usize::try_from(extent.end).ok().filter(|&end| end <= length)?
        } else {
            let size = usize::from(view.size);
            let elements = indices::reached(layer, number, length / size);
            view.base = -(elements.start as i64);
            elements.start * size..elements.end * size
        };
        operands.push(match buffer {
            Operand::Constant(_) if view.usage.writes() => return None,
            Operand::Constant(all) => Operand::Constant(all[bytes].into()),
            Operand::Tensor(all) => Operand::Tensor(Slice {
                start: all.start + bytes.start,
                length: bytes.len(),
                ..*all
            }),
        });
    }
    Some(Strided { header: *layer.header, views, steps: layer.steps.to_vec(), operands })
}

/// Whether the layers give what the kernel's own order would. Allocations from `scratch` on are theirs.
fn can_run(layers: &[Strided], part: &Part, scratch: usize, memory: &Memory) -> bool {
    let buffers = Vec::from_iter(layers.iter().map(|layer| buffers(layer, memory)));
    let checked =
        layers.iter().zip(&buffers).map(|(layer, buffers)| Checked::new(layer.layer(), buffers));
    checked.collect::<Option<Vec<_>>>().is_some_and(|checked| {
        layers.iter().zip(&checked).enumerate().all(|(index, (layer, earlier))| {
            let is_scratch = |buffer: u8| {
                layer.operands[usize::from(buffer)].slice().is_some_and(|it| it.tensor >= scratch)
            };
            let mut reordered = checked[index + 1..].iter().filter(|later| {
                part.is_reordered || earlier.layer().scans() && later.layer().scans()
            });
            reordered.all(|later| are_independent(earlier, later, is_scratch))
        })
    })
}

pub fn buffers<'b>(layer: &'b Strided, memory: &'b Memory) -> Vec<Span<'b>> {
    Vec::from_iter(layer.operands.iter().map(|operand| match operand {
        Operand::Constant(bytes) => Span::constant(bytes),
        Operand::Tensor(slice) => memory.span(*slice),
    }))
}
