//! The members of process groups. Each list is parsed and held once: thousands of files repeat lists of thousands.

use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use hvd_model::Rank;

type Ranks = Arc<[Rank]>;

#[derive(Default)]
pub struct RankLists(RwLock<HashMap<Vec<u8>, Option<Ranks>>>);

impl RankLists {
    pub fn of(&self, text: &[u8], parse: impl FnOnce(&[u8]) -> Option<Vec<Rank>>) -> Option<Ranks> {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(text) {
            return known.clone();
        }
        let ranks = parse(text).map(Ranks::from);
        self.0.write().unwrap_or_else(PoisonError::into_inner).entry(text.into()).or_insert(ranks).clone()
    }
}
