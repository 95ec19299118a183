//! What a trace says of itself, before or after its events.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hvd_model::limits;
use hvd_model::ranks::{Group, Membership};
use hvd_model::{Nanos, Rank};
use memchr::memmem;
use serde_json::{Value, json};

use crate::chrome::fields::Fields;
use crate::chrome::{members, number};
use crate::import::rank_lists::RankLists;

/// In a merged slice: a `distributedInfo` for each recording, that is for each rank and profiling cycle.
pub const MERGED_KEY: &str = "hvdTraceRanks";
/// There, a pid divided by this is an index into that list: its slot.
pub const PIDS_PER_RANK: i64 = 1000;
pub const MOST_SLOTS: usize = 1 << 16;
/// Every process group once. In version 1 of the format, each rank had its own `pg_config`.
const GROUPS_KEY: &str = "hvdTraceGroups";
const MERGED_VERSION: u32 = 2;

#[derive(Default)]
pub struct Header {
    pub memberships: Vec<Membership>,
    pub base_time: Option<Nanos>,
    pub host: Option<String>,
    /// How many lists of `traceEvents` there are.
    pub traces: u64,
    pub is_merged: bool,
}

/// The text after `"key":`. In an event's strings the quotes would be escaped.
fn value_of<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let key = format!("\"{key}\"");
    let after = |at: usize| text[at + key.len()..].trim_ascii_start().strip_prefix(b":");
    memmem::find_iter(text, &key).find_map(after).map(<[u8]>::trim_ascii_start)
}

impl Header {
    /// Looks at text that lies outside the events.
    pub(super) fn read(&mut self, text: &[u8], lists: &RankLists) {
        if let Some(infos) = value_of(text, MERGED_KEY) {
            let groups: Vec<_> = objects(value_of(text, GROUPS_KEY)).map(|config| group(config, lists)).collect();
            self.memberships = objects(Some(infos)).map(|info| merged_membership(info, &groups, lists)).collect();
            self.is_merged = true;
        } else if let Some(info) = value_of(text, "distributedInfo").filter(|_| self.memberships.is_empty()) {
            self.memberships = vec![membership(Fields::unparsed(info), lists)];
        }
        let host = value_of(text, "host_name")
            .and_then(|value| serde_json::Deserializer::from_slice(value).into_iter().next());
        if let Some(Ok(host)) = host {
            self.host = Some(host);
        }
        if let Some(value) = value_of(text, "baseTimeNanoseconds") {
            let length = value.iter().position(|byte| b",} \r\n".contains(byte)).unwrap_or(value.len());
            self.base_time = number::integer(&value[..length]);
        }
        self.traces += u64::from(value_of(text, "traceEvents").is_some_and(|value| value.starts_with(b"[")));
    }

    pub fn merge(&mut self, later: Self) {
        if self.memberships.is_empty() || later.is_merged {
            self.memberships = later.memberships;
        }
        self.base_time = self.base_time.or(later.base_time);
        self.host = self.host.take().or(later.host);
        self.traces += later.traces;
        self.is_merged |= later.is_merged;
    }
}

/// Ascending ranks from text such as `[0, 1]`, unless the list was cut short or is empty.
pub fn rank_list(text: &str) -> Option<Vec<Rank>> {
    let items = text.trim().strip_prefix('[')?.strip_suffix(']')?.split(',');
    let rank = |item: &str| item.trim().parse().ok().filter(|&rank| rank < limits::RANKS);
    let mut ranks: Vec<Rank> = items.map(rank).collect::<Option<_>>()?;
    ranks.sort_unstable();
    ranks.dedup();
    Some(ranks)
}

fn objects(list: Option<&[u8]>) -> impl Iterator<Item = Fields<'_>> {
    members::objects(list.unwrap_or_default()).map(Fields::unparsed)
}

/// Some versions write a number or a list as a string, and some as it is.
fn group(config: Fields, lists: &RankLists) -> Option<Group> {
    let ranks = lists.of(config.raw("ranks")?, |ranks| rank_list(&members::text(ranks)))?;
    Some((config.text("pg_name").or_else(|| config.text("uid"))?.into_owned(), ranks))
}

fn membership(info: Fields, lists: &RankLists) -> Membership {
    let number = |key: &str| u32::try_from(info.integer(key)?).ok();
    Membership {
        rank: number("rank").filter(|&rank| rank < limits::RANKS),
        world_size: number("world_size").filter(|size| (1..=limits::RANKS).contains(size)),
        groups: objects(info.raw("pg_config")).filter_map(|config| group(config, lists)).collect(),
        group_count: number("pg_count").map(u64::from),
        host: info.text("host_name").map(Into::into),
    }
}

fn merged_membership(info: Fields, groups: &[Option<Group>], lists: &RankLists) -> Membership {
    let indices: BTreeSet<usize> =
        info.raw("groups").and_then(|list| serde_json::from_slice(list).ok()).unwrap_or_default();

    let mut membership = membership(info, lists);
    membership.groups.extend(indices.into_iter().filter_map(|index| groups.get(index)?.clone()));
    membership
}

/// A rank's `distributedInfo` without its groups.
fn distributed_info(membership: &Membership) -> Value {
    json!({
        "rank": membership.rank,
        "world_size": membership.world_size,
        "pg_count": membership.group_count,
        "host_name": membership.host,
    })
}

fn config((name, ranks): &Group) -> Value {
    json!({"pg_name": name, "ranks": **ranks})
}

/// The members by which a slice of one recording describes itself, as the profiler would.
pub fn of_one_recording(membership: &Membership, base_time: Nanos) -> String {
    let mut info = distributed_info(membership);
    info["pg_config"] = membership.groups.iter().map(config).collect();
    format!(r#""distributedInfo": {info}, "baseTimeNanoseconds": {base_time}"#)
}

/// The members by which a merged slice describes its slots.
pub fn of_merged<'a>(slots: impl Iterator<Item = &'a Membership>) -> String {
    let mut indices: HashMap<&Group, usize> = HashMap::default();
    let mut configs = Vec::new();
    let mut infos = Vec::new();
    for membership in slots {
        let own = membership.groups.iter().map(|group| {
            *indices.entry(group).or_insert_with(|| {
                configs.push(config(group));
                configs.len() - 1
            })
        });
        let mut info = distributed_info(membership);
        info["groups"] = own.collect();
        infos.push(info);
    }
    format!(
        r#""hvdTraceSlice": {MERGED_VERSION}, "{MERGED_KEY}": {}, "{GROUPS_KEY}": {}"#,
        json!(infos),
        json!(configs)
    )
}
