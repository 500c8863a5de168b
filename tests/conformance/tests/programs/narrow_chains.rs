//! Every short chain of operations on bytes is refused if some input makes its bytecode wrong, and
//! loads if none does.

use crate::narrow_integers::load_kernel;

/// An instruction, with what it means for two `i8`s and what it does to two whole registers.
/// `None` is a result that the source leaves open.
type Operation = (&'static str, fn(i8, i8) -> Option<i8>, fn(i32, i32) -> Option<i32>);

macro_rules! operations {
    ($($name:literal $signed:ident |$a:ident, $b:ident| $meaning:expr;)*) => {[$((
        $name,
        |a, b| operations!(@$signed i8 u8, a, b, |$a, $b| $meaning),
        |a, b| operations!(@$signed i32 u32, a, b, |$a, $b| $meaning),
    )),*]};
    (@signed $i:ident $u:ident, $x:ident, $y:ident, |$a:ident, $b:ident| $meaning:expr) => {{
        let ($a, $b) = ($x, $y);
        $meaning
    }};
    (@unsigned $i:ident $u:ident, $x:ident, $y:ident, |$a:ident, $b:ident| $meaning:expr) => {{
        let ($a, $b) = ($x as $u, $y as $u);
        $meaning.map(|it| it as $i)
    }};
}

/// These read only the low bits, or else read sign-extended bytes rightly.
const PRODUCERS: [Operation; 11] = operations! {
    "add.i32" signed |a, b| Some(a.wrapping_add(b));
    "sub.i32" signed |a, b| Some(a.wrapping_sub(b));
    "mul.i32" signed |a, b| Some(a.wrapping_mul(b));
    "and.i32" signed |a, b| Some(a & b);
    "or.i32" signed |a, b| Some(a | b);
    "xor.i32" signed |a, b| Some(a ^ b);
    "div.i32.s" signed |a, b| a.checked_div(b);
    "rem.i32.s" signed |a, b| a.checked_rem(b);
    "shl.i32" signed |a, b| a.checked_shl(b as u32);
    "shr.i32.s" signed |a, b| a.checked_shr(b as u32);
    "min.i32.s" signed |a, b| Some(a.min(b));
};

const READERS: [Operation; 7] = operations! {
    "max.i32.s" signed |a, b| Some(a.max(b));
    "div.i32.s" signed |a, b| a.checked_div(b);
    "rem.i32.s" signed |a, b| a.checked_rem(b);
    "shr.i32.s" signed |a, b| a.checked_shr(b as u32);
    "div.i32.u" unsigned |a, b| a.checked_div(b);
    "rem.i32.u" unsigned |a, b| a.checked_rem(b);
    "shr.i32.u" unsigned |a, b| a.checked_shr(b as u32);
};

/// Whether the registers ever end with other low bits than the bytes do.
fn is_ever_wrong(producer: Operation, seconds: &[i8], reader: Operation, constant: i8) -> bool {
    (i8::MIN..=i8::MAX).flat_map(|a| seconds.iter().map(move |&b| (a, b))).any(|(a, b)| {
        let right = producer.1(a, b).and_then(|x| reader.1(x, constant));
        let given = producer.2(a.into(), b.into()).and_then(|x| reader.2(x, constant.into()));
        right.is_some() && right != given.map(|it| it as i8)
    })
}

#[test]
fn a_chain_is_refused_exactly_if_it_can_be_wrong() {
    let any = Vec::from_iter(i8::MIN..=i8::MAX);
    let (mut mistakes, mut counts) = (Vec::new(), [0, 0]);
    for (second, values) in [("b", &any[..]), ("2", &[2]), ("-3", &[-3]), ("100", &[100])] {
        for (producer, reader) in PRODUCERS.iter().flat_map(|&it| READERS.map(|by| (it, by))) {
            for constant in [3, 7] {
                let body =
                    format!("x = {} a, {second}; y = {} x, {constant}", producer.0, reader.0);
                let is_wrong = is_ever_wrong(producer, values, reader, constant);
                counts[usize::from(is_wrong)] += 1;
                if load_kernel(&body).is_err() != is_wrong {
                    mistakes.push((body, is_wrong));
                }
            }
        }
    }
    assert_eq!(mistakes, []);
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}
