//! Takes colours and launchers' prefixes off a line, and learns from them who wrote it.

use std::borrow::Cow;

use hvd_model::Rank;
use hvd_model::progress::event::LogTime;

use super::pattern::{Found, Pattern};
use super::wording::Wording;

/// All that is known of the process behind a line. `Roster` turns it into a global rank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Speaker {
    /// Its index among the job's logs.
    pub file: usize,
    pub rank: Option<Rank>,
    /// From `srun --label` or `mpirun --tag-output`. A task is a rank, or the launcher of a host's ranks.
    pub task: Option<u32>,
    /// Its rank on its host.
    pub local: Option<u32>,
    pub pid: Option<u32>,
    pub host: Option<String>,
}

impl Speaker {
    pub fn of_file(file: usize) -> Self {
        Self { file, ..Self::default() }
    }

    /// With what the groups `rank`, `task`, `local`, `pid` and `host` tell.
    pub fn named_in(self, found: &Found) -> Self {
        Self {
            file: self.file,
            rank: found.rank("rank").or(self.rank),
            task: found.rank("task").or(self.task),
            local: found.rank("local").or(self.local),
            pid: found.number("pid").or(self.pid),
            host: found.name("host").or(self.host),
        }
    }

    /// Whether all that is known of this one is true of `other`.
    pub fn may_be(&self, other: &Self) -> bool {
        let fits = |own: Option<u32>, other: Option<u32>| own.is_none() || own == other;
        self.file == other.file
            && fits(self.rank, other.rank)
            && fits(self.task, other.task)
            && fits(self.local, other.local)
            && fits(self.pid, other.pid)
            && (self.host.is_none() || self.host == other.host)
    }
}

/// One process's part of a line.
#[derive(Default)]
pub struct Line {
    pub speaker: Speaker,
    /// Without the prefixes.
    pub text: String,
    pub has_prefix: bool,
    pub has_glog_header: bool,
    /// It has `[rankN]: ` with its space, which PyTorch puts before an exception that nothing has caught.
    pub has_hook_prefix: bool,
    /// From a prefix, and so perhaps in another time zone than the text's own.
    pub collected_at: Option<LogTime>,
    /// Of the whole line, if that has a sign.
    pub wording: Option<Wording>,
}

/// With the escape character, or with what is left of it after pasting.
static COLOUR: Pattern =
    Pattern::exact(r"\x1b\[[0-9;?]*[A-Za-z]|(?:\\u001b|\\x1b|\\033|\^\[|#033)?\[[0-9;]{1,12}m|\x00+");

/// What stands only at a line's start: a quotation mark, a pod, a container runtime's stamp, a task, a host.
static LEAD: Pattern = Pattern::exact(
    r"^(?:> )?(?:\[pod/(?<pod>[^/\] ]+)[^\] ]*\] )?(?:(?<stamp>\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) (?:std(?:out|err) [FP] )?)?(?: *(?<task>\d{1,7}): |\[(?<label>\d{1,7})\] |\[(?<node>[A-Za-z][\w.-]*):(?<local>\d{1,2})\]:|(?<host>[A-Za-z0-9][\w.-]*\d): )?",
);

/// PyTorch's prefix, torchrun's, mpirun's and Ray's, and the header of a message from C++.
static TAG: Pattern = Pattern::exact(concat!(
    r"\[rank(?<rank>\d+)\]: ?",
    r"|\[(?:default|trainer|worker)(?<local>\d+)\]:",
    r"|\[(?:[^\[\], ]{1,80},)?(?<task>\d+)\]<std(?:err|out)>:",
    r"|\((?:[^ ()]+ ){1,3}pid=(?<pid>\d+)(?:, ip=(?<host>[^) ]+))?\) ?",
    r"|(?<glog>\[[EWF](?:\d{3,4} [\d:.]+)? [\w./]+:\d+\])",
));

/// How NCCL names the process in each of its lines.
pub static NCCL_PROCESS: Pattern = Pattern::exact(r"(?<host>[A-Za-z0-9][\w.-]*):(?<pid>\d+):\d+ \[(?<device>\d+)\] ");
/// How Open MPI and UCX, the system's log, pdsh and SGLang do.
pub static OTHER_WRITERS: [Pattern; 4] = [
    Pattern::exact(r"^\[(?<host>[A-Za-z][\w.-]*): *(?<pid>\d{3,8})(?: *:\d+: *\d+)?\] "),
    Pattern::exact(r"\d (?<host>[A-Za-z][\w.-]*) kernel: "),
    Pattern::exact(r"^(?<host>[A-Za-z][\w.-]*[.-]\w*\d|\d+\.\d+\.\d+\.\d+|(?:node|worker|gpu)\d+): "),
    Pattern::exact(r"^\[[\d :.-]+ TP(?<rank>\d+)(?: EP\d+)?\] "),
];

static SYSLOG_TIME: Pattern =
    Pattern::exact(r"\b(?<name>[A-Z][a-z]{2}) +(?<day>\d\d?) (?<hour>\d\d):(?<minute>\d\d):(?<second>\d\d)");
static GLOG_TIME: Pattern =
    Pattern::exact(r"\b[IWEF](?<month>\d\d?)(?<day>\d\d) (?<hour>\d\d):(?<minute>\d\d):(?<second>\d\d)\.");
static ISO_TIME: Pattern =
    Pattern::exact(r"\b20\d\d-(?<month>\d\d)-(?<day>\d\d)[ T_](?<hour>\d\d):(?<minute>\d\d):(?<second>\d\d)");

