//! The native module that IREE's VM tests import, to see calls pause.

use std::task::Poll;

use yuree_core::vm::native::{Context, Repeated};
use yuree_core::{Fault, native_module};

pub struct Yielding;

native_module! {
    impl for Yielding as "yieldable_test" {
        "yield_n" => add_after_pauses,
        "yield_variadic_sum" => sum_after_pauses,
    }
}

fn add_after_pauses(
    _: &mut Yielding,
    context: Context,
    number: i32,
    pauses: i32,
) -> Result<Poll<i32>, Fault> {
    let done = context.progress().replace(context.progress().get() + 1) as i32;
    Ok(if done < pauses { Poll::Pending } else { Poll::Ready(number.wrapping_add(done)) })
}

fn sum_after_pauses(
    state: &mut Yielding,
    context: Context,
    mut numbers: Repeated<i32>,
    pauses: i32,
) -> Result<Poll<i32>, Fault> {
    let sum = numbers.try_fold(0i32, |sum, number| number.map(|it| sum.wrapping_add(it)))?;
    add_after_pauses(state, context, sum, pauses)
}
