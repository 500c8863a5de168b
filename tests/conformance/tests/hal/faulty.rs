//! The suite must notice a driver that is wrong.

use std::task::Poll;

use yuree_conformance::hal::{self, Kernels};
use yuree_core::Fault;
use yuree_core::hal::{Command, Device, Driver, Submission, Unavailable};
use yuree_core::memory::{Buffer, Object, Owned, Span};

/// A device with no kernels, whose fills of 8-byte patterns repeat only the low half.
struct NarrowFills;

impl Device for NarrowFills {
    fn identifiers(&self) -> &[&str] {
        &["narrow"]
    }

    fn formats(&self) -> &[&str] {
        Driver::formats(self)
    }

    fn load_executable<'s>(
        &mut self,
        _: Span<'s>,
        _: Buffer<'s>,
        _: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        Err(Fault::Unsupported)
    }

    fn find_kernel(&self, _: Object<'_>, _: &[u8]) -> Option<u32> {
        None
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        while let Some(command) = submission.command()? {
            match command {
                Command::Fill { target, pattern, size } => {
                    target.span()?.fill(pattern, size.min(4))
                }
                Command::Copy { source, target } => target.span()?.copy_from(source.span()?),
                Command::Dispatch(_) => Err(Fault::Unsupported),
            }?;
            submission.advance();
        }
        Ok(Poll::Ready(()))
    }
}

impl Driver for NarrowFills {
    fn name(&self) -> &'static str {
        "narrow"
    }

    fn formats(&self) -> &'static [&'static str] {
        &["narrow-format"]
    }

    fn devices(&mut self, visit: &mut dyn FnMut(&str)) -> Result<(), Unavailable<'_>> {
        visit("the only one");
        Ok(())
    }

    fn open(&mut self, _: usize) -> Result<&mut dyn Device, Unavailable<'_>> {
        Ok(self)
    }
}

#[test]
fn only_the_check_of_the_faulty_command_fails() {
    let report = hal::run(&mut NarrowFills, 0, Kernels::None);
    assert!(report.failures().eq(["commands: fills of each size at any alignment"]), "{report}");
}
