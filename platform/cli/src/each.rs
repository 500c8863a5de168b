//! `--each`: the first axis of each input counts successive calls, and results are stacked alike.

use std::iter;

use yuree_core::{Shape, Tensor, TensorType, Value};
use yuree_std::{HostTensor, HostValue};

use crate::failure::{Context, Failure};
use crate::progress::Counter;

/// The inputs of a series of calls.
pub struct Series<'i> {
    inputs: &'i [HostValue],
    /// The shape that each tensor among them has in one call.
    shapes: Vec<Vec<usize>>,
    count: usize,
}

impl<'i> Series<'i> {
    /// `ranks` are those that the function takes, as far as they are known. An input that has just
    /// that rank is a batch, and gives each call a batch of one. Plain numbers go to every call.
    pub fn new(
        inputs: &'i [HostValue],
        ranks: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Failure> {
        let ranks = ranks.into_iter().map(Some).chain(iter::repeat(None));
        let (mut shapes, mut first) = (Vec::new(), None);
        for (index, (input, rank)) in inputs.iter().zip(ranks).enumerate() {
            let HostValue::Tensor(tensor) = input else {
                shapes.push(Vec::new());
                continue;
            };
            let given = tensor.tensor_type();
            let count = given.shape.dim(0).filter(|&count| count > 0).ok_or_else(|| {
                usage(format!("input {index} is {given}, which has no first axis to count calls"))
            })?;
            let (other, wanted) = *first.get_or_insert((index, count));
            if count != wanted {
                return Err(usage(format!(
                    "input {other} counts {wanted} calls along its first axis, but input {index} \
                     counts {count}"
                )));
            }
            let batch = (rank == Some(given.shape.rank())).then_some(1);
            shapes.push(batch.into_iter().chain(given.shape.dims().skip(1)).collect());
        }
        let (_, count) = first.ok_or_else(|| usage("no --input is a tensor".into()))?;
        Ok(Self { inputs, shapes, count })
    }

    /// The inputs of one call.
    pub fn inputs(&self, call: usize) -> Result<Vec<HostValue>, Failure> {
        let of_call = |(input, shape): (&HostValue, &Vec<usize>)| {
            let HostValue::Tensor(tensor) = input else { return Ok(input.clone()) };
            let length = tensor.bytes().len() / self.count;
            let bytes = &tensor.bytes()[call * length..][..length];
            let row = Tensor::from_bytes(shape, tensor.tensor_type().element, bytes);
            Ok(HostValue::Tensor(HostTensor::copy_of(&row.context("--each")?).context("--each")?))
        };
        self.inputs.iter().zip(&self.shapes).map(of_call).collect()
    }

    /// Has `call` make each call and pass its results to [`Stacks::push`], and gives the stacks.
    pub fn run(
        &self,
        mut call: impl FnMut(&mut [HostValue], &mut Stacks) -> Result<(), Failure>,
    ) -> Result<Vec<HostTensor>, Failure> {
        let mut stacks = Stacks { tensors: Vec::new(), filled: 0, count: self.count };
        let mut counter = Counter::new("calls", self.count);
        for index in 0..self.count {
            call(&mut self.inputs(index)?, &mut stacks).map_err(|failure| match failure {
                Failure::Error(message) => {
                    Failure::Error(format!("in call {} of {}, {message}", index + 1, self.count))
                }
                other => other,
            })?;
            counter.reach(index + 1);
        }
        Ok(stacks.tensors)
    }
}

/// The results so far.
pub struct Stacks {
    tensors: Vec<HostTensor>,
    filled: usize,
    count: usize,
}

impl Stacks {
    /// Takes the results of the next call.
    pub fn push(&mut self, results: &[Value<'_>]) -> Result<(), Failure> {
        for (index, result) in results.iter().enumerate() {
            let subject = || format!("result {index} cannot be stacked");
            let array = HostValue::array_of(result).ok_or("it is no tensor").context(subject())?;
            let dims = Vec::from_iter(iter::once(self.count).chain(array.shape().dims()));
            let shape = Shape::new(&dims).context(subject())?;
            let stacked = TensorType { shape, element: array.element_type() };
            if self.filled == 0 {
                self.tensors.push(HostTensor::zeros(stacked).context(subject())?);
            } else if self.tensors[index].tensor_type() != stacked {
                let problem = format!("it is {}, unlike that of call 1", array.tensor_type());
                return Err(problem).context(subject());
            }
            let length = array.bytes().len();
            self.tensors[index].bytes_mut()[self.filled * length..][..length]
                .copy_from_slice(array.bytes());
        }
        self.filled += 1;
        Ok(())
    }
}

fn usage(problem: String) -> Failure {
    Failure::Usage(format!("--each: {problem}"))
}
