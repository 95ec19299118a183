//! PyTorch's own checks: the desync report (`TraceUtils.h`), `CollectiveFingerPrint` (`ProcessGroupWrapper.cpp`),
//! `monitoredBarrier` (`ProcessGroupGloo.cpp`), and the store. All number ranks within their group.

use hvd_model::labels::Collective;
use hvd_model::progress::Signature;
use hvd_model::progress::event::{Claim, Fact, Fingerprint, Statement, Timeout, Tool};
use hvd_model::{Rank, tensor_bytes};

use super::open::Open;
use crate::import::log::entry::{Entry, EntryId, GroupLabel, Place};
use crate::import::log::message::Message;
use crate::import::log::pattern::{Found, Pattern};
use crate::import::log::state::LogState;

static WORLD_SIZE: Pattern = Pattern::exact(
    r#"(?i)\bworld[_ ]size['"]?[ .:=]{1,60}(?<size>\d+)\D|dist_world_size=(?<all>\d+)|MEMBER: \d+/(?<members>\d+)\b"#,
);

static FINGERPRINT: Pattern = Pattern::words(
    r"Rank (?<rank>\d+) is running (?:inconsistent)? collective: (?:CollectiveFingerPrint\( (?:SequenceNumber=(?<number>\d+),?)? OpType=)?
    (?<op>[A-Z_]+) (?:, TensorShape=\[(?<shape>[\d,]*)\], TensorDtypes=(?<dtype>\w+), | [).])",
);
static FAILED_BARRIER: Pattern =
    Pattern::words(r"Ranks? (?<ranks>[\d,]+) failed to pass monitoredBarrier in (?<ms>\d+) ms");
static REACHED_BARRIER: Pattern = Pattern::words(r"Rank (?<rank>\d+) successfully reached monitoredBarrier");
static UNIQUE_ID: Pattern = Pattern::words(
    r"\[(?<rank>\d+)\] is setting up NCCL communicator and retre?ie?ving ncclUniqueId from \[(?<root>\d+)\] via .*? by key '(?<key>[^']*)'",
);
static STORE_TIMEOUT: Pattern = Pattern::words(r"timeout after (?<ms>\d+) ms | (?i:timeout)");
static STORE_BARRIER: Pattern =
    Pattern::words(r"Timed out initializing process group in store based barrier on rank:? (?<rank>\d+),");

static DESYNC: Pattern = Pattern::words(r"To our best knowledge, (?:ranks \[(?<ranks>[\d,]+)\] are the lagging)?");
static LAGGING: Pattern = Pattern::words(
    r"\[(?<ranks>[\d,]+)\] (?: joined but didn't finish collective #(?<stuck>\d+) | finished collective #\d+, but didn't join collective #(?<next>\d+) ) \D",
);

static SNAPSHOT: Pattern = Pattern::words(r"\[(?<ranks>[\d,]+)\] (?:started|finished) [A-Z_]");

static MENTION_OF_SIZE: Pattern = Pattern::exact("orld|ORLD|MEMBER");

pub fn first_mention_of_size(lines: &[u8]) -> Option<usize> {
    Some(MENTION_OF_SIZE.regex().find(lines)?.start())
}

/// Programs print the job's size as they start, in many ways.
pub fn note_world_size(message: &Message, state: &mut LogState) {
    let may_tell = MENTION_OF_SIZE.is_in(&message.words);
    if let Some(found) = may_tell.then(|| WORLD_SIZE.find(&format!("{} ", message.text)).map(|found| size(&found))) {
        state.roster.note_group_size(message.speaker.file, found.flatten());
    }
}

fn size(found: &Found) -> Option<u32> {
    found.number("size").or(found.number("all")).or(found.number("members"))
}

pub fn take(message: &Message, state: &mut LogState) -> bool {
    take_fingerprints(message, state) || take_barrier(message, state) || take_store(message, state)
}

fn in_group(rank: Option<Rank>) -> Option<Place> {
    Some(Place { rank: rank?, group: None })
}

fn take_fingerprints(message: &Message, state: &mut LogState) -> bool {
    if !message.words.contains("Detectedmismatchbetweencollectives") {
        return false;
    }

    let fingerprints: Vec<Fingerprint> = FINGERPRINT.find_all(&message.words).take(2).filter_map(fingerprint).collect();
    let place = in_group(fingerprints.first().map(|own| own.rank));
    state.add(Entry { place, names_group_ranks: true, ..Entry::new(message, Fact::Fingerprints(fingerprints)) });
    true
}

fn fingerprint(found: Found) -> Option<Fingerprint> {
    let shape = found.text("shape");
    let sizes = shape.map(|shape| shape.split(',').filter_map(|size| size.parse().ok()));
    let signature = Signature {
        collective: Collective::named(found.text("op")?),
        elements: sizes.and_then(|sizes| tensor_bytes(1, sizes)),
        dtype: found.name("dtype").map(|dtype| dtype.to_ascii_lowercase()),
    };
    let shape = found.name("shape").unwrap_or_default();
    Some(Fingerprint { rank: found.rank("rank")?, number: found.counter("number"), signature, shape })
}

