//! Reads a layer's steps back into the graph.

use crate::layer::{Id, Layer, Operation, Section, Step, Usage, View};
use crate::lift::graph::{Graph, Nodes};
use crate::observer::Obstacle;

/// What becomes of a step that is read back.
pub enum Import {
    Keep,
    Drop,
    Use(Id),
}

/// Adds the steps of `layer` to the graph, with their views as `moved` gives them. `edit` sees each
/// step first, with its inputs already in the graph and its view still the layer's.
pub fn import(
    graph: &mut Graph<'_>,
    layer: Layer<'_>,
    moved: &dyn Fn(&View) -> Result<View, Obstacle>,
    edit: &mut dyn FnMut(&mut Graph<'_>, Section, Step) -> Result<Import, Obstacle>,
) -> Result<(), Obstacle> {
    for view in layer.views.iter().filter(|view| view.usage == Usage::Unused) {
        graph.view(moved(view)?)?;
    }
    for section in [Section::Constants, Section::Prologue, Section::Terms, Section::Epilogue] {
        for id in layer.header.section(section) {
            let mut step = layer.steps[id];
            for input in step.inputs_mut() {
                *input = *graph.note(usize::from(*input))?;
            }
            let new_id = match edit(graph, section, step)? {
                Import::Drop => continue,
                Import::Use(id) => id,
                Import::Keep => {
                    if let Some(view) = step.view() {
                        step.set_view(graph.view(moved(layer.view(view))?)?);
                    }
                    match step.operation() {
                        operation if step.is_effect() => {
                            graph.effect(section, operation).map(|()| 0)?
                        }
                        Operation::Compute { op, .. } => graph.compute(op, step.inputs())?,
                        _ => graph.add_step(step)?,
                    }
                }
            };
            *graph.note(id)? = new_id;
        }
    }
    Ok(())
}

pub fn nodes_of(layer: Layer<'_>) -> Nodes<'_> {
    Nodes { steps: layer.steps, views: layer.views }
}
