//! The 8-bit float formats.

/// The layout of an 8-bit float.
#[derive(Clone, Copy)]
pub(crate) struct Float8 {
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
}

#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// Infinities and NaNs as in IEEE 754.
    Ieee,
    /// No infinity; all ones is NaN.
    Finite,
    /// No infinity; NaN takes the place of -0.
    FiniteUnsignedZero,
    /// Positive powers of two only; all ones is NaN.
    ExponentOnly,
}

const SIGN: u8 = 0x80;

impl Float8 {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let (mantissa_bits, bias, specials) = match name {
            "f8E5M2" => (2, 15, Specials::Ieee),
            "f8E4M3FN" => (3, 7, Specials::Finite),
            "f8E5M2FNUZ" => (2, 16, Specials::FiniteUnsignedZero),
            "f8E4M3FNUZ" => (3, 8, Specials::FiniteUnsignedZero),
            "f8E8M0FNU" => (0, 127, Specials::ExponentOnly),
            _ => return None,
        };
        Some(Self { mantissa_bits, bias, specials })
    }

    pub(crate) fn decode(self, bits: u8) -> f64 {
        let (negative, code) = match self.specials {
            Specials::ExponentOnly => (false, bits),
            Specials::FiniteUnsignedZero if bits == SIGN => return f64::NAN,
            _ => (bits & SIGN != 0, bits & !SIGN),
        };
        let magnitude = if code < self.overflow() {
            self.magnitude(code)
        } else if code == self.overflow() && self.specials == Specials::Ieee {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if negative { -magnitude } else { magnitude }
    }

    /// Rounds to the nearest value, ties to even. Overflow gives infinity, or NaN if there is none.
    pub(crate) fn encode(self, value: f64) -> u8 {
        let exponent_only = self.specials == Specials::ExponentOnly;
        let target = if exponent_only { value } else { value.abs() };
        let is_nearest = |&code: &u8| {
            let midpoint = self.magnitude(code).midpoint(self.magnitude(code + 1));
            target < midpoint || (target == midpoint && code % 2 == 0 && !exponent_only)
        };
        let code = (0..self.overflow()).find(is_nearest).unwrap_or(self.overflow());
        let sign = if value.is_sign_negative() { SIGN } else { 0 };
        match self.specials {
            Specials::ExponentOnly => code,
            Specials::FiniteUnsignedZero if code == 0 => 0,
            Specials::Ieee if value.is_nan() => sign | !SIGN,
            _ => sign | code,
        }
    }

    /// The code after that of the largest finite value.
    fn overflow(self) -> u8 {
        match self.specials {
            Specials::Ieee => SIGN - (1 << self.mantissa_bits),
            Specials::Finite => !SIGN,
            Specials::FiniteUnsignedZero => SIGN,
            Specials::ExponentOnly => u8::MAX,
        }
    }

    /// The value that a code without its sign would have if none were special.
    fn magnitude(self, code: u8) -> f64 {
        let steps = 1 << self.mantissa_bits;
        let (exponent, fraction) =
            (i32::from(code / steps), f64::from(code % steps) / f64::from(steps));
        if exponent == 0 && self.specials != Specials::ExponentOnly {
            fraction * 2f64.powi(1 - self.bias)
        } else {
            (1.0 + fraction) * 2f64.powi(exponent - self.bias)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn e5m2_is_the_high_byte_of_f16() {
        let format = Float8::named("f8E5M2").unwrap();
        for bits in 0..=u8::MAX {
            let expected = half::f16::from_le_bytes([0, bits]).to_f64();
            assert_eq!(format.decode(bits).to_string(), expected.to_string());
        }
    }

    #[test]
    fn every_number_survives_a_round_trip() {
        for name in ["f8E5M2", "f8E4M3FN", "f8E5M2FNUZ", "f8E4M3FNUZ", "f8E8M0FNU"] {
            let format = Float8::named(name).unwrap();
            for bits in (0..=u8::MAX).filter(|&bits| !format.decode(bits).is_nan()) {
                assert_eq!(format.encode(format.decode(bits)), bits, "{name}");
            }
            assert!(format.decode(format.encode(f64::NAN)).is_nan(), "{name}");
        }
    }
}
