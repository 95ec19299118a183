//! The command line, as clap reads it.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use regex::Regex;

use super::values;
use crate::answer::compare::Metric;
use crate::answer::tensors::Sort;
use crate::handoff::export::Kind;
use crate::limits;
use crate::model::Nanos;
use crate::model::selection::StepRange;

/// Where the time went, who was late and where it stopped, from the traces of distributed training
#[derive(Parser)]
#[command(
    name = "hvd-trace",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  hvd-trace summarize timeline.json        a Horovod timeline
  hvd-trace stragglers profiles/           PyTorch profiler traces, one for each rank
  hvd-trace status dumps/                  flight-recorder dumps of a hung job
  hvd-trace report timeline.json -o r.html a page to share

Exit status: 0 answered, 1 a check that you asked for failed, 2 wrong usage or unusable input."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// How much time went to communication, where, and what to do
    #[command(after_help = "\
Examples:
  hvd-trace summarize timeline.json
  hvd-trace summarize timeline.json.gz --from 10s --to 1m30s
  ssh node0 cat timeline.json | hvd-trace summarize - --format json")]
    Summarize(Question),
    /// Which tensors cost most
    #[command(after_help = "\
Examples:
  hvd-trace tensors timeline.json --sort negotiation --top 10
  hvd-trace tensors timeline.json --tensor 'layer4' -o tensors.csv")]
    Tensors {
        #[command(flatten)]
        question: Question,
        /// What to sort by, greatest first
        #[arg(long, value_enum, default_value_t)]
        sort: Sort,
        /// Give each numbered name, such as allgather.noname.7, a row of its own
        #[arg(long)]
        no_fold: bool,
    },
    /// A stacked timer of ops and their phases
    #[command(after_help = "Example:\n  hvd-trace phases timeline.json --op allreduce")]
    Phases(Question),
    /// How long each step took, and whether that is steady
    #[command(after_help = "Examples:\n  hvd-trace steps timeline.json\n  hvd-trace steps profiles/ -o steps.csv")]
    Steps(Question),
    /// Who is late, and at what cost
    #[command(
        after_help = "Examples:\n  hvd-trace stragglers timeline.json --steps 10..\n  hvd-trace stragglers profiles/"
    )]
    Stragglers(Question),
    /// Where the job stopped, and because of whom
    #[command(after_help = "\
Examples:
  hvd-trace status timeline.json
  hvd-trace status dumps/ --check
  hvd-trace status slurm-1234.out")]
    Status {
        #[command(flatten)]
        question: Question,
        /// Exit with 1 on a hang, a mismatch, a deadlock or a reported timeout
        #[arg(long)]
        check: bool,
    },
    /// Latency and bandwidth by message size
    #[command(after_help = "Example:\n  hvd-trace sizes timeline.json --steps 3.. --world-size 64")]
    Sizes(Question),
    /// Whether runs are faster or slower than the first
    #[command(after_help = "\
Examples:
  hvd-trace compare before.json after.json
  hvd-trace compare main/ branch/ --fail-over 5%")]
    Compare(Compare),
    /// Which Open MPI algorithm to use for which message size
    #[command(after_help = "\
Example:
  hvd-trace tune default=a.json ring=b.json rabenseifner=c.json --rules tuned.rules")]
    Tune(Tune),
    /// One row for each operation, negotiation, tick, call or phase
    #[command(after_help = "\
Examples:
  hvd-trace export timeline.json -o operations.parquet
  hvd-trace export timeline.json --rows tick --format jsonl")]
    Export(Export),
    /// A valid, small trace for Perfetto or chrome://tracing
    #[command(after_help = "\
