//! Tells the library of a GEMM, as hipblaslt-bench would.

use super::ffi::{Address, Described, Library, Object, Reply};
use super::matrices::Operand;
use super::numbers::{self, part_of};
use crate::clients::lt::interface::{Attribute, Input, shared};
use crate::clients::lt::protocol::Refusal;
use crate::problem::matmul::{Activation, BiasSource, DataType, Matmul, Scale};

/// `address` says where an operand lies. A GEMM that is only asked about may give any that is not null.
pub fn describe(
    library: &Library,
    gemm: &Matmul,
    address: &dyn Fn(Operand) -> Address,
) -> Reply<Described> {
    let interface = library.loaded.interface;
    let compute_type = (interface.compute_type)(gemm.compute());
    let scale_type = type_number(library, gemm.usual_scale_type())?;
    let transposes = [gemm.trans_a, gemm.trans_b].map(interface.transpose);
    let descriptor = library.descriptor(compute_type, scale_type)?;
    let setter = Setter { library, descriptor: &descriptor, gemm, address };
    setter.set_inputs(transposes)?;
    setter.set_epilogue()?;
    let mut types = [0; 4];
    for (number, data) in types.iter_mut().zip([gemm.a_type, gemm.b_type, gemm.c_type, gemm.d_type])
    {
        *number = type_number(library, data)?;
    }
    let factor = |value| numbers::encode(part_of(gemm.usual_scale_type()), value).into();
    Ok(Described {
        descriptor,
        preference: library.preference(gemm.workspace)?,
        layouts: layouts(library, gemm, types)?,
        types,
        transposes,
        compute_type,
        scale_type,
        factors: [factor(gemm.alpha), factor(gemm.beta)],
        alpha_vector: gemm.scale_alpha_vector.then(|| address(Operand::AlphaVector)),
    })
}

pub fn layouts(library: &Library, gemm: &Matmul, types: [i32; 4]) -> Reply<[Object; 4]> {
    let (shapes, leading, strides) = (gemm.shapes(), gemm.leading_dimensions(), gemm.strides());
    let layout = |matrix: usize| {
        let layout = library.layout(types[matrix], shapes[matrix], leading[matrix])?;
        let [count, stride] = library.loaded.interface.batch_attributes;
        let is_set = gemm.batch_count == 1
            || layout.set(count, &(gemm.batch_count as i32).to_le_bytes())
                && layout.set(stride, &strides[matrix].to_le_bytes());
        if is_set { Ok(layout) } else { Err(lacks(library, "such a batch")) }
    };
    Ok([layout(0)?, layout(1)?, layout(2)?, layout(3)?])
}

fn lacks(library: &Library, what: &str) -> Refusal {
    let title = library.loaded.family.about().title;
    Refusal::Unsupported(format!("this version of {title} cannot express {what}"))
}

fn type_number(library: &Library, data: DataType) -> Reply<i32> {
    (library.loaded.interface.data_type)(data).ok_or_else(|| lacks(library, data.word()))
}

struct Setter<'a> {
    library: &'a Library,
    descriptor: &'a Object,
    gemm: &'a Matmul,
    address: &'a dyn Fn(Operand) -> Address,
}

