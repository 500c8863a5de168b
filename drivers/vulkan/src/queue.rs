//! Submits command buffers, and keeps them until they are done.

#![allow(unsafe_code)]

use std::sync::Arc;

use ash::vk;

use crate::Error;
use crate::context::{Context, Owned};
use crate::error::Check;
use crate::recording::Recording;

/// A program that never waits is made to after this many submissions, which bounds their memory.
const MOST_PENDING: usize = 64;

pub struct Queue {
    /// The first `pending` of them are in use, one for each submission.
    fences: Vec<Owned<vk::Fence>>,
    pending: usize,
    retired: Vec<Recording>,
    pub pool: Arc<Owned<vk::CommandPool>>,
}

impl Queue {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(context.queue_family);
        // SAFETY: the device has a queue of that family.
        let pool = unsafe { context.device.create_command_pool(&info, None) };
        let pool = Arc::new(context.own(pool.of("vkCreateCommandPool")?));
        Ok(Self { fences: Vec::new(), pending: 0, retired: Vec::new(), pool })
    }

    /// Submits a recording that the caller keeps until the queue has been waited for.
    pub fn submit(&mut self, recording: &Recording) -> Result<(), Error> {
        if self.pending == MOST_PENDING {
            self.wait()?;
        }
        let context = &self.pool.context;
        if self.pending == self.fences.len() {
            // SAFETY: the device is alive.
            let fence = unsafe { context.device.create_fence(&Default::default(), None) };
            self.fences.push(context.own(fence.of("vkCreateFence")?));
        }
        let (commands, fence) = ([recording.commands], self.fences[self.pending].raw);
        let info = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the commands are complete, the fence is reset, and nothing else has the queue.
        unsafe { context.device.queue_submit(context.queue, &info, fence) }.of("vkQueueSubmit")?;
        self.pending += 1;
        Ok(())
    }

    pub fn submit_once(&mut self, recording: Recording) -> Result<(), Error> {
        self.submit(&recording)?;
        self.retired.push(recording);
        Ok(())
    }

    pub fn wait(&mut self) -> Result<(), Error> {
        if self.pending == 0 {
            return Ok(());
        }
        let device = &self.pool.context.device;
        let fences: Vec<_> = self.fences[..self.pending].iter().map(|fence| fence.raw).collect();
        // SAFETY: each fence was submitted, and is reset only after it has been signalled.
        unsafe {
            device.wait_for_fences(&fences, true, u64::MAX).of("vkWaitForFences")?;
            device.reset_fences(&fences).of("vkResetFences")?;
        }
        self.pending = 0;
        self.retired.clear();
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A lost device has no more work either.
        self.wait().ok();
    }
}
