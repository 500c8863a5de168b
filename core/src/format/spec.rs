//! What a module records of a function's tensors: names, types and quantisation.
//!
//! `docs/signatures.md` describes the attributes.

use super::Export;
use crate::{ElementType, Error, Quantisation, Shape, TensorType, Text, limits};

const INPUTS: &str = "yuree.inputs";
const RESULTS: &str = "yuree.results";
const DIMENSIONS: &str = "yuree.dimensions";
const DECLARATION: &str = "iree.abi.declaration";

/// One input or result of a function, as the source model describes it.
///
/// ```
/// use yuree_core::{Dim, ElementType, Module};
///
/// # let file = include_bytes!("../../../examples/digits/digits.vmfb");
/// let predict = Module::parse(file)?.find_export("predict").unwrap();
/// let image = predict.input_specs().next().unwrap();
/// assert_eq!(image.element, Some(ElementType::F32));
/// assert!(image.dims().eq([Dim::Fixed(8), Dim::Fixed(8)]));
/// # Ok::<(), yuree_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    /// `None` for what is no tensor, and for a type that Yuree has no name for.
    pub element: Option<ElementType>,
    /// What the elements stand for, if they are quantised with one scale.
    pub quantisation: Option<Quantisation>,
    /// Each dimension with an `x` after it.
    shape: &'a str,
    dimension_names: &'a [u8],
}

/// One dimension of a [`Spec`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dim<'a> {
    /// This size alone.
    Fixed(usize),
    /// Any size.
    Any,
    /// Any size, but the same in all inputs' dimensions of this name.
    Named(&'a str),
}

/// An input or a result in the declaration that `iree-compile` records for TOSA, StableHLO and
/// plain MLIR programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared<'a> {
    /// Empty where the compiler made one up.
    pub name: &'a str,
    /// As MLIR writes it, such as `tensor<?x4xf32>`.
    pub type_name: &'a str,
}

impl<'a> Export<'a> {
    /// Describes each input, from the signature that `yuree compile` stores or else from the
    /// compiler's declaration. There are none if the module has neither.
    pub fn input_specs(&self) -> impl Iterator<Item = Spec<'a>> + use<'a> {
        self.specs(INPUTS, self.declared_inputs()).take(self.arguments().count())
    }

    /// As [`Export::input_specs`], for the results.
    pub fn result_specs(&self) -> impl Iterator<Item = Spec<'a>> + use<'a> {
        self.specs(RESULTS, self.declared_results()).take(self.results().count())
    }

    /// Whether the specs come from `yuree compile`. Their signless integers are then signed.
    #[doc(hidden)]
    pub fn has_stored_signature(&self) -> bool {
        self.attribute_bytes(INPUTS).or(self.attribute_bytes(RESULTS)).is_some()
    }

    /// The compiler's own declaration, such as `sync func @f(%x: i32) -> (%y: i32)`.
    pub fn declaration(&self) -> Option<&'a str> {
        self.attribute(DECLARATION)
    }

    /// The inputs in [`Export::declaration`].
    #[doc(hidden)]
    pub fn declared_inputs(&self) -> impl Iterator<Item = Declared<'a>> + use<'a> {
        Declared::list(self.declared_lists().unwrap_or_default().0, "input")
    }

    /// The results in [`Export::declaration`].
    #[doc(hidden)]
    pub fn declared_results(&self) -> impl Iterator<Item = Declared<'a>> + use<'a> {
        Declared::list(self.declared_lists().unwrap_or_default().1, "output")
    }

    /// The stored inputs' text, if any dimension has a name.
    pub(crate) fn inputs_with_named_dims(&self) -> Option<&'a [u8]> {
        self.attribute_bytes(DIMENSIONS).and_then(|_| self.attribute_bytes(INPUTS))
    }

    /// The name of the dimension that is written as `#number`.
    pub(crate) fn dimension_name(&self, number: usize) -> &'a [u8] {
        dimension_name(self.attribute_bytes(DIMENSIONS).unwrap_or_default(), number)
    }

    fn specs<I: Iterator<Item = Declared<'a>>>(
        &self,
        key: &str,
        declared: I,
    ) -> impl Iterator<Item = Spec<'a>> + use<'a, I> {
        let names = self.attribute_bytes(DIMENSIONS).unwrap_or_default();
        let stored = self.attribute(key);
        let lines = stored.unwrap_or_default().split_terminator('\n');
        let declared = declared.take(if stored.is_some() { 0 } else { usize::MAX });
        lines.map_while(move |line| Spec::of_line(line, names)).chain(declared.map(Spec::from))
    }

    fn declared_lists(&self) -> Option<(&'a str, &'a str)> {
        let (inputs, results) = self.declaration()?.split_once('(')?.1.split_once(") -> (")?;
        Some((inputs, results.strip_suffix(')')?))
    }
}

impl<'a> Spec<'a> {
    /// A tensor whose `shape` has each size with an `x` after it, as in `1x8x`.
    #[doc(hidden)]
    pub fn of_tensor(
        name: &'a str,
        element: ElementType,
        shape: &'a str,
        quantisation: Option<Quantisation>,
    ) -> Self {
        Self { name, element: Some(element), quantisation, shape, dimension_names: &[] }
    }