impl Setter<'_> {
    fn number_of(&self, attribute: Attribute) -> Option<i32> {
        (self.library.loaded.interface.attribute)(attribute, self.library.version())
    }

    /// `field` is what asks for it.
    fn set(&self, field: &str, attribute: Attribute, value: &[u8]) -> Reply<()> {
        match self.number_of(attribute) {
            Some(number) if self.descriptor.set(number, value) => Ok(()),
            _ => Err(lacks(self.library, &format!("this {field}"))),
        }
    }

    fn point(&self, field: &str, attribute: Attribute, operand: Operand) -> Reply<()> {
        self.set(field, attribute, &(self.address)(operand).to_le_bytes())
    }

    fn set_type(&self, field: &str, attribute: Attribute, data: DataType) -> Reply<()> {
        self.set(field, attribute, &type_number(self.library, data)?.to_le_bytes())
    }

    fn set_inputs(&self, transposes: [i32; 2]) -> Reply<()> {
        let gemm = self.gemm;
        for (input, narrowed, scale, field, operand) in [
            (Input::A, gemm.compute_input_a, gemm.scale_a, "scaleA", Operand::ScaleA),
            (Input::B, gemm.compute_input_b, gemm.scale_b, "scaleB", Operand::ScaleB),
        ] {
            let transpose = transposes[input as usize].to_le_bytes();
            self.set("transpose", Attribute::Transpose(input), &transpose)?;
            if let Some(data) = narrowed {
                self.set_type("compute input type", Attribute::ComputeInput(input), data)?;
            }
            let mode = match scale {
                Scale::None => continue,
                Scale::Scalar => None,
                Scale::Vector if self.number_of(Attribute::ScaleVector(input)).is_some() => {
                    self.point(field, Attribute::ScaleVector(input), operand)?;
                    continue;
                }
                Scale::Vector => Some(shared::VECTOR_SCALE_MODE),
                _ => Some(shared::BLOCK_SCALE_MODE),
            };
            self.point(field, Attribute::Scale(input), operand)?;
            if let Some(mode) = mode {
                self.set(field, Attribute::ScaleMode(input), &mode.to_le_bytes())?;
            }
        }
        if gemm.scale_alpha_vector {
            let mode = (self.library.loaded.interface.alpha_vector_mode)(self.library.version());
            self.set("scaleAlpha_vector", Attribute::PointerMode, &mode.to_le_bytes())?;
        }
        Ok(())
    }

    fn set_epilogue(&self) -> Reply<()> {
        let gemm = self.gemm;
        self.set("epilogue", Attribute::Epilogue, &self.epilogue()?.to_le_bytes())?;
        if gemm.bias {
            self.set_type("bias_type", Attribute::BiasType, gemm.bias_data_type())?;
        }
        if gemm.use_e {
            self.set("lde", Attribute::AuxLd, &gemm.leading_dimensions()[4].to_le_bytes())?;
            self.set("stride_e", Attribute::AuxStride, &gemm.strides()[4].to_le_bytes())?;
        }
        if let Some(data) = gemm.aux_type.filter(|data| *data != gemm.d_type) {
            self.set_type("aux_type", Attribute::AuxType, data)?;
        }
        if gemm.activation == Activation::Clamp {
            for (place, limit) in gemm.clamp_limits().into_iter().enumerate() {
                let value = (limit as f32).to_le_bytes();
                self.set("activation_type", Attribute::ActivationArgument(place), &value)?;
            }
        }
        for (is_used, field, attribute, operand) in [
            (gemm.bias, "bias_vector", Attribute::Bias, Operand::Bias),
            (gemm.use_e, "use_e", Attribute::Aux, Operand::E),
            (gemm.scale_c, "scaleC", Attribute::ScaleC, Operand::ScaleC),
            (gemm.scale_d, "scaleD", Attribute::ScaleD, Operand::ScaleD),
            (gemm.amax_d, "amaxD", Attribute::AmaxD, Operand::Amax),
        ] {
            if is_used {
                self.point(field, attribute, operand)?;
            }
        }
        Ok(())
    }

    fn epilogue(&self) -> Reply<u32> {
        let gemm = self.gemm;
        let flag = |is_on: bool, bit: u32| if is_on { bit } else { 0 };
        if gemm.gradient {
            return Ok(match (gemm.activation, gemm.bias_source) {
                (Activation::None, BiasSource::A) => shared::BIAS_GRADIENT_OF_A,
                (Activation::None, _) => shared::BIAS_GRADIENT_OF_B,
                _ => shared::GELU_GRADIENT | shared::AUX | flag(gemm.bias, shared::BIAS_GRADIENT),
            });
        }
        let activation =
            (self.library.loaded.interface.activation)(gemm.activation, self.library.version());
        let activation = activation.ok_or_else(|| lacks(self.library, gemm.activation.word()))?;
        let bits = activation | flag(gemm.bias, shared::BIAS) | flag(gemm.use_e, shared::AUX);
        Ok(bits.max(shared::NO_EPILOGUE))
    }
}