fn take_barrier(message: &Message, state: &mut LogState) -> bool {
    let barrier = Some("monitoredBarrier".to_owned());
    if let Some(found) = REACHED_BARRIER.find(&message.words) {
        let timeout = Fact::Timeout(Timeout { name: barrier, ..Timeout::default() });
        state.add(Entry { place: in_group(found.rank("rank")), is_repeat: true, ..Entry::new(message, timeout) });
        return true;
    }

    let Some(found) = FAILED_BARRIER.find(&message.words) else { return false };
    let waited = found.milliseconds("ms");
    let timeout = Fact::Timeout(Timeout { name: barrier.clone(), waited, ..Timeout::default() });
    state.add(Entry { place: in_group(Some(0)), is_repeat: true, ..Entry::new(message, timeout) });

    let statement = Statement {
        work: barrier,
        waited,
        ..Statement::new(Tool::MonitoredBarrier, Claim::Absent, found.ranks("ranks"))
    };
    state.add(Entry { names_group_ranks: true, ..Entry::new(message, Fact::Statement(statement)) });
    true
}

fn take_store(message: &Message, state: &mut LogState) -> bool {
    if let Some(found) = STORE_BARRIER.find(&message.words) {
        let timeout = Fact::Timeout(Timeout {
            name: Some("init_process_group".to_owned()),
            is_at_start: true,
            ..Timeout::default()
        });
        let place = found.rank("rank").map(|rank| Place { rank, group: Some(GroupLabel::of_default_group()) });
        state.add(Entry { place, is_repeat: true, ..Entry::new(message, timeout) });
        return true;
    }

    let Some(found) = UNIQUE_ID.find(&message.words) else { return false };
    let timeout = STORE_TIMEOUT.find(found.rest());
    let waited = timeout.as_ref().and_then(|timeout| timeout.milliseconds("ms"));
    let work = Some("the set-up of a NCCL communicator".to_owned());
    let fact = match timeout {
        Some(_) => Fact::Timeout(Timeout { name: work.clone(), waited, ..Timeout::default() }),
        None => Fact::LostPeer,
    };
    state.add(Entry { place: in_group(found.rank("rank")), is_repeat: true, ..Entry::new(message, fact) });

    // The communicator of a send and a receive has a key such as `2:3`, and its own two ranks.
    let is_of_pair = found.text("key").is_some_and(|key| key.contains(':'));
    let root = found.rank("root").filter(|_| !is_of_pair).into_iter().collect();
    let statement = Statement { is_proof: false, work, waited, ..Statement::new(Tool::Store, Claim::Absent, root) };
    state.add(Entry { names_group_ranks: true, ..Entry::new(message, Fact::Statement(statement)) });
    true
}

/// What `TORCH_NCCL_DESYNC_DEBUG=1` prints after a timeout.
#[derive(Clone, Default)]
pub struct DesyncReport {
    open: Open<Report>,
}

#[derive(Clone)]
struct Report {
    header: Entry,
    /// The ranks that joined the earliest collective and did not finish it.
    stuck: Option<EntryId>,
}

impl DesyncReport {
    pub fn is_open(&self) -> bool {
        self.open.is_open()
    }

    pub fn take(&mut self, message: &Message, state: &mut LogState) -> bool {
        let header = DESYNC.find(&message.words);
        if let Some(found) = &header {
            let statement = Statement::new(Tool::DesyncReport, Claim::Absent, found.ranks("ranks"));
            let header = Entry { names_group_ranks: true, ..Entry::new(message, Fact::Statement(statement)) };
            if found.has("ranks") {
                state.add(header);
                return true;
            }
            self.open.begin(Report { header, stuck: None });
        }

        let Some(report) = self.open.next() else { return false };
        let mut is_known = header.is_some();
        for found in LAGGING.find_all(&message.words).take(2) {
            report.take(message, &found, state);
            is_known = true;
        }
        if let Some(found) = SNAPSHOT.find(&message.words) {
            state.roster.note_rank(message.speaker.file, found.ranks("ranks").last().copied());
        }
        is_known
    }
}

impl Report {
    fn take(&mut self, message: &Message, found: &Found, state: &mut LogState) {
        let claim = if found.has("stuck") { Claim::Stuck } else { Claim::Absent };
        let statement = Statement {
            number: found.counter("stuck").or(found.counter("next")),
            // Ranks that went on while others are still in the collective may just be waiting for their GPUs.
            is_proof: claim == Claim::Absent && self.stuck.is_none(),
            ..Statement::new(Tool::DesyncReport, claim, found.ranks("ranks"))
        };

        let mut entry = self.header.clone();
        entry.event.quote = message.quote();
        entry.event.fact = Fact::Statement(statement);
        let id = state.add(entry);
        self.stuck = found.has("stuck").then_some(id);
    }
}
