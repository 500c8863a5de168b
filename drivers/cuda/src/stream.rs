//! The stream that all work goes through.

#![allow(unsafe_code)]

use std::sync::Arc;

use yuree_gpu::{Place, Plan, Step};

use crate::Error;
use crate::api::*;
use crate::context::{Context, Owned};
use crate::kernels::Kernels;

pub struct Stream {
    handle: Owned<CUstream>,
    /// Whether anything may have been queued since the last wait.
    is_busy: bool,
}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        // SAFETY: the context is current. The flag keeps others' default stream from stalling it.
        let create = |api: &Api, it| unsafe { api.cuStreamCreate(it, CU_STREAM_NON_BLOCKING) };
        Ok(Self { handle: context.create(create, Api::cuStreamDestroy)?, is_busy: false })
    }

    /// Lets `work` add to the stream, with the context current.
    pub fn queue(
        &mut self,
        work: impl FnOnce(&Api, CUstream) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.is_busy = true;
        self.handle.context.enter(|api| work(api, self.handle.raw))
    }

    pub fn run(&mut self, kernels: &Kernels, plan: &Plan) -> Result<(), Error> {
        self.queue(|api, stream| issue(api, stream, kernels, plan))
    }

    pub fn wait(&mut self) -> Result<(), Error> {
        if self.is_busy {
            // SAFETY: the stream is alive, and its context current.
            self.queue(|api, stream| unsafe { api.cuStreamSynchronize(stream) })?;
            self.is_busy = false;
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A context that has failed has no more work either.
        self.wait().ok();
    }
}

pub fn address(place: Place) -> CUdeviceptr {
    place.block + place.offset
}

fn issue(api: &Api, stream: CUstream, kernels: &Kernels, plan: &Plan) -> Result<(), Error> {
    // SAFETY: the context is current, and each range is inside a live block. A fill's is aligned
    // to 4 bytes, and a copy's two do not overlap. A launch copies its arguments before it returns.
    plan.steps().iter().try_for_each(|step| unsafe {
        match *step {
            Step::Byte { target, value } => api.cuMemsetD8Async(address(target), value, 1, stream),
            Step::Fill { target, word } => {
                api.cuMemsetD32Async(address(target), word, target.length as usize / 4, stream)
            }
            Step::Copy { source, target } => {
                let bytes = source.length as usize;
                api.cuMemcpyDtoDAsync(address(target), address(source), bytes, stream)
            }
            Step::Launch(ref launch) => kernels.with_arguments(plan, launch, |it| {
                api.cuLaunchKernel(
                    it.func,
                    it.gridDimX,
                    it.gridDimY,
                    it.gridDimZ,
                    it.blockDimX,
                    it.blockDimY,
                    it.blockDimZ,
                    it.sharedMemBytes,
                    stream,
                    it.kernelParams,
                    it.extra,
                )
            }),
        }
    })
}
