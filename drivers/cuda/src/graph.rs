//! A plan as a CUDA graph, which costs one launch however many kernels it has.
//!
//! It is built node by node. A stream's capture would be broken by any other thread of the
//! application that synchronised the device meanwhile.

#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use yuree_gpu::{Place, Plan, Step};

use crate::Error;
use crate::api::*;
use crate::context::{Context, Owned};
use crate::kernels::Kernels;
use crate::stream::address;

/// A graph that is ready to launch.
pub struct Graph(pub(crate) Owned<CUgraphExec>);

impl Graph {
    pub(crate) fn new(
        context: &Arc<Context>,
        kernels: &Kernels,
        plan: &Plan,
    ) -> Result<Self, Error> {
        // SAFETY: the flags must be 0.
        let create = |api: &Api, it| unsafe { api.cuGraphCreate(it, 0) };
        let graph = context.create(create, Api::cuGraphDestroy)?;
        context.enter(|api| {
            plan.steps().iter().try_fold(None, |last, step| {
                add_node(api, &graph, last, (kernels, plan), step).map(Some)
            })
        })?;
        // SAFETY: the graph is complete. What is made from it does not need it afterwards.
        let instantiate =
            |api: &Api, it| unsafe { api.cuGraphInstantiateWithFlags(it, graph.raw, 0) };
        context.create(instantiate, Api::cuGraphExecDestroy).map(Self)
    }
}

/// Adds a node that runs after `last`.
fn add_node(
    api: &Api,
    graph: &Owned<CUgraph>,
    last: Option<CUgraphNode>,
    (kernels, plan): (&Kernels, &Plan),
    step: &Step,
) -> Result<CUgraphNode, Error> {
    let (context, graph) = (graph.context.raw, graph.raw);
    let (after, count) = last.as_ref().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
    // SAFETY: `last` is of this graph, and each range is inside a live block. A fill's is aligned to
    // its elements, and a copy's two do not overlap. Each call copies its parameters.
    output(|node| unsafe {
        match *step {
            Step::Byte { target, value } => {
                let fill = fill(target, value.into(), 1);
                api.cuGraphAddMemsetNode(node, graph, after, count, &fill, context)
            }
            Step::Fill { target, word } => {
                api.cuGraphAddMemsetNode(node, graph, after, count, &fill(target, word, 4), context)
            }
            Step::Copy { source, target } => {
                api.cuGraphAddMemcpyNode(node, graph, after, count, &copy(source, target), context)
            }
            Step::Launch(ref launch) => kernels.with_arguments(plan, launch, |kernel| {
                api.cuGraphAddKernelNode(node, graph, after, count, kernel)
            }),
        }
    })
}

fn fill(target: Place, value: u32, size: u32) -> CUDA_MEMSET_NODE_PARAMS {
    let (dst, width) = (address(target), (target.length / u64::from(size)) as usize);
    CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value, elementSize: size, width, height: 1 }
}

fn copy(source: Place, target: Place) -> CUDA_MEMCPY3D {
    CUDA_MEMCPY3D {
        srcMemoryType: CU_MEMORYTYPE_DEVICE,
        srcDevice: address(source),
        dstMemoryType: CU_MEMORYTYPE_DEVICE,
        dstDevice: address(target),
        WidthInBytes: source.length as usize,
        Height: 1,
        Depth: 1,
        ..Default::default()
    }
}
