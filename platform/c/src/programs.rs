//! Runs `.vmla` programs behind the functions that run modules.

use core::ops::Range;

use yuree_core::{Error, Tensor};
use yuree_vmla::{Model, ModelError, Port};

use crate::lifecycle::Memory;
use crate::signature::{Function, Side, Spec};
use crate::status::{Failure, Status, YUREE_OK, YUREE_PAUSED};
use crate::value::{Value, YUREE_WRITABLE_TENSOR};

#[derive(Default)]
pub(crate) struct Programs {
    model: Option<Model<'static>>,
    activity: Activity,
    capacity: usize,
    /// The address of the memory plan, once an input's place in it has been given out.
    plan: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Activity {
    #[default]
    Idle,
    /// A program has no initialiser, so this is over as soon as it is run.
    Loading,
    Started,
    Paused,
    Done,
}

impl Programs {
    pub fn of(model: Model<'static>, capacity: usize) -> Self {
        Self { model: Some(model), activity: Activity::Loading, capacity, plan: 0 }
    }

    pub fn is_loaded(&self) -> bool {
        self.model.is_some()
    }

    pub fn ensure_idle(&mut self) -> Result<(), Failure> {
        match self.activity {
            Activity::Idle | Activity::Done => Ok(()),
            _ => Err(Failure::PAUSED),
        }
    }

    pub fn input_buffer(&mut self, index: usize) -> Result<*mut u8, Failure> {
        self.ensure_idle()?;
        let model = self.model.as_mut().ok_or(Error::NotLoaded)?;
        let buffer = model.input_bytes_mut(index)?.as_mut_ptr();
        let start = model.program().inputs().nth(index).map_or(0, |port| port.place().start);
        (self.activity, self.plan) = (Activity::Idle, buffer.addr() - start);
        Ok(buffer)
    }

    /// # Safety
    /// The inputs' data must be valid.
    pub unsafe fn start(
        &mut self,
        name: Option<&str>,
        inputs: &[Value],
        arena: &Range<usize>,
    ) -> Result<(), Failure> {
        self.ensure_idle()?;
        self.activity = Activity::Idle;
        let program = self.called(name)?.program();
        let (expected, given) = (program.inputs().count(), inputs.len());
        if expected != given {
            return Err(Error::InputCount { expected, given }.into());
        }
        let model = self.model.as_mut().ok_or(Error::NotLoaded)?;
        for (index, (port, input)) in program.inputs().zip(inputs).enumerate() {
            let is_in_place = input.lies_in(arena);
            if is_in_place && input.data.addr() != self.plan + port.place().start {
                return Err(Failure::INPUT_IN_ARENA);
            } else if input.kind > YUREE_WRITABLE_TENSOR {
                return Err(Failure::argument("a program's inputs must be tensors"));
            }
            // SAFETY: as the caller promises, and nothing writes an input that is in its place
            // while this lasts.
            let tensor = unsafe { input.as_tensor() }?;
            check(&port, index, &tensor)?;
            if !is_in_place {
                model.input_bytes_mut(index)?.copy_from_slice(tensor.bytes());
            }
        }
        self.activity = Activity::Started;
        Ok(())
    }

    /// A run that is abandoned midway leaves half a state, so that starts afresh.
    pub fn cancel(&mut self) {
        if let (Some(model), Activity::Paused) = (&mut self.model, self.activity) {
            model.reset();
        }
        self.activity = Activity::Idle;
    }

    pub fn run(&mut self, fuel: u64) -> Result<Status, Failure> {
        let progress = match (&mut self.model, self.activity) {
            (_, Activity::Loading) => {
                self.activity = Activity::Idle;
                return Ok(YUREE_OK);
            }
            (Some(model), Activity::Started | Activity::Paused) => model.run_for(fuel),
            _ => return Err(Failure::NO_CALL),
        };
        self.activity = Activity::Idle;
        let status;
        (self.activity, status) = match progress?.is_ready() {
            true => (Activity::Done, YUREE_OK),
            false => (Activity::Paused, YUREE_PAUSED),
        };
        Ok(status)
    }

    pub fn finish(&mut self, fuel: u64) -> Result<(), Failure> {
        if self.run(fuel)? == YUREE_PAUSED {
            self.cancel();
            return Err(Error::OutOfFuel.into());
        }
        Ok(())
    }

    pub fn output_count(&self) -> Result<usize, Failure> {
        Ok(self.done()?.program().outputs().count())
    }

    pub fn output(&self, index: usize) -> Result<Value, Failure> {
        Ok(Value::of_tensor(&self.done()?.output_tensor(index)?))
    }

    pub fn memory(&mut self) -> Result<Memory, Failure> {
        let used = self.called(None)?.program().arena_bytes();
        Ok(Memory { used, peak: used, capacity: self.capacity })
    }

    pub fn function_count(&self) -> Result<usize, Failure> {
        Ok(self.model.iter().len())
    }

    pub fn function(&self, index: usize) -> Result<Function, Failure> {
        let program = self.called(None)?.program();
        let (inputs, outputs) = (program.inputs().count(), program.outputs().count());
        (index == 0)
            .then(|| Function::new(program.name(), inputs, outputs))
            .ok_or(Failure::NO_FUNCTION)
    }

    pub fn spec(
        &self,
        name: Option<&str>,
        side: Side,
        index: usize,
    ) -> Result<Option<Spec>, Failure> {
        let program = self.called(name)?.program();
        let port = match side {
            Side::Input => program.inputs().nth(index),
            Side::Output => program.outputs().nth(index),
        };
        Ok(port.map(|it| Spec::of_tensor(it.name(), it.element(), it.dims(), it.quantisation())))
    }

    fn called(&self, name: Option<&str>) -> Result<&Model<'static>, Failure> {
        let model = self.model.as_ref().ok_or(Error::NotLoaded)?;
        let is_right = name.is_none_or(|name| name == model.program().name());
        is_right
            .then_some(model)
            .ok_or(Failure::argument("the program's function has another name: give a null `name`"))
    }

    fn done(&self) -> Result<&Model<'static>, Failure> {
        self.model.as_ref().filter(|_| self.activity == Activity::Done).ok_or(Failure::NO_RESULTS)
    }
}

fn check(port: &Port<'_>, index: usize, tensor: &Tensor<'_>) -> Result<(), Failure> {
    let given = tensor.tensor_type();
    if cfg!(feature = "messages")
        && let Some(refusal) = port.spec().refusal(index, given)
    {
        Err(refusal.into())
    } else if !cfg!(feature = "messages") && port.spec().mismatch(given).is_some() {
        Err(Failure::argument("an input has another shape or type than the program takes"))
    } else if tensor.bytes().len() != port.place().len() {
        Err(ModelError::Malformed.into())
    } else {
        Ok(())
    }
}
