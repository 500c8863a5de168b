//! Runs the workgroups of a dispatch, on the caller or on workers, and pauses between them.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicI32, Ordering};
use core::task::Poll;

use yuree_core::hal::Dispatch;
use yuree_core::memory::{Buffer, Handle, Kind};
use yuree_core::{Fault, Text, Workers};

use crate::abi::{
    DispatchState, Environment, KernelFunction, LOCAL_MEMORY_PAGE, MOST_BINDINGS, WorkgroupState,
};
use crate::error::Failure;
use crate::executable::Executable;
use crate::library::Library;
use crate::stand_in::StandIn;
use crate::{Error, Import};

/// The fuel that each workgroup costs. Machine code cannot count its own work, or pause inside it.
pub const WORKGROUP_FUEL: u32 = 1000;

/// All that a thread needs to run workgroups.
struct Grid {
    function: KernelFunction,
    environment: Environment,
    state: DispatchState,
    /// Each worker's local memory, one after another.
    local_memory: *mut u8,
    local_memory_size: u32,
    /// What a workgroup that failed returned.
    status: AtomicI32,
}

// SAFETY: the pointers lead to tables that nothing writes during a dispatch, to bindings of which
// the compiler gives each workgroup its own part, and to local memory that is split among workers.
unsafe impl Sync for Grid {}

/// Runs workgroups from number `next` on, as far as the fuel allows, and moves `next` past them.
/// `begin` is called before the first, and may reset `next`.
pub(crate) fn run<'s>(
    (executable, library): (Executable<'s>, Library<'_>),
    imports: &[Import<'_>],
    dispatch: Dispatch<'s>,
    workers: Option<&dyn Workers>,
    (next, begin): (&mut u32, impl FnOnce(&mut u32)),
) -> Result<Poll<()>, Failure> {
    let store = executable.object().store();
    let (function, needs) = library.kernel(dispatch.kernel()).ok_or(Fault::OutOfBounds)?;
    let kernel_name = || Text::new(library.kernel_name(dispatch.kernel()));

    let (constants, ranges) = (dispatch.constants(), dispatch.bindings());
    let (binding_count, [x, y, z]) = (ranges.len(), dispatch.workgroups()?);
    store.limit("bindings of a native kernel", binding_count, MOST_BINDINGS)?;
    if binding_count < needs.bindings.into() || constants.len() / 4 < needs.constants.into() {
        return Err(Error::Arguments { kernel: kernel_name() }.into());
    }
    let mut bindings = [MaybeUninit::<*mut u8>::uninit(); MOST_BINDINGS];
    let mut binding_lengths = [MaybeUninit::<usize>::uninit(); MOST_BINDINGS];
    let mut stand_in = None;
    for (index, range) in ranges.enumerate() {
        let range = range?;
        let mut span = range.span()?;
        if !span.is_writable() && index + 1 == binding_count {
            span = stand_in.insert(StandIn::new(range)?).span();
        }
        bindings[index].write(span.as_ptr());
        binding_lengths[index].write(span.len());
    }

    let total = product(x, y, z).or([x, y, z].contains(&0).then_some(0));
    let total = total.ok_or(Error::Grid { counts: [x, y, z] })?;
    begin(next);
    let mut count = total.saturating_sub(*next);
    if let Ok(fuel) = u32::try_from(store.fuel().left()) {
        count = count.min(fuel.div_ceil(WORKGROUP_FUEL).max(1));
    }

    let concurrency = workers.map_or(1, Workers::count);
    let local_memory_size = u32::from(needs.local_memory_pages) * LOCAL_MEMORY_PAGE;
    let local_memory = match u64::from(local_memory_size) * concurrency as u64 {
        0 => None,
        length => Some(Buffer::new(store, Kind::BUFFER, length)?),
    };
    let grid = Grid {
        function,
        environment: executable.environment(library, imports)?,
        state: DispatchState {
            workgroup_size_xy: [1; 2],
            workgroup_size_z: 1,
            constant_count: (constants.len() / 4) as u16,
            workgroup_count_xy: [x, y],
            workgroup_count_z: z as u16,
            concurrency: concurrency.try_into().unwrap_or(u8::MAX),
            binding_count: binding_count as u8,
            constants: constants.as_ptr().cast(),
            bindings: bindings.as_ptr().cast(),
            binding_lengths: binding_lengths.as_ptr().cast(),
        },
        local_memory: local_memory.as_ref().map_or(core::ptr::null_mut(), |it| it.span().as_ptr()),
        local_memory_size,
        status: AtomicI32::new(0),
    };

    let first = *next;
    match workers {
        Some(workers) if count > 1 => {
            let kept = executable.cost(library, dispatch.kernel());
            let mut cost = kept.get();
            workers.spread(count, &mut cost, &|worker, tasks| {
                grid.run(worker, tasks.map(|task| first + task));
            });
            kept.set(cost);
        }
        _ => grid.run(0, first..first + count),
    }
    stand_in.as_ref().map_or(Ok(()), StandIn::check_unchanged)?;
    *next += count;
    store.fuel().spend(u64::from(count) * u64::from(WORKGROUP_FUEL));
    match grid.status.into_inner() {
        0 if *next < total => Ok(Poll::Pending),
        0 => Ok(Poll::Ready(())),
        status => Err(Error::Kernel { kernel: kernel_name(), status }.into()),
    }
}

/// The number of workgroups, unless the ABI or the driver cannot count so far.
fn product(x: u32, y: u32, z: u32) -> Option<u32> {
    x.checked_mul(y)?.checked_mul(u16::try_from(z).ok()?.into())
}

impl Grid {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn run(&self, worker: usize, workgroups: impl Iterator<Item = u32>) {
        let [width, height] = self.state.workgroup_count_xy.map(|count| count.max(1));
        let mut state = WorkgroupState {
            id_xy: [0; 2],
            id_z: 0,
            reserved: 0,
            processor: worker as u32,
            local_memory: self.local_memory.wrapping_add(worker * self.local_memory_size as usize),
            local_memory_size: self.local_memory_size,
        };
        let mut row_start = 0;
        for workgroup in workgroups {
            // Most workgroups are in the row of the one before, which saves dividing.
            if workgroup.wrapping_sub(row_start) >= width {
                let row = workgroup / width;
                (row_start, state.id_xy[1]) = (row * width, row % height);
                state.id_z = (row / height) as u16;
            }
            state.id_xy[0] = workgroup - row_start;
            // SAFETY: whoever made the device vouches for the kernel. It gets the arguments that
            // its module recorded, and every pointer is valid until the dispatch returns.
            let status = unsafe { (self.function)(&self.environment, &self.state, &state) };
            if status != 0 {
                return self.status.store(status, Ordering::Relaxed);
            }
        }
    }
}