Examples:
  hvd-trace slice timeline.json --steps 100..102 -o slice.json
  hvd-trace slice broken.json -o repaired.json.gz
  hvd-trace slice profiles/ --max-size 100MB -o merged.json")]
    Slice(Slice),
    /// One self-contained HTML page
    #[command(after_help = "Example:\n  hvd-trace report timeline.json -o report.html")]
    Report(Page),
    /// Print a shell's completions
    #[command(after_help = "Example:\n  hvd-trace completions fish > ~/.config/fish/completions/hvd-trace.fish")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Input {
    /// One job: a timeline, one file for each rank, or their folder; - is standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Question {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct Reading {
    /// Only what begins from this time on, counted from the first event: 10s, 1m30s, 2.5ms
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    pub from: Option<Nanos>,
    /// Only what begins before this time
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    pub to: Option<Nanos>,
    /// Only these steps, both ends included: 10..20, 10.., ..20 or 15
    #[arg(long, value_name = "A..B", value_parser = values::steps)]
    pub steps: Option<StepRange>,
    /// Only tensors whose name matches
    #[arg(long, value_name = "REGEX")]
    pub tensor: Option<Regex>,
    /// Only this op, such as allreduce; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub op: Vec<String>,
    /// The number of ranks, where the files do not tell
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(limits::RANKS)))]
    pub world_size: Option<u32>,
    /// Count kernels whose name matches as communication too (PyTorch)
    #[arg(long, value_name = "REGEX")]
    pub collective_kernel: Option<Regex>,
    /// Exit with 1 if the input is damaged
    #[arg(long)]
    pub strict: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Look {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Destination {
    /// Write to this file, packed if it ends in .gz or .zst
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Printing {
    /// [default: by the extension of --output, or else table]
    #[arg(long, value_enum)]
    pub format: Option<Look>,
    #[command(flatten)]
    pub destination: Destination,
    /// Rows in each table; 0 for all [default: a screenful, and all in JSON and CSV]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Which of the command's tables to write as CSV
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    #[command(flatten)]
    pub csv: Csv,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Csv {
    /// Start CSV with a byte-order mark, for Excel
    #[arg(long)]
    pub excel: bool,
    /// Between CSV cells: one character, or tab [default: a comma; a semicolon with --decimal-comma]
    #[arg(long, value_name = "CHAR", value_parser = values::delimiter)]
    pub delimiter: Option<u8>,
    /// Write 1,5 for 1.5 in CSV
    #[arg(long)]
    pub decimal_comma: bool,
}

#[derive(Args)]
pub struct Compare {
    /// Each a timeline, a trace or a folder of ranks; the first is the baseline
    #[arg(required = true, num_args = 2.., value_name = "RUN", value_hint = ValueHint::AnyPath)]
    pub runs: Vec<PathBuf>,
    /// What the verdict is on
    #[arg(long, value_enum, default_value_t)]
    pub metric: Metric,
    /// Exit with 1 on a slowdown that is larger than this and clear of the noise
    #[arg(long, value_name = "PERCENT", value_parser = values::percentage)]
    pub fail_over: Option<f64>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Tune {
    /// Each timeline with the algorithm that was forced: a name, an id, or default
    #[arg(required = true, value_name = "ALGORITHM=PATH", value_parser = values::labelled_path)]
    pub runs: Vec<(String, PathBuf)>,
    /// Write a coll/tuned dynamic rules file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub rules: Option<PathBuf>,
    /// The Open MPI that will read the rules; before 4.1 it counted allgather sizes differently
    #[arg(long, value_name = "VERSION", default_value = "4.1", value_parser = values::version)]
    pub open_mpi: (u32, u32),
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum RowFormat {
    Csv,
    /// JSON Lines
    #[value(alias = "ndjson")]
    Jsonl,
    Parquet,
}

#[derive(Args)]
pub struct Export {
    /// What each row is
    #[arg(long, value_enum, default_value_t)]
    pub rows: Kind,
    #[command(flatten)]
    pub input: Input,
    /// [default: by the extension of --output, or else csv]
    #[arg(long, value_enum, help_heading = "Output")]
    pub format: Option<RowFormat>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub csv: Csv,
}

#[derive(Args)]
pub struct Slice {
    /// Stop at the last step boundary that keeps the unpacked JSON within this size
    #[arg(long, value_name = "SIZE")]
    pub max_size: Option<bytesize::ByteSize>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Args)]
pub struct Page {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub destination: Destination,
}
