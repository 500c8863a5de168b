//! What neither a sound module nor safe code may make the driver do.

use std::task::Poll;

use yuree_core::hal::{Device, Submission};
use yuree_core::memory::{Buffer, Object, Owned, Span};
use yuree_core::{Error, Fault, Tensor};
use yuree_cpu::{Cpu, HostLoader};

use crate::support::{call, host, refusal, vector, with_module};

#[test]
fn a_constant_that_is_updated_in_place_starts_afresh_in_each_call() {
    let aligned = yuree_core::include_module!("../fixtures/unfoldable.vmfb");
    for module in [aligned, &[&[0], aligned].concat()[1..]] {
        with_module(&mut host(), module, |runtime| {
            for _ in 0..2 {
                let square = Tensor::new(&[2, 2], &[1.0f32; 4]).unwrap().into();
                let sums = runtime.call("accumulate", &[square]).unwrap();
                assert_eq!(sums.slice::<f32>(0).unwrap(), [5.0, 3.0, 6.0, 4.0]);
                let values = vector(&[30.0, 10.0, 40.0, 20.0]);
                let sorted = runtime.call("sort_by_keys", &[values]).unwrap();
                assert_eq!(sorted.slice::<f32>(1).unwrap(), [10.0, 20.0, 30.0, 40.0]);
                assert_eq!(call(runtime, "offset", &[1.0; 4]), [6.0, 7.0, 8.0, 9.0]);
            }
        });
    }
}

#[test]
fn a_kernel_cannot_write_to_the_module() {
    let module = yuree_core::include_module!("../fixtures/sole_constant.vmfb");
    with_module(&mut host(), module, |runtime| {
        let square = Tensor::new(&[4, 4], &[1.0f32; 16]).unwrap().into();
        let error = runtime.call("accumulate", &[square]).unwrap_err();
        assert_eq!(error, Error::Fault(Fault::ReadOnly));
    });
}

#[test]
fn kernels_that_record_no_features_are_checked_by_their_instructions() {
    if host().query(Span::constant(b"hal.cpu"), Span::constant(b"fma4")) == Some(1) {
        return with_module(&mut host(), fixture!("inline_fma4"), |runtime| {
            assert_eq!(call(runtime, "square_and_add", &[2.0; 4]), [6.0; 4]);
        });
    }
    let (message, _) = refusal(&mut host(), fixture!("inline_fma4"));
    assert!(message.contains("lacks [fma4]"), "{message}");
}

/// Does something to each executable between loading and using it.
struct Meddler(Cpu<'static, HostLoader>, fn(&mut Cpu<'static, HostLoader>, Object<'_>));

impl Device for Meddler {
    fn identifiers(&self) -> &[&str] {
        self.0.identifiers()
    }

    fn formats(&self) -> &[&str] {
        self.0.formats()
    }

    fn load_executable<'s>(
        &mut self,
        format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        let executable = self.0.load_executable(format, code, constants)?;
        self.1(&mut self.0, *executable);
        assert_eq!(self.0.find_kernel(*executable, b"any"), None);
        Ok(executable)
    }

    fn find_kernel(&self, _: Object<'_>, _: &[u8]) -> Option<u32> {
        Some(0)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        self.0.submit(submission)
    }
}

#[test]
fn safe_code_can_neither_forge_nor_keep_a_librarys_address() {
    let forge = Meddler(host(), |_, executable| executable.record().set(0x1000_u64));
    for mut device in [forge, Meddler(host(), |cpu, _| cpu.unload())] {
        with_module(&mut device, fixture!("square"), |runtime| {
            let error = runtime.call("square", &[vector(&[1.0])]).unwrap_err();
            assert_eq!(error, Error::Fault(Fault::InvalidArgument));
        });
    }
}
