//! What a collective is: its op, group, dtype and size, from whichever event tells.

use super::header::rank_list;
use crate::chrome::fields::Fields;
use crate::model::labels::{Collective, Transport};
use crate::model::{Rank, tensor_bytes, units};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Description {
    pub collective: Collective,
    pub transport: Transport,
    /// The kernel's or span's name without its arguments.
    pub name: String,
    /// The op comes from PyTorch, and not from a kernel's name, which may serve several.
    pub is_named_by_caller: bool,
    pub group: Option<String>,
    pub members: Option<Vec<Rank>>,
    pub group_size: Option<u32>,
    pub dtype: Option<(&'static str, u64)>,
    pub input_elements: Option<u64>,
    pub output_elements: Option<u64>,
}

fn dtype(name: &str) -> Option<(&'static str, u64)> {
    Some(match name.trim_start_matches("c10::").to_ascii_lowercase().as_str() {
        "float" => ("float32", 4),
        "double" => ("float64", 8),
        "half" => ("float16", 2),
        "bfloat16" => ("bfloat16", 2),
        "byte" | "unsigned char" => ("uint8", 1),
        "char" | "signed char" => ("int8", 1),
        "bool" => ("bool", 1),
        "short" | "short int" => ("int16", 2),
        "int" => ("int32", 4),
        "long" | "long int" => ("int64", 8),
        other if other.starts_with("float8") => ("float8", 1),
        _ => return None,
    })
}

impl Description {
    pub fn of_kernel(name: &str, args: Option<&Fields>) -> Self {
        let name = name.split('(').next().unwrap_or(name).trim_start_matches("void ");
        let transport = if name.contains("ccl") { Transport::Nccl } else { Transport::Unknown };
        let described = args.and_then(Self::of_arguments);
        let described = described.unwrap_or_else(|| Self { collective: Collective::named(name), ..Self::default() });
        Self { name: name.to_owned(), transport, ..described }
    }

    /// From the arguments of `record_param_comms`, which later versions copy to the kernel.
    pub fn of_arguments(args: &Fields) -> Option<Self> {
        let count = |keys: [&str; 2]| keys.iter().find_map(|key| u64::try_from(args.integer(key)?).ok());
        let group = args.text("Process Group Name").filter(|name| !name.is_empty());
        Some(Self {
            collective: Collective::named(&args.text("Collective name")?),
            is_named_by_caller: true,
            group: group.map(Into::into),
            members: args.text("Process Group Ranks").and_then(|ranks| rank_list(&ranks)),
            group_size: args.integer("Group size").and_then(|size| u32::try_from(size).ok()).filter(|&size| size > 0),
            dtype: args.text("dtype").and_then(|name| dtype(&name)),
            input_elements: count(["In msg nelems", "In msg size"]),
            output_elements: count(["Out msg nelems", "Out msg size"]),
            ..Self::default()
        })
    }

    /// From a `gloo:*` or `nccl:*` span, which has sizes only if shapes were recorded.
    pub fn of_annotation(name: &str, args: Option<&Fields>) -> Self {
        let shapes = args.and_then(|args| serde_json::from_slice::<Vec<Vec<u64>>>(args.raw("Input Dims")?).ok());
        let types = args.and_then(|args| serde_json::from_slice::<Vec<String>>(args.raw("Input type")?).ok());
        let dtype =
            types.filter(|types| types.iter().all(|other| *other == types[0])).and_then(|types| dtype(types.first()?));
        let elements = |shapes: Vec<Vec<u64>>| shapes.into_iter().map(|shape| tensor_bytes(1, shape)).sum();
        Self {
            collective: Collective::named(name),
            transport: if name.starts_with("gloo:") { Transport::Gloo } else { Transport::Nccl },
            name: name.split(' ').next().unwrap_or(name).to_owned(),
            is_named_by_caller: true,
            dtype,
            input_elements: shapes
                .filter(|shapes| dtype.is_some() && (1..1 << 12).contains(&shapes.len()))
                .and_then(elements),
            ..Self::default()
        }
    }

    /// A kernel's description, completed by the CPU span that launched it.
    pub fn launched_by(&self, caller: &Self) -> Self {
        let collective = if caller.collective == Collective::Other { self.collective } else { caller.collective };
        Self { collective, name: self.name.clone(), transport: self.transport, ..caller.clone() }
    }

    /// The size as nccl-tests counts it: an allgather's whole output, and otherwise the input.
    pub fn bytes(&self, ranks: Option<u32>) -> Option<u64> {
        let elements = match self.collective {
            Collective::AllGather | Collective::Gather => {
                let whole = self.input_elements.zip(ranks).map(|(own, ranks)| own.saturating_mul(ranks.into()));
                // Some versions record only one rank's part as the output.
                self.output_elements.max(whole)
            }
            Collective::Recv => self.input_elements.max(self.output_elements),
            _ => self.input_elements,
        };
        tensor_bytes(self.dtype?.1, [elements?])
    }

    /// Stands for a tensor's name, which the trace does not have.
    pub fn title(&self) -> String {
        let mut title = match self.collective {
            Collective::Other => self.name.clone(),
            known => known.name().to_ascii_lowercase(),
        };
        if let Some((dtype, _)) = self.dtype {
            let elements = self.input_elements.map_or_else(|| "?".to_owned(), units::count);
            title = format!("{title} {dtype}[{}]", elements.replace(',', ""));
        }
        self.group.iter().fold(title, |title, group| format!("{title} group {group}"))
    }
}
