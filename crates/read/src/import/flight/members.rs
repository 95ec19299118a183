//! The lists of ranks in `pg_config`.

use std::borrow::Cow;
use std::sync::Arc;

use hvd_model::Rank;
use hvd_model::limits;

use super::tree::Value;
use crate::import::rank_lists::RankLists;

#[derive(Default)]
pub struct MemberLists(RankLists);

impl MemberLists {
    /// Newer dumps hold the list as text, and older ones as numbers.
    pub fn of(&self, ranks: Value) -> Option<Arc<[Rank]>> {
        self.0.of(&ranks.bytes().map_or_else(|| as_text(ranks).into(), Cow::from), parse)
    }
}

fn as_text(ranks: Value) -> Vec<u8> {
    ranks.items().filter_map(Value::integer).flat_map(|rank| format!("{rank},").into_bytes()).collect()
}

fn parse(text: &[u8]) -> Option<Vec<Rank>> {
    let items = str::from_utf8(text).ok()?.split(['[', ']', ',', ' ']).filter(|item| !item.is_empty());
    let ranks = items.map(|item| item.parse().ok().filter(|&rank| rank < limits::RANKS));
    let ranks: Vec<Rank> = ranks.collect::<Option<_>>()?;
    (!ranks.is_empty()).then_some(ranks)
}
