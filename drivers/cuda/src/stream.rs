//! The stream that all work goes through, and the graphs that are captured from it.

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

/// A plan as a CUDA graph, which costs one launch however many kernels it has.
pub struct Graph(Owned<CUgraphExec>);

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

    pub fn capture(&mut self, kernels: &Kernels, plan: &Plan) -> Result<Graph, Error> {
        let (context, stream) = (&self.handle.context, self.handle.raw);
        let graph = context.enter(|api| {
            // SAFETY: the stream is not capturing. In this mode other threads' calls are unaffected.
            unsafe { api.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL) }?;
            let issued = issue(api, stream, kernels, plan);
            // SAFETY: the capture began on this thread. It must be ended even if a step failed.
            let ended = output(|graph| unsafe { api.cuStreamEndCapture(stream, graph) });
            issued.and(ended.map(|graph| context.own(graph, Api::cuGraphDestroy)))
        })?;
        // SAFETY: the graph is complete. What is made from it does not need it afterwards.
        let instantiate =
            |api: &Api, it| unsafe { api.cuGraphInstantiateWithFlags(it, graph.raw, 0) };
        context.create(instantiate, Api::cuGraphExecDestroy).map(Graph)
    }

    pub fn launch(&mut self, graph: &Graph) -> Result<(), Error> {
        // SAFETY: a graph is dropped before any memory or kernel that it uses is freed.
        self.queue(|api, stream| unsafe { api.cuGraphLaunch(graph.0.raw, stream) })
    }

    pub fn wait(&mut self) -> Result<(), Error> {
        if self.is_busy {
            // SAFETY: the stream is not capturing.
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
    // to 4 bytes, and a copy's two do not overlap.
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
            Step::Launch(ref launch) => kernels.launch(api, stream, plan, launch),
        }
    })
}
