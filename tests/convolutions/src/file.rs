//! Writes a case as a `.vmla` file.

use bytemuck::{NoUninit, Zeroable};
use yuree_core::ElementType;
use yuree_vmla::unstable::Convolution;
use yuree_vmla::unstable::format::{
    self, ALIGNMENT, Entry, EntryKind, FileHeader, List, Place, PortRecord,
};

use crate::Case;

struct Writer<'w> {
    bytes: &'w mut [u8],
    end: usize,
}

impl Writer<'_> {
    fn reserve(&mut self, length: u32) -> (Place, &mut [u8]) {
        let place = Place { start: self.end as u32, length };
        self.end = place.range().end.next_multiple_of(4);
        (place, &mut self.bytes[place.range()])
    }

    fn add<T: NoUninit>(&mut self, record: T) -> List {
        let (place, bytes) = self.reserve(size_of::<T>() as u32);
        bytes.copy_from_slice(bytemuck::bytes_of(&record));
        List { start: place.start, count: 1 }
    }
}

impl Case {
    /// Writes the program at the start of `bytes`, which may have any alignment.
    pub fn program<'b>(&self, bytes: &'b mut [u8]) -> &'b [u8] {
        bytes.fill(0);
        let (layer, mut writer) = (&self.layer, Writer { bytes, end: size_of::<FileHeader>() });
        let (weights, packed) = writer.reserve(layer.weight_bytes());
        for filter in 0..layer.filters {
            packed[layer.bias_offset(filter)..][..4]
                .copy_from_slice(&self.bias(filter).to_le_bytes());
            for (offset, term) in layer.weight_offsets(filter).zip(0..) {
                let weight = i16::from(self.weight(filter, term)).to_le_bytes();
                let weight = &weight[..layer.filter.weight_size() as usize];
                packed[offset..][..weight.len()].copy_from_slice(weight);
            }
        }
        let (scales, packed) = writer.reserve(layer.scale_bytes());
        bytemuck::cast_slice_mut(packed)
            .iter_mut()
            .zip(0..)
            .for_each(|(scale, filter)| *scale = self.scale(filter));

        let input = Place { start: self.places[0], length: layer.input_bytes() };
        let output = Place { start: self.places[1], length: layer.output_bytes() };
        let end = input.range().end.max(output.range().end).next_multiple_of(ALIGNMENT);
        let scratch = Place { start: end as u32, length: layer.scratch_bytes() };
        let (record, places) =
            (writer.add(*layer).start, writer.add([weights, scales, input, output]).start);
        let layers = writer.add(Entry {
            kind: EntryKind::Convolution,
            constants: 2,
            reads: 1,
            writes: 1,
            record,
            places,
            scratch,
        });
        let [inputs, outputs] = [input, output].map(|place| {
            writer.add(PortRecord { place, element: ElementType::I8, ..Zeroable::zeroed() })
        });

        let file = &mut writer.bytes[..writer.end + Convolution::OVERRUN];
        let header = FileHeader {
            magic: format::MAGIC,
            version: format::VERSION,
            length: file.len() as u32,
            memory_bytes: scratch.range().end as u32,
            inputs,
            outputs,
            layers,
            ..Zeroable::zeroed()
        };
        file[..size_of::<FileHeader>()].copy_from_slice(bytemuck::bytes_of(&header));
        format::seal(file);
        file
    }
}
