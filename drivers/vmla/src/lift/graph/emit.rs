//! Writes the nodes that a graph's effects need as the steps of a layer.

use super::build::Graph;
use super::ops::is_division;
use crate::layer::{
    Header, Id, MOST_CONSTANTS, MOST_VIEWS, NO_VIEW, NONE, Operation, Section, Step, Usage,
};
use crate::lift::list::{LayerMut, List};
use crate::lift::source::Sources;
use crate::observer::{Obstacle, require};

// What is kept for each node.
const SECTIONS: usize = 0;
const NEW_ID: usize = 1;

impl Graph<'_> {
    /// Adds a layer with the dimensions of `header` to `list`.
    pub fn emit<'l>(
        &mut self,
        mut header: Header,
        sources: &Sources,
        list: &'l mut List<'_>,
    ) -> Result<LayerMut<'l>, Obstacle> {
        let mut used = self.mark_needed().map_err(|_| Obstacle::FAILS)?;
        let contraction = &mut header.contraction;
        let [first, second] = &mut contraction.finish.addends;
        let mut named = [
            &mut contraction.left.view,
            &mut contraction.right.view,
            &mut contraction.finish.target,
            first,
            second,
        ];
        named.iter().filter(|view| ***view != NO_VIEW).for_each(|view| used |= 1 << **view);

        // A load whose value is not needed must still lie in its buffer.
        let is_kept = |index: usize| {
            let view = &self.views[index];
            used >> index & 1 != 0 || view.is_strided() && sources.scratch(view.buffer).is_none()
        };
        let (mut numbers, kept) =
            ([NO_VIEW; MOST_VIEWS], (0..self.views.len()).filter(|&index| is_kept(index)));
        header.view_count =
            kept.clone().zip(0..).map(|(index, number)| numbers[index] = number).count() as u8;
        named
            .iter_mut()
            .filter(|view| ***view != NO_VIEW)
            .for_each(|view| **view = numbers[usize::from(**view)]);
        let views = kept.map(|index| match self.views[index] {
            view if used >> index & 1 != 0 => view,
            view => view.with_usage(Usage::Unused),
        });

        let (steps, mut count) = (list.begin(&header, views)?, 0);
        for section in [Section::Constants, Section::Prologue, Section::Terms, Section::Epilogue] {
            let effects =
                self.effects.iter().filter(|it| it.0 == section).map(|it| usize::from(it.1));
            let is_empty = section != Section::Constants && effects.clone().next().is_none();
            for id in
                (0..if is_empty { 0 } else { self.count }).chain(effects.map(|id| self.count + id))
            {
                let (is_effect, id) =
                    id.checked_sub(self.count).map_or((false, id), |id| (true, id));
                let (mut step, sections) = (self.room[id], self.ids[id][SECTIONS]);
                let is_here = match step.constant() {
                    Some(_) => section == Section::Constants && sections != 0,
                    None => sections >> section as u8 & 1 != 0 && step.is_effect() == is_effect,
                };
                if is_here {
                    step.inputs_mut()
                        .iter_mut()
                        .for_each(|it| *it = self.ids[usize::from(*it)][NEW_ID]);
                    if let Some(view) = step.view() {
                        step.set_view(numbers[usize::from(view)]);
                    }
                    *steps.get_mut(usize::from(count)).ok_or(Obstacle::TOO_LARGE)? = step;
                    (self.ids[id][NEW_ID], count) = (count, count + 1);
                }
            }
            header.section_ends[section as usize] = count;
        }
        require(usize::from(header.section_ends[0]) <= MOST_CONSTANTS, Obstacle::TOO_LARGE)?;
        list.commit(&header)
    }

    /// Adds an effect to `section` for each value that may fail and that no effect needs.
    pub fn keep_failures(&mut self, section: Section) -> Result<(), Obstacle> {
        while let Err(value) = self.mark_needed() {
            self.effect(section, Operation::Check { value })?;
        }
        Ok(())
    }

    /// Notes the sections that need each node, and gives a bit for each view that they use. It
    /// stops at the last node that may fail and is not needed.
    pub fn mark_needed(&mut self) -> Result<u32, Id> {
        self.ids[..self.count].fill([0, NONE]);
        self.effects
            .iter()
            .for_each(|&(section, id)| self.ids[usize::from(id)][SECTIONS] |= 1 << section as u8);
        let mut views = 0;
        for (id, step) in self.room[..self.count].iter().enumerate().rev() {
            let sections: Id = self.ids[id][SECTIONS];
            if sections == 0 {
                if self.can_fail(*step) {
                    return Err(id as Id);
                }
                continue;
            }
            step.inputs()
                .iter()
                .for_each(|&input| self.ids[usize::from(input)][SECTIONS] |= sections);
            views |= step.view().map_or(0, |view| 1 << view);
        }
        Ok(views)
    }

    /// The node that uses `id`, if just one does so, once. It follows [`Graph::mark_needed`].
    pub fn only_user(&self, id: Id) -> Option<Id> {
        let needed = (usize::from(id)..self.count).filter(|&user| self.ids[user][SECTIONS] != 0);
        let mut uses = needed.flat_map(|user| {
            self.room[user].inputs().iter().filter(move |&&it| it == id).map(move |_| user as Id)
        });
        uses.next().filter(|_| uses.next().is_none())
    }

    /// Whether the value may be an error, which the program would get even if it never used it.
    pub fn can_fail(&self, step: Step) -> bool {
        match step.operation() {
            Operation::Gather { .. } => true,
            Operation::Compute { arguments, op } if is_division(op) => {
                self.nodes().constant(arguments[1]).is_none_or(|divisor| divisor == 0)
            }
            _ => false,
        }
    }
}
