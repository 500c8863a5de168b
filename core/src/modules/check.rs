//! The `check` module: assertions that a program makes about its own results.

mod floats;

use core::fmt::{Arguments, Write};
use core::task::Poll;

use super::Hal;
use crate::hal::BufferView;
use crate::memory::{Buffer, Handle, Kind, Object, Span};
use crate::vm::native::Context;
use crate::{ElementClass, ElementType, Error, Fault, Text};

/// IREE's `FAILED_PRECONDITION`, which its compiler gives to assertions too.
const STATUS: i32 = 9;

crate::native_table! {
    pub(super) fn table<'a> for Hal<'a> as "check" {
        "expect_all_true" => expect_all_true,
        "expect_almost_eq" => expect_almost_eq,
        "expect_almost_eq" => expect_almost_eq_by_default,
        "expect_eq" => expect_eq,
        "expect_false" => expect_false,
        "expect_true" => expect_true,
    }
}

type Progress = Result<Poll<()>, Fault>;
/// Each buffer knows its own device.
type Device<'s> = Option<Object<'s>>;

fn expect_true(_: &mut Hal, context: Context, value: i32) -> Result<(), Fault> {
    if value != 0 { Ok(()) } else { Err(fail(context, format_args!("the value is false"))) }
}

fn expect_false(_: &mut Hal, context: Context, value: i32) -> Result<(), Fault> {
    if value == 0 { Ok(()) } else { Err(fail(context, format_args!("the value is true"))) }
}

fn expect_all_true<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    _: Device<'s>,
    view: BufferView<'s>,
) -> Progress {
    let element = view.tensor_type().element;
    each_element(hal, context, [view], |index, [bytes]| {
        let is_zero = floats::decode(element, bytes).map_or(bits(bytes) == 0, |it| it == 0.0);
        if is_zero { Err(fail(context, format_args!("element {index} is false"))) } else { Ok(()) }
    })
}

fn expect_eq<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    _: Device<'s>,
    (actual, expected): (BufferView<'s>, BufferView<'s>),
) -> Progress {
    compare(hal, context, [actual, expected], |[one, other]| one.bytes().eq(other.bytes()))
}

fn expect_almost_eq<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    _: Device<'s>,
    (actual, expected): (BufferView<'s>, BufferView<'s>),
    (absolute, relative): (f32, f32),
) -> Progress {
    let element = actual.tensor_type().element;
    if floats::decode(element, Span::constant(&[])).is_none() {
        return Err(fail(context, format_args!("{element} is no float type: use expect_eq")));
    }
    compare(hal, context, [actual, expected], |pair| {
        let [actual, expected] = pair.map(|it| floats::decode(element, it).unwrap_or_default());
        let tolerance = f64::from(absolute) + f64::from(relative) * expected.abs();
        actual == expected
            || (actual.is_nan() && expected.is_nan())
            || (expected.is_finite() && (actual - expected).abs() <= tolerance)
    })
}

/// Before 3.3, the compiler left the tolerance to the runtime.
fn expect_almost_eq_by_default<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    device: Device<'s>,
    views: (BufferView<'s>, BufferView<'s>),
) -> Progress {
    let absolute = if views.0.tensor_type().element == ElementType::F16 { 1e-3 } else { 1e-4 };
    expect_almost_eq(hal, context, device, views, (absolute, 0.0))
}

fn compare<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    views: [BufferView<'s>; 2],
    matches: impl Fn([Span<'s>; 2]) -> bool,
) -> Progress {
    let [actual, expected] = views.map(BufferView::tensor_type);
    if actual != expected {
        return Err(fail(context, format_args!("the tensor is {actual}, not {expected}")));
    }
    each_element(hal, context, views, |index, pair| {
        if matches(pair) { Ok(()) } else { Err(mismatch(context, actual.element, index, pair)) }
    })
}

/// Visits the elements of tensors of one type. Packed ones are visited a byte at a time.
fn each_element<'s, const N: usize>(
    hal: &mut Hal,
    context: Context<'s>,
    views: [BufferView<'s>; N],
    visit: impl Fn(u64, [Span<'s>; N]) -> Result<(), Fault>,
) -> Progress {
    let store = context.store();
    if context.suspended().get().is_none() {
        let on_host = store.allocate(Kind::PRIVATE, 0, N)?;
        for (view, slot) in views.into_iter().zip(on_host.slots().iter()) {
            let elements = view.elements()?;
            slot.put(Some(match elements.span() {
                Ok(_) => elements.share(Kind::HAL_BUFFER)?,
                Err(_) => hal.copy_to_host(elements, Kind::HAL_BUFFER)?,
            }));
        }
        context.suspended().put(Some(on_host));
    }
    let on_host: Object = context.suspended().require()?;
    let mut spans = [Span::constant(&[]); N];
    for (span, slot) in spans.iter_mut().zip(on_host.slots().iter()) {
        *span = Buffer::assume(slot.require()?).span();
    }

    let size = (views[0].tensor_type().element.bits() as usize / 8).max(1);
    for index in context.progress().get()..(spans[0].len() / size) as u64 {
        let mut elements = spans;
        for element in &mut elements {
            *element = element.elements(size, index, 1)?;
        }
        visit(index, elements)?;
        if !store.fuel().spend(1) {
            context.progress().set(index + 1);
            return Ok(Poll::Pending);
        }
    }
    Ok(Poll::Ready(()))
}

/// The first eight bytes, as a number.
fn bits(bytes: Span<'_>) -> u64 {
    bytes.bytes().zip(0..8).fold(0, |bits, (byte, index)| bits | u64::from(byte) << (8 * index))
}

#[cold]
fn mismatch(context: Context, element: ElementType, index: u64, pair: [Span<'_>; 2]) -> Fault {
    let say = |actual: Arguments, expected: Arguments| {
        fail(context, format_args!("element {index} is {actual}, not {expected}"))
    };
    let [actual, expected] = pair.map(bits);
    match (pair.map(|bytes| floats::decode(element, bytes)), element.class(), element.bits()) {
        ([Some(one), Some(other)], _, 64) => {
            say(format_args!("{one:?}"), format_args!("{other:?}"))
        }
        ([Some(one), Some(other)], ..) => {
            say(format_args!("{:?}", one as f32), format_args!("{:?}", other as f32))
        }
        (_, ElementClass::Signless | ElementClass::Signed, width @ (8 | 16 | 32 | 64)) => {
            let [one, other] =
                [actual, expected].map(|it| (it as i64) << (64 - width) >> (64 - width));
            say(format_args!("{one}"), format_args!("{other}"))
        }
        (_, ElementClass::Unsigned | ElementClass::Bool, 8 | 16 | 32 | 64) => {
            say(format_args!("{actual}"), format_args!("{expected}"))
        }
        (.., 0..8) => fail(context, format_args!("byte {index} is {actual:#x}, not {expected:#x}")),
        _ => fail(context, format_args!("element {index} differs")),
    }
}

#[cold]
fn fail(context: Context, cause: Arguments<'_>) -> Fault {
    let mut message = heapless::String::<112>::new();
    if cfg!(feature = "messages") {
        // A message that is too long is cut.
        let _ = write!(message, "check failed: {cause}");
    }
    context.store().report(Error::Failed { status: STATUS, message: Text::new(message) })
}
