//! What a loaded model borrows, kept beside it.

#![allow(unsafe_code)]

use std::any::Any;

/// Values that stay in place, and are dropped last to first.
#[derive(Default)]
pub struct Parts(Vec<*mut dyn Any>);

impl Parts {
    /// # Safety
    /// The borrow must end before this is dropped, or else belong to a later part.
    pub unsafe fn keep<T: 'static>(&mut self, part: T) -> &'static mut T {
        let place = Box::into_raw(Box::new(part));
        self.0.push(place);
        // SAFETY: the box lasts until this is dropped.
        unsafe { &mut *place }
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        // SAFETY: each came from a box, and what borrowed it is gone.
        self.0.drain(..).rev().for_each(|part| drop(unsafe { Box::from_raw(part) }));
    }
}