/// The text that a terminal would show.
pub fn visible(bytes: &[u8]) -> String {
    let bytes = unwrapped_json(bytes).map_or(Cow::Borrowed(bytes), |text| Cow::Owned(text.into_bytes()));
    let plain = COLOUR.regex().replace_all(&bytes, b"");
    // A log that was pasted from a chat or a page has no-break spaces.
    String::from_utf8_lossy(&plain).replace('\u{a0}', " ")
}

/// Docker and cloud loggers store each line in an object of its own.
fn unwrapped_json(bytes: &[u8]) -> Option<String> {
    if !bytes.starts_with(b"{\"") {
        return None;
    }
    let object: serde_json::Value = serde_json::from_slice(bytes).ok()?;
    let text = ["log", "textPayload", "message", "msg"].iter().find_map(|key| object.get(key)?.as_str())?;
    Some(text.to_owned())
}

/// Ranks write at once, so one line can hold the messages of several.
pub fn split(text: &str, file: usize) -> Vec<Line> {
    let (first, text) = lead(text, file);
    let mut lines = Vec::new();
    let mut line = first;
    let mut at = 0;
    for tag in TAG.find_all(text) {
        let before = text.get(at..tag.start()).unwrap_or_default();
        at = tag.end();
        line.text.push_str(before);
        if tag.has("task") && tag.rank("task") == line.speaker.task {
            // mpirun repeats its tag wherever the process flushed.
            continue;
        }
        if line.is_ended_by(&tag) {
            lines.push(std::mem::replace(&mut line, Line::of_file(file)));
        }

        if let Some(header) = tag.text("glog") {
            line.has_glog_header = true;
            header.clone_into(&mut line.text);
        } else {
            line.take_tag(&tag);
        }
    }

    line.text.push_str(text.get(at..).unwrap_or_default());
    lines.push(line);
    lines
}

fn lead(text: &str, file: usize) -> (Line, &str) {
    let mut line = Line::of_file(file);
    let Some(lead) = LEAD.find_all(text).next() else { return (line, text) };

    // Only a prefix behind it tells a host, as pdsh writes it, from a word such as `top1: `.
    let host = lead.name("host");
    if host.is_some() && !lead.rest().starts_with('[') {
        return (line, text);
    }

    line.speaker.host = host.or(lead.name("node")).or(lead.name("pod"));
    line.speaker.local = lead.rank("local");
    line.speaker.task = lead.rank("task").or(lead.rank("label"));
    line.collected_at = lead.text("stamp").and_then(time_in);
    line.has_prefix = line.collected_at.is_some() || line.speaker.task.is_some() || line.speaker.host.is_some();
    (line, lead.rest())
}

impl Line {
    fn of_file(file: usize) -> Self {
        Self { speaker: Speaker::of_file(file), ..Self::default() }
    }

    fn is_ended_by(&self, tag: &Found) -> bool {
        let has_spoken = !self.text.trim().is_empty();
        let is_repeated = self.speaker.rank.is_some() && !tag.has("glog")
            || self.speaker.task.is_some() && tag.has("task")
            || self.speaker.local.is_some() && tag.has("local")
            || self.speaker.pid.is_some() && tag.has("pid");
        self.has_glog_header || has_spoken && is_repeated
    }

    fn take_tag(&mut self, tag: &Found) {
        // What stood before a prefix is a progress bar, or a prefix of an unknown kind.
        self.text.clear();
        self.has_prefix = true;

        self.has_hook_prefix = tag.has("rank") && tag.whole().ends_with(' ');

        let speaker = &mut self.speaker;
        if tag.has("rank") {
            // With `torchrun --role rank`, the local rank comes first in the same form.
            speaker.local = speaker.rank.or(speaker.local);
            speaker.rank = tag.rank("rank");
        }
        speaker.local = tag.rank("local").or(speaker.local);
        speaker.task = tag.rank("task").or(speaker.task);
        speaker.pid = tag.number("pid").or(speaker.pid);
        speaker.host = tag.name("host").or(speaker.host.take());
    }
}

/// The time in a message's header.
pub fn time_in(text: &str) -> Option<LogTime> {
    let header = &text[..text.floor_char_boundary(100)];
    let found = GLOG_TIME.find(header).or_else(|| ISO_TIME.find(header)).or_else(|| SYSLOG_TIME.find(header))?;
    let month = found.number("month").or_else(|| LogTime::month_named(found.text("name")?))?;
    let [hour, minute, second] = ["hour", "minute", "second"].map(|part| found.number::<i64>(part));
    LogTime::new(month, found.number("day")?, hour? * 3600 + minute? * 60 + second?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rank, the task, the local rank and the text.
    type Parts = (Option<Rank>, Option<u32>, Option<u32>, String);

    fn parts(text: &str) -> Vec<Parts> {
        let lines = split(&visible(text.as_bytes()), 0);
        lines.into_iter().map(|line| (line.speaker.rank, line.speaker.task, line.speaker.local, line.text)).collect()
    }

    #[test]
    fn prefixes_nest() {
        let text = "2026-01-02T03:04:05.6Z stderr F  1: [default3]:\x1b[31m[rank11]: ValueError\x1b[0m: no";
        assert_eq!(parts(text), [(Some(11), Some(1), Some(3), "ValueError: no".into())]);
        assert_eq!(parts("[rank3]:[rank11]: x"), [(Some(11), None, Some(3), "x".into())]);
        assert_eq!(parts(r#"{"log":"[rank2]: x","stream":"stderr"}"#), [(Some(2), None, None, "x".into())]);
    }

    #[test]
    fn ranks_that_wrote_at_once_are_told_apart() {
        assert_eq!(
            parts("[rank0]: a[rank1]: b"),
            [(Some(0), None, None, "a".into()), (Some(1), None, None, "b".into())]
        );
        assert_eq!(parts("[1,4]<stderr>:a[1,4]<stderr>:b"), [(None, Some(4), None, "ab".into())]);
    }
}
