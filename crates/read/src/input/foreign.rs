//! The kinds of file that are not read, each with the way to one that is.

use std::sync::LazyLock;

use crate::first_match::FirstMatch;

pub struct Foreign {
    /// A pattern that the start of such a file has.
    sign: &'static str,
    pub name: &'static str,
    /// `FILE` stands for its path.
    advice: &'static str,
    pub nature: Nature,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    Compression,
    /// A profiler's output, which is surely what the user meant to ask about.
    Trace,
    Other,
}

impl Foreign {
    const fn compression(sign: &'static str, name: &'static str, advice: &'static str) -> Self {
        Self { sign, name, advice, nature: Nature::Compression }
    }

    const fn trace(sign: &'static str, name: &'static str, advice: &'static str) -> Self {
        Self { sign, name, advice, nature: Nature::Trace }
    }

    const fn other(sign: &'static str, name: &'static str) -> Self {
        let advice = "Give a Horovod timeline, a profiler's traces, flight-recorder dumps or a log.";
        Self { sign, name, advice, nature: Nature::Other }
    }

    pub fn refusal(&self, path: &str) -> String {
        let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
        let advice = self.advice.replace("FILE", &shlex::try_quote(&path).unwrap_or_default());
        format!("it is {}, which hvd-trace does not read. {advice}", self.name)
    }
}

const ON_AMD: &str = "On AMD GPUs, record with PyTorch's profiler or JAX's, whose RCCL kernels are read.";

/// The first that matches decides.
static FOREIGN: [Foreign; 22] = [
    Foreign::compression(r"\A\xfd7zXZ\x00", "an xz file", "Decompress it with `xz -dk`, or pipe it in from `xzcat`."),
    Foreign::compression(r"\ABZh", "a bzip2 file", "Decompress it with `bzip2 -dk`, or pipe it in from `bzcat`."),
    Foreign::compression(
        r"\A\x04\x22\x4d\x18",
        "an lz4 file",
        "Decompress it with `lz4 -d`, or pipe it in from `lz4cat`.",
    ),
    Foreign::compression(r"\A7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "Unpack it with `7z x`."),
    Foreign::compression(r"\ARar!\x1a\x07", "a RAR archive", "Unpack it with `unrar x`."),
    Foreign::trace(
        r"\ANVIDIA Tegra Profiler Report",
        "an Nsight Systems report",
        "Export it with `nsys export --type sqlite --include-blobs true FILE`, and give the .sqlite file.",
    ),
    Foreign::trace(
        r"\A\x03\x42OTF2\x00",
        "an OTF2 archive, as Score-P and EZTrace write",
        "Record with TAU, Caliper, uftrace or VizTracer, and give the Chrome trace. With TAU, that is `TAU_TRACE=1 \
         tau_exec` and then `tau_trace2json -chrome`. For this archive, Scalasca finds the waits.",
    ),
    Foreign::trace(
        r"\A\x0a[\x80-\xff]{0,4}[\x00-\x7f](\x08[\x80-\xff]{0,9}[\x00-\x7f])?\x12[\x05-\x40](/host:|/device:|Task Environment)",
        "an xplane.pb of XLA's profiler",
        "JAX writes the same events to HOST.trace.json.gz beside it. Give that file, or the profile's whole folder.",
    ),
    Foreign::trace(
        r#"\A\s*\[\s*\{[^{}]*"ts": "[0-9.]+", "dur": [0-9.]+, "cat": "cpu_op"|\A\s*\[(?s:.)*"(name": "Ascend Hardware|cat": "async_npu)""#,
        "a trace of Huawei's Ascend profiler",
        "MindStudio Insight opens it. Of a job on Ascend, `hvd-trace status` reads the logs, and TAU or VizTracer \
         record ranks whose regions it can compare.",
    ),
    Foreign::trace(r#"\A\s*\{\s*"rocprofiler-sdk-tool""#, "the JSON output of rocprofv3", ON_AMD),
    Foreign::trace(r#"\A"Kind","Agent_Id""#, "a table of rocprofv3", ON_AMD),
    Foreign::trace(r"\ASQLite format 3\x00(?s:.)*rocpd_", "a rocpd database of rocprofv3", ON_AMD),
    Foreign::trace(
        r"\A__rec=",
        "a .cali file of Caliper's",
        "Convert the job's files with Caliper's `cali2traceevent.py`.",
    ),
    Foreign::trace(
        r"\AFtrace!\x00",
        "uftrace's own data",
        "Convert each rank's folder with `uftrace dump --chrome -d FOLDER > rankN.json`.",
    ),
    Foreign::trace(
        r"\AHPC(TOOLKIT(meta|prof|ctxt|trce)|RUN-profile_)",
        "a measurement of HPCToolkit's",
        "hpcviewer opens its database. For hvd-trace, record with TAU, Caliper, uftrace or VizTracer, and give the \
         Chrome trace.",
    ),
    Foreign::other(r"\APAR1", "a Parquet file"),
    Foreign::other(r"\A\x89HDF", "an HDF5 file"),
    Foreign::other(r"\A\x93NUMPY", "a NumPy array"),
    Foreign::other(r"\A\x7fELF", "a program or a core dump"),
    Foreign::other(r"\A%PDF-", "a PDF document"),
    Foreign::other(r"\A\x89PNG", "a PNG image"),
    Foreign::other(r"\A\xff\xd8\xff", "a JPEG image"),
];

pub static DATABASE: Foreign = Foreign::other("", "an SQLite database, but no export of Nsight Systems");

pub static PERFETTO: Foreign = Foreign::trace(
    "",
    "a trace in Perfetto's protobuf format",
    "Convert it with `traceconv json FILE trace.json`; that is read if its spans have MPI's names. If rocprofv3 wrote \
     it, record with PyTorch's profiler or JAX's instead.",
);

pub fn by_sign(head: &[u8]) -> Option<&'static Foreign> {
    static SIGNS: LazyLock<FirstMatch> =
        LazyLock::new(|| FirstMatch::among(FOREIGN.iter().map(|foreign| foreign.sign), false));
    SIGNS.find(head).map(|index| &FOREIGN[index])
}

/// Perfetto's files have no magic number. They are packets, each after the byte 10 and its length.
pub fn is_perfetto(head: &[u8]) -> bool {
    const ENOUGH_PACKETS: usize = 3;

    let mut rest = head;
    for _ in 0..ENOUGH_PACKETS {
        let Some(packet) = rest.strip_prefix(b"\n") else { return false };
        let Some(last) = packet.iter().take(4).position(|&byte| byte < 0x80) else { return false };
        let length = packet[..=last].iter().rev().fold(0, |length, &byte| length << 7 | usize::from(byte & 0x7f));
        rest = packet.get(last + 1 + length..).unwrap_or_default();
    }
    true
}
