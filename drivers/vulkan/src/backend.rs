//! One Vulkan queue as a [`Backend`].

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk::{self, CommandBufferUsageFlags as Usage};
use yuree_core::memory::Span;
use yuree_gpu::{Backend, Kernel, Place, Plan};

use crate::context::Context;
use crate::memory::{Block, Kinds};
use crate::pipeline::Pipeline;
use crate::queue::Queue;
use crate::recording::{Recorder, Recording};
use crate::staging::Staging;
use crate::{Error, format};

/// The Vulkan half of a [`VulkanDevice`](crate::VulkanDevice).
pub struct VulkanBackend {
    // First, so that it waits for the work that uses the rest before that is dropped.
    queue: Queue,
    pipelines: Vec<Pipeline>,
    blocks: HashMap<u64, Block>,
    kinds: Kinds,
    staging: Staging,
    context: Arc<Context>,
}

impl VulkanBackend {
    pub(crate) fn new(context: Context, kinds: Kinds) -> Result<Self, Error> {
        let context = Arc::new(context);
        let (queue, staging) = (Queue::new(&context)?, Staging::new(&context)?);
        Ok(Self { queue, pipelines: Vec::new(), blocks: HashMap::new(), kinds, staging, context })
    }

    fn recorder(&self) -> Recorder<'_> {
        Recorder { pool: &self.queue.pool, pipelines: &self.pipelines, staging: &self.staging }
    }

    /// The bytes of `place` once the device has done with them, if the host can reach them.
    fn mapped(&mut self, place: Place) -> Result<Option<Span<'_>>, Error> {
        let bytes = self.blocks.get(&place.block).and_then(|block| block.mapped(place));
        if bytes.is_some() {
            self.queue.wait()?;
        }
        Ok(bytes)
    }

    fn take_staging(&mut self, length: u64) -> Result<Place, Error> {
        loop {
            match self.staging.take(length) {
                Some(place) => return Ok(place),
                None => self.wait()?,
            }
        }
    }

    fn copy(&mut self, source: Place, target: Place) -> Result<(), Error> {
        let mut plan = Plan::default();
        plan.copy(source, target);
        self.run(&plan)
    }
}

impl Backend for VulkanBackend {
    type Error = Error;
    type Replay = Recording;

    const NAME: &'static str = "vulkan";
    const FORMATS: &'static [&'static str] = &["vulkan-spirv-fb"];

    fn most_workgroups(&self) -> [u32; 3] {
        // Past the device's own limit, a grid runs in slices. Kernels count in signed words.
        [i32::MAX as u32; 3]
    }

    fn load(&mut self, code: &[u8], constants: &[u8]) -> Result<Vec<Kernel>, Error> {
        let prepare = |shader: Result<format::Shader, _>| {
            let (shader, id) = (shader?, self.pipelines.len());
            let shader =
                &self.pipelines.push_mut(Pipeline::new(&self.context, shader, constants)?).shader;
            let (bindings, constants) = (shader.bindings.len(), shader.constants);
            Ok(Kernel { name: shader.name.clone(), id, bindings, constants })
        };
        format::shaders(code)?.map(prepare).collect()
    }

    fn unload(&mut self) {
        self.pipelines.clear();
    }

    fn allocate(&mut self, length: u64) -> Result<Option<u64>, Error> {
        match Block::new(&self.context, length, self.kinds) {
            Ok(block) => Ok(Some(*self.blocks.entry(block.id()).insert_entry(block).key())),
            Err(Error::Call { result: vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn free(&mut self, block: u64) {
        self.blocks.remove(&block);
    }

    fn write(&mut self, target: Place, source: Span<'_>) -> Result<(), Error> {
        if let Some(bytes) = self.mapped(target)? {
            yuree_gpu::copy(source, bytes);
            return Ok(());
        }
        let staged = self.take_staging(target.length)?;
        yuree_gpu::copy(source, self.staging.bytes(staged));
        self.copy(staged, target)
    }

    fn read(&mut self, source: Place, target: Span<'_>) -> Result<(), Error> {
        if let Some(bytes) = self.mapped(source)? {
            yuree_gpu::copy(bytes, target);
            return Ok(());
        }
        let staged = self.take_staging(source.length)?;
        self.copy(source, staged)?;
        self.wait()?;
        yuree_gpu::copy(self.staging.bytes(staged), target);
        Ok(())
    }

    fn run(&mut self, plan: &Plan) -> Result<(), Error> {
        let recording = self.recorder().record(plan, Usage::ONE_TIME_SUBMIT)?;
        self.queue.submit_once(recording)
    }

    fn record(&mut self, plan: &Plan) -> Result<Recording, Error> {
        self.recorder().record(plan, Usage::SIMULTANEOUS_USE)
    }

    fn replay(&mut self, recording: &Recording) -> Result<(), Error> {
        self.queue.submit(recording)
    }

    fn wait(&mut self) -> Result<(), Error> {
        self.queue.wait()?;
        self.staging.reset();
        Ok(())
    }
}
