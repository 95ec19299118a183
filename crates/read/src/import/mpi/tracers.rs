//! What differs between the tracers of MPI programs. A new tracer is a row here.

use std::sync::LazyLock;

use hvd_model::Nanos;
use hvd_model::ranks::host::Author;

use crate::first_match::FirstMatch;

pub struct Tracer {
    /// A pattern that the start of its files has.
    sign: &'static str,
    /// Its times are this many times too large, if they are read as microseconds.
    pub excess: Nanos,
    pub rank: RankIn,
    /// Each rank counts from its own start.
    pub has_own_zero: bool,
    /// A whole file ends in a bracket.
    pub closes_list: bool,
    /// The name to show for a span, and whose code it stands for.
    pub read_name: fn(&str) -> (&str, Author),
}

#[derive(Clone, Copy, PartialEq)]
pub enum RankIn {
    Pid,
    FileName,
    /// Perhaps in a name that the user gave to the file or the process.
    Unknown,
}

const OTHER: Tracer = Tracer {
    sign: "",
    excess: 1,
    rank: RankIn::Unknown,
    has_own_zero: false,
    closes_list: false,
    read_name: |name| (name, Author::Region),
};

static TRACERS: [Tracer; 5] = [
    // TAU
    Tracer { sign: r#""cat"\s*:\s*"TAU""#, rank: RankIn::Pid, read_name: of_tau, ..OTHER },
    // Kokkos Tools
    Tracer {
        sign: r#""dummy"\s*:\s*1"#,
        excess: 1_000,
        rank: RankIn::FileName,
        has_own_zero: true,
        closes_list: true,
        read_name: |name| (name, if name.starts_with("Kokkos::") { Author::Operator } else { Author::Region }),
    },
    // Caliper
    Tracer {
        sign: r#""cat"\s*:\s*"(mpi\.function|region)"|"cali\.caliper\.version""#,
        rank: RankIn::Pid,
        has_own_zero: true,
        closes_list: true,
        ..OTHER
    },
    // VizTracer
    Tracer {
        sign: r#""cat"\s*:\s*"(fee|FEE)"|"viztracer_metadata""#,
        closes_list: true,
        read_name: of_python,
        ..OTHER
    },
    // uftrace
    Tracer { sign: r#""name"\s*:\s*"\[\d+\] |"uftrace v"#, closes_list: true, read_name: of_symbol, ..OTHER },
];

pub fn of(head: &[u8]) -> &'static Tracer {
    static SIGNS: LazyLock<FirstMatch> =
        LazyLock::new(|| FirstMatch::among(TRACERS.iter().map(|tracer| tracer.sign), false));
    SIGNS.find(head).map_or(&OTHER, |index| &TRACERS[index])
}

/// Such as `assemble ` or `void assemble(int) C [{solver.c} {30,1}-{41,1}]`.
fn of_tau(name: &str) -> (&str, Author) {
    const OWN_TIMERS: [&str; 4] = [".TAU application", "taupreload_main", "MPI Collective Sync", "OpenMP_"];
    let name = name.split(" [{").next().unwrap_or(name).trim();
    let is_own = OWN_TIMERS.iter().any(|timer| name.starts_with(timer));
    (name, if is_own { Author::Library } else { Author::Region })
}

/// Such as `assemble (/home/me/solver.py:11)`, or `time.sleep` for a function that is not Python's.
fn of_python(name: &str) -> (&str, Author) {
    const LIBRARY_FOLDERS: [&str; 4] = ["site-packages", "dist-packages", "/lib/python", "<frozen "];
    let author = match name.split_once(" (") {
        None => Author::Builtin,
        Some((function, _)) if function.ends_with('>') => Author::Library,
        Some((_, file)) if LIBRARY_FOLDERS.iter().any(|folder| file.contains(folder)) => Author::Library,
        Some(_) => Author::Function,
    };
    (name, author)
}

/// A symbol does not say where it comes from. These are the system's calls in which a program can spend long.
#[rustfmt::skip]
const SYSTEM_CALLS: &[&str] = &[
    "usleep", "sleep", "nanosleep", "clock_nanosleep", "sched_yield", "poll", "select", "epoll_wait", "system",
    "read", "write", "pread", "pwrite", "open", "close", "fsync", "fdatasync", "stat",
    "fopen", "fclose", "fread", "fwrite", "fflush", "fgets", "fputs", "fputc", "puts", "putchar", "fscanf", "sscanf",
    "printf", "fprintf", "sprintf", "snprintf",
    "malloc", "calloc", "realloc", "free", "posix_memalign", "mmap", "munmap",
    "memcpy", "memmove", "memset", "memcmp", "strcmp", "strncmp", "strlen", "strcpy", "qsort",
    "atoi", "atof", "strtol", "strtod", "getenv", "rand", "random", "drand48", "time", "clock", "clock_gettime", "gettimeofday",
    "sqrt", "pow", "exp", "log", "sin", "cos", "tan", "sincos", "fabs",
];
#[rustfmt::skip]
const LIBRARY_PREFIXES: [&str; 11] = [
    "__", "_gfortran_", "std::", "operator new", "operator delete", "linux:", "pthread_", "GOMP_", "omp_", "MPI::", "_GLOBAL_",
];

fn of_symbol(name: &str) -> (&str, Author) {
    // gfortran writes a module's procedure as `__module_MOD_procedure`.
    if let Some((_, procedure)) = name.strip_prefix("__").and_then(|rest| rest.split_once("_MOD_")) {
        return (procedure, Author::Function);
    }
    let is_library = LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let author = if SYSTEM_CALLS.contains(&name) {
        Author::Builtin
    } else if is_library {
        Author::Library
    } else {
        Author::Function
    };
    (name, author)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fortran_procedure_is_the_users_and_has_its_own_name() {
        assert_eq!(of_symbol("__ocean_MOD_advect"), ("advect", Author::Function));
        assert_eq!(of_symbol("__libc_start_main"), ("__libc_start_main", Author::Library));
    }
}
