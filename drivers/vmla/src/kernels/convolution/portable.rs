//! Tiles of plain multiplies, unrolled so that their sums stay in the registers of a 32-bit core.

use super::tiles::{Block, PIXELS, Tiles};

/// Windows are staged as bytes, with the four pixels' side by side for each term.
pub struct Portable;

#[inline(always)]
fn multiply_add(sum: &mut i32, input: i32, weight: i32) {
    *sum = sum.wrapping_add(input * weight);
    // The compiler would put off all the additions of a loop, and spill the products.
    #[cfg(bare)]
    // SAFETY: it does nothing.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) * sum, options(nostack, preserves_flags))
    };
}

#[inline(always)]
unsafe fn byte(from: *const u8, index: usize) -> i32 {
    // SAFETY: the caller vouches for the byte.
    unsafe { from.add(index).cast::<i8>().read().into() }
}

/// Takes the biases that start a group. Some cores read unaligned words a byte at a time.
#[inline(always)]
unsafe fn biases<const N: usize>(weights: &mut *const u8) -> [i32; N] {
    let first = weights.cast::<[i32; N]>();
    // SAFETY: the caller vouches for the group.
    unsafe {
        *weights = first.add(1).cast();
        if first.is_aligned() { first.read() } else { unaligned(first) }
    }
}

#[cold]
#[inline(never)]
unsafe fn unaligned<T>(from: *const T) -> T {
    // SAFETY: the caller vouches for the bytes.
    unsafe { from.read_unaligned() }
}

// SAFETY, throughout: each function stays in the memory that the trait describes.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Tiles for Portable {
    #[inline(always)]
    fn stage_offset(pixel: usize, _: usize) -> usize {
        pixel
    }

    #[inline(always)]
    unsafe fn stage(mut to: *mut u8, mut from: *const u8, step: usize, count: usize) -> *mut u8 {
        let end = to.wrapping_add(count * PIXELS);
        loop {
            unsafe { to.write(from.read()) };
            (to, from) = (to.wrapping_add(PIXELS), from.wrapping_add(step));
            if to == end {
                return end;
            }
        }
    }

    #[inline(never)]
    unsafe fn full(
        sums: *mut i32,
        mut weights: *const u8,
        groups: usize,
        terms: usize,
        staged: *mut u8,
    ) {
        for group in 0..groups {
            unsafe {
                let [first, second] = biases(&mut weights);
                let mut tile = [[first; PIXELS], [second; PIXELS]];
                let (mut input, end) = (staged.cast_const(), weights.add(2 * terms));
                while weights != end {
                    unrolled!(term in 4 => {
                        let pair = [byte(weights, 2 * term), byte(weights, 2 * term + 1)];
                        unrolled!(pixel in 4 => {
                            let value = byte(input, term * PIXELS + pixel);
                            unrolled!(filter in 2 => multiply_add(&mut tile[filter][pixel], value, pair[filter]));
                        });
                    });
                    (weights, input) = (weights.add(8), input.add(4 * PIXELS));
                }
                sums.cast::<[[i32; PIXELS]; 2]>().add(group).write(tile);
            }
        }
    }

    #[inline(never)]
    unsafe fn dense(
        sums: *mut i32,
        mut weights: *const u8,
        groups: usize,
        terms: usize,
        input: *const u8,
    ) {
        for group in 0..groups {
            unsafe {
                let mut tile = biases::<4>(&mut weights);
                let (mut input, end) = (input, weights.add(4 * terms));
                while weights != end {
                    let turn_end = input.add(16);
                    while input != turn_end {
                        unrolled!(term in 8 => {
                            let value = byte(input, term);
                            unrolled!(filter in 4 => {
                                multiply_add(&mut tile[filter], value, byte(weights, 16 * filter + term))
                            });
                        }, 0 1 2 3 4 5 6 7);
                        (weights, input) = (weights.add(8), input.add(8));
                    }
                    weights = weights.add(48);
                }
                sums.cast::<[i32; 4]>().add(group).write(tile);
            }
        }
    }

    #[inline(never)]
    unsafe fn depthwise(
        sums: *mut i32,
        mut weights: *const u8,
        groups: usize,
        taps: &[i32],
        input: *const u8,
    ) {
        for group in 0..groups {
            unsafe {
                let mut tile = biases::<4>(&mut weights);
                for pair in taps.as_chunks::<2>().0 {
                    unrolled!(tap in 2 => {
                        let run = input.wrapping_add(4 * group).wrapping_offset(pair[tap] as isize);
                        unrolled!(filter in 4 => {
                            multiply_add(&mut tile[filter], byte(run, filter), byte(weights, 4 * filter + 2 * tap))
                        });
                    });
                    weights = weights.add(16);
                }
                sums.cast::<[i32; 4]>().add(group).write(tile);
            }
        }
    }

    #[inline(never)]
    unsafe fn finish_short(block: &Block) {
        let Block { mut sums, scale_step, zero_point, pixels, first, targets, .. } = *block;
        let mut scales = block.scales.wrapping_byte_add(first * scale_step);
        for filter in first..first + block.filters {
            unsafe {
                let scale = scales.read();
                unrolled!(pixel in 4 => if pixel == 0 || pixels > 1 {
                    let result = scale.apply_short(sums.add(pixel).read(), zero_point);
                    let byte = if result as i8 as i32 == result { result } else { result >> 31 ^ 127 };
                    targets[pixel].add(filter).write(byte as u8);
                });
                (sums, scales) = (sums.add(pixels), scales.byte_add(scale_step));
            }
        }
    }
}
