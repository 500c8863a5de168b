//! What the stream does, and when.

use crate::ptx::Parameter;
use crate::state::{ILLEGAL_ADDRESS, Object, Outcome, Refusal, State, require};

/// A kernel that was launched.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// Its name in the PTX.
    pub name: String,
    /// The number of blocks along x, y and z.
    pub grid: [u32; 3],
    /// The number of threads in each.
    pub block: [u32; 3],
    /// The dynamic shared memory of each.
    pub shared_bytes: u32,
    /// The value of each parameter that the PTX declares.
    pub parameters: Vec<u64>,
}

#[derive(Clone, Debug)]
pub enum Work {
    Fill { to: usize, pattern: Vec<u8>, count: usize },
    Copy { to: End, from: End, bytes: usize },
    Launch { function: usize, launch: Launch },
}

#[derive(Clone, Copy, Debug)]
pub enum End {
    Device(usize),
    Pinned(usize),
}

impl State {
    /// Adds work to the stream, or to the graph that is being captured from it.
    pub(crate) fn enqueue(&mut self, stream: usize, work: Work) -> Outcome {
        self.require_stream(stream)?;
        self.check(&work)?;
        match &mut self.capture {
            Some(captured) => captured.push(work),
            None => self.queued.push_back(work),
        }
        Ok(())
    }

    pub(crate) fn require_stream(&self, stream: usize) -> Outcome {
        require(
            matches!(self.objects.get(&stream), Some(Object::Stream)),
            "no such stream is alive",
        )
    }

    /// Does the stream's work until `count` pieces have been done in all.
    pub(crate) fn advance_to(&mut self, count: usize) -> Outcome {
        while self.done < count
            && let Some(work) = self.queued.pop_front()
        {
            self.done += 1;
            match work {
                Work::Fill { to, pattern, count } => {
                    let bytes = pattern.repeat(count);
                    self.bytes(End::Device(to), bytes.len())?.copy_from_slice(&bytes);
                }
                Work::Copy { to, from, bytes } => {
                    let copy = self.bytes(from, bytes)?.to_vec();
                    self.bytes(to, bytes)?.copy_from_slice(&copy);
                }
                Work::Launch { .. } if self.kernel_faults => {
                    (self.kernel_faults, self.has_faulted) = (false, true);
                    self.queued.clear();
                    return Err(Refusal::Fails(ILLEGAL_ADDRESS));
                }
                Work::Launch { launch, .. } => self.launches.push(launch),
            }
        }
        Ok(())
    }

    pub(crate) fn check(&mut self, work: &Work) -> Outcome {
        match *work {
            Work::Fill { to, ref pattern, count } => {
                require(count != 0, "a fill is empty")?;
                require(to.is_multiple_of(pattern.len()), "a fill is misaligned")?;
                self.bytes(End::Device(to), pattern.len() * count).map(drop)
            }
            Work::Copy { to, from, bytes } => {
                require(bytes != 0, "a copy is empty")?;
                if let (End::Device(to), End::Device(from)) = (to, from) {
                    require(to.abs_diff(from) >= bytes, "a copy's ranges overlap")?;
                }
                self.bytes(from, bytes)?;
                self.bytes(to, bytes).map(drop)
            }
            Work::Launch { function, ref launch } => self.check_launch(function, launch),
        }
    }

    fn check_launch(&mut self, function: usize, launch: &Launch) -> Outcome {
        let Some(Object::Function { entry, most_shared, .. }) = self.objects.get(&function) else {
            return Err(Refusal::Forbidden("no such function is alive"));
        };
        let Launch { grid: [x, y, z], block, shared_bytes, .. } = *launch;
        require(!launch.grid.contains(&0) && !block.contains(&0), "a grid or a block is empty")?;
        require(x >> 31 == 0 && y.max(z) >> 16 == 0, "a grid is too large")?;
        require(block.iter().product::<u32>() <= entry.most_threads, "a block is too large")?;
        require(shared_bytes <= *most_shared, "the function has not opted in to that much memory")?;
        require(shared_bytes != 0 || !entry.uses_dynamic_shared, "a kernel has no shared memory")?;
        for (parameter, &value) in entry.parameters.clone().into_iter().zip(&launch.parameters) {
            if let Parameter::Pointer { alignment } = parameter {
                require(value.is_multiple_of(alignment), "a kernel's pointer is misaligned")?;
                self.bytes(End::Device(value as usize), 0)?;
            }
        }
        Ok(())
    }

    fn bytes(&mut self, end: End, length: usize) -> Outcome<&mut [u8]> {
        let (End::Device(address) | End::Pinned(address)) = end;
        let found = match (end, self.objects.range_mut(..=address).next_back()) {
            (End::Device(_), Some((start, Object::Memory(bytes))))
            | (End::Pinned(_), Some((start, Object::Pinned(bytes)))) => {
                bytes.get_mut(address - start..).and_then(|rest| rest.get_mut(..length))
            }
            _ => None,
        };
        found.ok_or(Refusal::Forbidden("a range is not inside one allocation of the right kind"))
    }
}