    /// The dimensions, outermost first.
    pub fn dims(&self) -> impl Iterator<Item = Dim<'a>> + use<'a> {
        let names = self.dimension_names;
        self.shape.split_terminator('x').take(limits::RANK + 1).map(move |text| {
            let name = |number| str::from_utf8(dimension_name(names, number)).ok();
            match text.strip_prefix('#') {
                Some(number) => number.parse().ok().and_then(name).map_or(Dim::Any, Dim::Named),
                None => text.parse().map_or(Dim::Any, Dim::Fixed),
            }
        })
    }

    /// The type that is wanted in place of `given`, if that does not fit. Dimensions of any size
    /// have the size that they have in `given`, or 0.
    pub fn mismatch(&self, given: &TensorType) -> Option<TensorType> {
        let (element, mut shape, mut sizes) = (self.element?, Shape::default(), given.shape.dims());
        for dim in self.dims() {
            let size = sizes.next().unwrap_or(0);
            shape.push(if let Dim::Fixed(size) = dim { size } else { size } as u64).ok()?;
        }
        let fits = shape == given.shape && given.element.fits(element);
        (!fits).then_some(TensorType { shape, element })
    }

    /// The error for an input that does not fit: it has the input's name, and no sizes for its
    /// dynamic dimensions. `None` if `given` fits.
    pub fn refusal(&self, index: usize, given: &TensorType) -> Option<Error> {
        let (element, mut shape) = (self.mismatch(given)?.element, Shape::default());
        for dim in self.dims() {
            shape
                .push(if let Dim::Fixed(size) = dim { size } else { Shape::DYNAMIC } as u64)
                .ok()?;
        }
        let input = match self.name {
            "" => Text::new(heapless::format!(16; "input{index}").unwrap_or_default()),
            name => Text::new(name),
        };
        Some(Error::TensorMismatch {
            input,
            expected: TensorType { shape, element },
            given: *given,
        })
    }

    /// Reads `TYPE SCALE ZERO_POINT NAME`.
    fn of_line(line: &'a str, dimension_names: &'a [u8]) -> Option<Self> {
        let mut fields = line.splitn(4, ' ');
        let (tensor, scale, zero_point) = (fields.next()?, fields.next()?, fields.next()?);
        let quantisation = match scale {
            "-" => None,
            _ => Some(Quantisation {
                scale: f32::from_bits(u32::from_str_radix(scale, 16).ok()?),
                zero_point: zero_point.parse().ok()?,
            }),
        };
        let name = fields.next().unwrap_or_default();
        Some(Self { name, quantisation, dimension_names, ..Self::of_type(tensor) })
    }

    /// Reads a type such as `?x4xf32`.
    fn of_type(text: &'a str) -> Self {
        let is_shape = |byte: &u8| byte.is_ascii_digit() || b"?#x".contains(byte);
        let (shape, element) = text.split_at(text.bytes().take_while(is_shape).count());
        let element = ElementType::from_name(element);
        Self { name: "", element, quantisation: None, shape, dimension_names: &[] }
    }
}

impl<'a> From<Declared<'a>> for Spec<'a> {
    fn from(Declared { name, type_name }: Declared<'a>) -> Self {
        let tensor = type_name.strip_prefix("tensor<").and_then(|it| it.strip_suffix('>'));
        Self { name, ..Self::of_type(tensor.unwrap_or_default()) }
    }
}

impl<'a> Declared<'a> {
    /// Reads `%a: tensor<4xf32> {attribute}, %b: i32`. The compiler's own names are `stem` and a number.
    fn list(text: &'a str, stem: &'static str) -> impl Iterator<Item = Self> {
        text.split(", %").filter_map(move |item| {
            let (name, rest) = item.trim_start_matches('%').split_once(": ")?;
            let is_made_up = name.strip_prefix(stem).is_some_and(|it| it.parse::<u16>().is_ok());
            let type_name = rest.split_once(" {").map_or(rest, |(bare, _)| bare);
            Some(Self { name: if is_made_up { "" } else { name }, type_name })
        })
    }
}

fn dimension_name(names: &[u8], number: usize) -> &[u8] {
    let names = names.get(..limits::NAMED_DIMENSIONS * limits::NAME_LENGTH).unwrap_or(names);
    names.split(|&byte| byte == b'\n').nth(number).unwrap_or_default()
}

/// Visits the input, the axis and the number of each `#number` in the text of the stored inputs.
///
/// Every firmware links this, so it is one pass over bytes, with none of [`Spec`]'s parsing.
pub(crate) fn named_dims<E>(
    inputs: &[u8],
    mut visit: impl FnMut(usize, usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let (mut input, mut axis, mut number) = (0, Some(0), None::<usize>);
    for &byte in inputs {
        match (byte, axis) {
            (b'\n', _) => (input, axis, number) = (input + 1, Some(0), None),
            (b' ', _) | (_, None) => axis = None,
            (b'#', _) => number = Some(0),
            (b'x', Some(current)) => {
                number.take().map_or(Ok(()), |number| visit(input, current, number))?;
                axis = Some(current + 1);
            }
            _ => number = number.map(|it| it.wrapping_mul(10).wrapping_add((byte & 0xF).into())),
        }
    }
    Ok(())
}
