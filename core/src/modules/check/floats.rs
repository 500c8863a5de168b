//! The value of a float of any width that a tensor can hold.

use crate::ElementType;
use crate::memory::Span;

/// The value in `bytes`, if `element` is a float type. Missing bytes count as zero.
pub fn decode(element: ElementType, bytes: Span<'_>) -> Option<f64> {
    let bits = super::bits(bytes);
    Some(match element {
        ElementType::F64 => f64::from_bits(bits),
        ElementType::F32 => f32::from_bits(bits as u32).into(),
        ElementType::BF16 => f32::from_bits((bits as u32) << 16).into(),
        ElementType::F16 => half(bits),
        ElementType::F8_E5M2 => half(bits << 8),
        ElementType::F8_E4M3_FN if bits & 0x7F == 0x7F => f64::NAN,
        ElementType::F8_E4M3_FN => finite(bits, 4, 3, 7),
        ElementType::F8_E4M3_FNUZ | ElementType::F8_E5M2_FNUZ if bits == 0x80 => f64::NAN,
        ElementType::F8_E4M3_FNUZ => finite(bits, 4, 3, 8),
        ElementType::F8_E5M2_FNUZ => finite(bits, 5, 2, 16),
        ElementType::F8_E8M0_FNU if bits == 0xFF => f64::NAN,
        ElementType::F8_E8M0_FNU => libm::scalbn(1.0, bits as i32 - 127),
        _ => return None,
    })
}

fn half(bits: u64) -> f64 {
    let value = finite(bits, 5, 10, 15);
    match bits & 0x7FFF {
        0x7C00 => value * f64::INFINITY,
        0x7C01.. => f64::NAN,
        _ => value,
    }
}

fn finite(bits: u64, exponent_bits: i32, fraction_bits: i32, bias: i32) -> f64 {
    let fraction = bits & ((1 << fraction_bits) - 1);
    let exponent = (bits >> fraction_bits) as i32 & ((1 << exponent_bits) - 1);
    let significand = fraction | u64::from(exponent != 0) << fraction_bits;
    let magnitude = libm::scalbn(significand as f64, exponent.max(1) - bias - fraction_bits);
    if bits >> (exponent_bits + fraction_bits) == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_its_extremes() {
        let cases: [(_, u16, _); 13] = [
            (ElementType::F16, 0x7BFF, 65504.0),
            (ElementType::F16, 0x0001, 1.0 / 16_777_216.0),
            (ElementType::F16, 0xFC00, f64::NEG_INFINITY),
            (ElementType::F16, 0x7E00, f64::NAN),
            (ElementType::BF16, 0xC049, -3.140625),
            (ElementType::F8_E5M2, 0x7B, 57344.0),
            (ElementType::F8_E4M3_FN, 0xFE, -448.0),
            (ElementType::F8_E4M3_FN, 0xFF, f64::NAN),
            (ElementType::F8_E4M3_FNUZ, 0x7F, 240.0),
            (ElementType::F8_E5M2_FNUZ, 0x7F, 57344.0),
            (ElementType::F8_E5M2_FNUZ, 0x80, f64::NAN),
            (ElementType::F8_E8M0_FNU, 0x7E, 0.5),
            (ElementType::F8_E8M0_FNU, 0xFF, f64::NAN),
        ];
        for (element, bits, value) in cases {
            let decoded = decode(element, Span::constant(&bits.to_le_bytes())).unwrap();
            assert!(decoded == value || (decoded.is_nan() && value.is_nan()), "{element} {bits:x}");
        }
    }
}
