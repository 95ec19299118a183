//! One group's entries in a dump, and which of them are really unfinished.

use super::tree::Value;
use crate::chrome::members::readable;
use crate::model::labels::Collective;
use crate::model::progress::{Position, Signature};
use crate::model::tensor_bytes;

/// Shared values let a small pickle claim huge lists and names, again for each entry.
const MOST_TENSORS: usize = 4096;
const MOST_NAME_BYTES: usize = 256;

pub fn short_text(value: Value) -> Option<String> {
    match value.bytes() {
        Some(bytes) => Some(readable(&bytes[..bytes.len().min(MOST_NAME_BYTES)]).into_owned()),
        None => value.text().map(Into::into),
    }
}

pub struct Entry<'a> {
    pub record: Value<'a>,
    /// Among all of the dump's entries.
    pub order: usize,
    title: &'a [u8],
    pub number: i64,
    pub is_p2p: bool,
    pub is_gloo: bool,
    pub started: bool,
    pub finished: bool,
}

impl<'a> Entry<'a> {
    pub fn of(record: Value<'a>, order: usize) -> Option<Self> {
        let title = record.get("profiling_name").bytes()?;
        let title = &title[..title.len().min(MOST_NAME_BYTES)];
        let is_gloo = title.starts_with(b"gloo:");
        let title = title.iter().position(|&byte| byte == b':').map_or(title, |colon| &title[colon + 1..]);
        let is_p2p =
            record.get("is_p2p").integer() == Some(1) || title.starts_with(b"send") || title.starts_with(b"recv");
        let number = record.get(if is_p2p { "p2p_seq_id" } else { "collective_seq_id" }).integer();
        let state = record.get("state").bytes().unwrap_or_default();
        // Gloo has no events, so its entries stay "scheduled"; for NCCL, retired alone means timed out.
        let finished = state == b"completed" || is_gloo && record.get("retired").integer() == Some(1);
        let number = number.or_else(|| record.get("seq_id").integer())?;
        Some(Self { record, order, title, number, is_p2p, is_gloo, started: state != b"scheduled", finished })
    }

    pub fn name(&self) -> String {
        readable(self.title).into_owned()
    }

    pub fn position(&self) -> Position {
        Position { number: self.number, name: Some(self.name()) }
    }

    /// The last entry of a coalesced batch, which alone holds the batch's state.
    pub fn closes_batch(&self) -> bool {
        matches!(
            self.title,
            b"coalesced" | b"ALLGATHER_coalesced" | b"REDUCE_SCATTER_coalesced" | b"ALLREDUCE_coalesced"
        )
    }

    /// `send 0->1` and `recv 0<-1` both name 1.
    pub fn peer(&self) -> Option<u32> {
        let name = self.name();
        name.split_once("->").or(name.split_once("<-"))?.1.trim().parse().ok()
    }

    /// JSON dumps write 0 for a time that is unknown.
    pub fn time(&self, key: &str) -> Option<i64> {
        self.record.get(key).integer().filter(|&time| time > 0)
    }

    pub fn signature(&self) -> Signature {
        use Collective::{AllGather, AllReduce, AllToAll, Broadcast, Recv, Reduce, ReduceScatter, Send};
        let collective = Collective::named(&self.name());
        let elements = |key| {
            let shapes =
                Some(self.record.get(key).items()).filter(|shapes| (1..MOST_TENSORS).contains(&shapes.len()))?;
            let count =
                |shape: Value| tensor_bytes(1, shape.items().take(64).map(|size| size.integer().unwrap_or(0) as u64));
            shapes.map(count).sum()
        };
        // A rank's own part may be uneven, but the whole is the same for all.
        let elements = match collective {
            AllReduce | Reduce | Broadcast | ReduceScatter | Send => elements("input_sizes"),
            AllGather | Recv => elements("output_sizes"),
            _ => None,
        };
        let dtypes =
            self.record.get("input_dtypes").items().next().filter(|_| elements.is_some() || collective == AllToAll);
        Signature { collective, elements, dtype: dtypes.and_then(short_text).map(|dtype| dtype.to_ascii_lowercase()) }
    }
}

/// Members of a batch stay "scheduled" for ever: they take their closing entry's state.
pub fn resolve_batches(entries: Vec<Entry>) -> Vec<Entry> {
    let mut resolved: Vec<Entry> = Vec::with_capacity(entries.len());
    let mut settled = 0;
    for entry in entries {
        if !entry.closes_batch() {
            resolved.push(entry);
            continue;
        }
        let last = resolved[settled..].last().map(|last| (last.is_p2p, last.number));
        let is_member = |other: &&Entry| {
            Some((other.is_p2p, other.number)) == last
                && !other.finished
                && (other.is_p2p || other.number == entry.number)
        };
        let first = resolved.len() - resolved[settled..].iter().rev().take_while(is_member).count();
        let repeats_number =
            resolved[..first].iter().rev().take(64).any(|other| !other.is_p2p && other.number == entry.number);
        if resolved.get(first).is_some_and(|member| member.is_p2p) {
            for member in &mut resolved[first..] {
                (member.started, member.finished) = (entry.started, entry.finished);
            }
        } else {
            resolved.truncate(first);
            resolved.push(Entry { is_p2p: repeats_number, ..entry });
        }
        settled = resolved.len();
    }
    resolved
}

/// Marks what later entries or the group's counter show to be over.
pub fn infer_finished(entries: &mut [Entry], last_completed: Option<i64>, only_active: bool) {
    let has_p2p = entries.iter().any(|entry| entry.is_p2p);
    let collectives = entries.iter().filter(|entry| entry.finished && !entry.is_p2p && !entry.is_gloo);
    // With sends and receives, the counter may be either kind's.
    let through = collectives.map(|entry| entry.number).max().max(last_completed.filter(|_| !has_p2p));
    for index in 0..entries.len() {
        let (number, is_p2p) = (entries[index].number, entries[index].is_p2p);
        let neighbours = [index.wrapping_sub(1), index + 1].map(|other| entries.get(other));
        let is_batched = neighbours.iter().flatten().any(|other| other.is_p2p && other.number == number);
        // A dump of active entries keeps a finished batch's members but not its closing entry.
        let may_be_left_over =
            only_active && (is_batched || entries[index].title.starts_with(b"send") || Some(number) == last_completed);
        let limit = if is_p2p { last_completed.filter(|_| may_be_left_over) } else { through };
        entries[index].finished |= !entries[index].is_gloo && Some(number) <= limit;
    }
}
