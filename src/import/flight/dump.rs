//! Reduces one rank's dump to how far it came in each process group.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::entries::{self, Entry, short_text};
use super::group::{self, counter};
use super::tree::Value;
use crate::limits;
use crate::model::Rank;
use crate::model::progress::{GroupProgress, Memory, RankProgress};

const MOST_UNFINISHED: usize = 128;
const MOST_GROUPS: usize = 4096;
/// In all groups together, since a pickle can give one long list to each.
const MOST_MEMBERS: usize = 8 << 20;
const MOST_FRAMES: usize = 64;

type Members = Arc<[Rank]>;

/// Each list of ranks is held once: thousands of dumps repeat lists of thousands.
#[derive(Default)]
pub struct MemberLists(Mutex<HashMap<Vec<u8>, Option<Members>>>);

impl MemberLists {
    fn of(&self, ranks: Value) -> Option<Members> {
        let listed =
            || ranks.items().filter_map(|rank| rank.integer()).map(|rank| format!("{rank},")).collect::<String>();
        let text = ranks.bytes().map_or_else(|| listed().into_bytes(), Vec::from);
        let parse = |text: &Vec<u8>| {
            let items = str::from_utf8(text).ok()?.split(['[', ']', ',', ' ']).filter(|item| !item.is_empty());
            let ranks: Vec<Rank> =
                items.map(|item| item.parse().ok().filter(|&rank| rank < limits::RANKS)).collect::<Option<_>>()?;
            (!ranks.is_empty()).then(|| ranks.into())
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(text).or_insert_with_key(parse).clone()
    }
}

/// The entries of one group, and the id under which this rank alone knows it.
#[derive(Default)]
struct Recorded<'a> {
    local_id: Option<i64>,
    has_name: bool,
    description: String,
    entries: Vec<Entry<'a>>,
}

pub fn progress(dump: Value, lists: &MemberLists) -> Result<RankProgress, String> {
    let records = if dump.is_list() { dump } else { dump.get("entries") };
    let mut groups: BTreeMap<String, Recorded> = BTreeMap::new();
    for (order, record) in records.items().enumerate().take(limits::DUMP_VALUES / 16) {
        let Some(entry) = Entry::of(record, order) else { continue };
        let (local_id, mut names) = (record.get("pg_id"), record.get("process_group").items());
        let name = short_text(names.next().unwrap_or(local_id)).unwrap_or_default();
        let new = || Recorded {
            local_id: local_id.integer(),
            has_name: record.get("process_group").is_list(),
            description: names.next().and_then(short_text).unwrap_or_default(),
            entries: Vec::new(),
        };
        groups.entry(name).or_insert_with(new).entries.push(entry);
    }
    if groups.is_empty() && dump.get("version").bytes().is_none() {
        return Err("it is no flight-recorder dump: it has neither `version` nor `entries`".to_owned());
    }
    if groups.len() > MOST_GROUPS {
        return Err(format!("it has more than {MOST_GROUPS} process groups"));
    }
    let by_key =
        |key| dump.get(key).pairs().take(16 * MOST_GROUPS).filter_map(|(key, value)| Some((short_text(key)?, value)));
    let (configs, statuses): (HashMap<_, _>, BTreeMap<_, _>) =
        (by_key("pg_config").collect(), by_key("pg_status").collect());
    // The default group is the first that any rank creates.
    if statuses.contains_key("0") && groups.values().all(|group| group.local_id != Some(0)) {
        groups.entry("0".to_owned()).or_insert(Recorded {
            local_id: Some(0),
            has_name: true,
            description: "default_pg".to_owned(),
            entries: Vec::new(),
        });
    }
    let named: HashSet<String> = groups.values().filter_map(|group| Some(group.local_id?.to_string())).collect();
    let unnamed = statuses.iter().filter(|(id, _)| !named.contains(*id));
    let only_active = groups.values().flat_map(|group| &group.entries).all(|entry| !entry.finished);
    let mut rank = RankProgress {
        unnamed_counters: unnamed.filter_map(|(_, status)| counter(*status, "last_enqueued_collective")).collect(),
        memory: memory(records, only_active, !statuses.is_empty()),
        ..RankProgress::default()
    };

    let is_whole = records.items().next().is_none_or(|first| first.get("record_id").integer().unwrap_or(0) == 0);
    let (mut unfinished, mut listed) = (Vec::new(), 0);
    for (name, recorded) in groups {
        let status = recorded.local_id.and_then(|id| statuses.get(&id.to_string())).copied().unwrap_or(dump.get(""));
        let mut entries = entries::resolve_batches(recorded.entries);
        entries::infer_finished(&mut entries, counter(status, "last_completed_collective"), only_active);
        let config = configs.get(&name).map(|config| if config.is_list() { *config } else { config.get("ranks") });
        listed += config.map_or(0, |ranks| ranks.items().len() + ranks.bytes().unwrap_or_default().len() / 2);
        if listed > MOST_MEMBERS {
            return Err("its process groups list more ranks than any job has".to_owned());
        }
        let members = config.and_then(|ranks| lists.of(ranks));
        let is_default = recorded.description == "default_pg" || recorded.description.is_empty() && name == "0";
        let mut progress = group::progress(&entries, status, is_whole);
        // The first format knows a group only by an id, which other ranks may use for another.
        if members.is_none() && !is_default && !recorded.has_name {
            progress.collectives = None;
        }
        let oldest = group::oldest_work(&entries, rank.groups.len(), progress.collectives).take(MOST_UNFINISHED);
        unfinished.extend(oldest.map(|(entry, work)| (entry.order, entry.record, work)));
        rank.groups.push(GroupProgress { members, is_default, name, description: recorded.description, ..progress });
    }
    unfinished.sort_by_key(|found| found.0);
    rank.stack = unfinished.first().map(|found| found.1).or(records.items().last()).map(stack).unwrap_or_default();
    rank.unfinished = unfinished.into_iter().take(MOST_UNFINISHED).map(|found| found.2).collect();
    Ok(rank)
}

fn memory(records: Value, only_active: bool, has_counters: bool) -> Memory {
    let Some(first) = records.items().next() else {
        return if has_counters { Memory::Gaps } else { Memory::Everything };
    };
    match (first.get("record_id").integer(), first.get("time_created_ns").integer()) {
        _ if only_active => Memory::Gaps,
        (Some(0), _) => Memory::Everything,
        (_, created) => created.map_or(Memory::Gaps, Memory::Since),
    }
}

fn stack(record: Value) -> Vec<String> {
    let frame = |frame: Value| {
        let [file, line, name] = ["filename", "line", "name"].map(|key| short_text(frame.get(key)).unwrap_or_default());
        format!("{file}:{line} in {name}")
    };
    record.get("frames").items().take(MOST_FRAMES).map(frame).collect()
}
