//! One CUDA stream as a [`Backend`].

#![allow(unsafe_code)]

use std::sync::Arc;

use yuree_core::memory::Span;
use yuree_gpu::{Backend, Kernel, Place, Plan};

use crate::Error;
use crate::api::*;
use crate::context::{Context, Owned};
use crate::graph::Graph;
use crate::kernels::Kernels;
use crate::library::Library;
use crate::staging::Staging;
use crate::stream::Stream;

/// The CUDA half of a [`CudaDevice`](crate::CudaDevice).
pub struct CudaBackend {
    // First, so that it waits for the work that uses the rest before that is dropped.
    stream: Stream,
    kernels: Kernels,
    blocks: Vec<Owned<CUdeviceptr>>,
    staging: Staging,
    most_workgroups: [u32; 3],
    context: Arc<Context>,
}

impl CudaBackend {
    pub(crate) fn new(library: &Arc<Library>, index: usize) -> Result<Self, Error> {
        let device = library.device(index)?;
        let attribute = |attribute| library.attribute(device, attribute);
        let context = Context::retain(library.clone(), device)?;
        Ok(Self {
            stream: Stream::new(&context)?,
            kernels: Kernels::new(attribute(
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )?),
            blocks: Vec::new(),
            staging: Staging::new(&context)?,
            most_workgroups: [
                attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            context,
        })
    }
}

impl Backend for CudaBackend {
    type Error = Error;
    type Replay = Graph;

    const NAME: &'static str = "cuda";
    const FORMATS: &'static [&'static str] = &["cuda-nvptx-fb"];

    fn most_workgroups(&self) -> [u32; 3] {
        self.most_workgroups
    }

    /// The compiler gives CUDA kernels no way to read an executable's constants.
    fn load(&mut self, code: &[u8], _constants: &[u8]) -> Result<Vec<Kernel>, Error> {
        self.kernels.load(&self.context, code)
    }

    fn unload(&mut self) {
        self.kernels.clear();
    }

    fn allocate(&mut self, length: u64) -> Result<Option<u64>, Error> {
        let Ok(length) = isize::try_from(length) else { return Ok(None) };
        // SAFETY: the context is current, and lengths are never 0.
        let allocate = |api: &Api, address| unsafe { api.cuMemAlloc(address, length as usize) };
        match self.context.create(allocate, Api::cuMemFree) {
            Ok(block) => Ok(Some(self.blocks.push_mut(block).raw)),
            Err(Error::Call { code: CUDA_ERROR_OUT_OF_MEMORY, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn free(&mut self, block: u64) {
        self.blocks.retain(|owned| owned.raw != block);
    }

    fn write(&mut self, target: Place, source: Span<'_>) -> Result<(), Error> {
        self.staging.upload(&mut self.stream, source, target)
    }

    fn read(&mut self, source: Place, target: Span<'_>) -> Result<(), Error> {
        self.staging.download(&mut self.stream, source, target)
    }

    fn run(&mut self, plan: &Plan) -> Result<(), Error> {
        self.stream.run(&self.kernels, plan)
    }

    fn record(&mut self, plan: &Plan) -> Result<Graph, Error> {
        Graph::new(&self.context, &self.kernels, plan)
    }

    fn replay(&mut self, graph: &Graph) -> Result<(), Error> {
        // SAFETY: a graph is dropped before any memory or kernel that it uses is freed.
        self.stream.queue(|api, stream| unsafe { api.cuGraphLaunch(graph.0.raw, stream) })
    }

    fn wait(&mut self) -> Result<(), Error> {
        self.stream.wait()
    }
}
