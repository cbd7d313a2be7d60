//! Field names, numbered once so that merging compares integers.

use std::sync::Arc;

use foldhash::HashMap;

use super::MAX_FIELD_NAMES;

/// A field name's number. It counts up from 0 and keeps its meaning for the client's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub u32);

impl FieldId {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A table of field names that only grows.
#[derive(Default)]
pub struct Names {
    texts: Vec<Arc<str>>,
    ids: HashMap<Box<[u8]>, FieldId>,
    /// The name last met with each digest. Checking it costs a fraction of a hash and a probe.
    recent: [u16; RECENT],
}

const RECENT: usize = 32;

impl Names {
    /// The number of a name, which is given one if it is new.
    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> Result<FieldId, &'static str> {
        let digest = match name {
            [first, .., last] => usize::from(*first) * 5 + usize::from(*last),
            [only] => usize::from(*only),
            [] => 0,
        } % RECENT;
        let guess = FieldId(self.recent[digest].into());
        if self
            .texts
            .get(guess.index())
            .is_some_and(|text| text.len() == name.len() && text.bytes().zip(name).all(|(a, &b)| a == b))
        {
            return Ok(guess);
        }
        self.find_or_add(name).inspect(|id| self.recent[digest] = id.0 as u16)
    }

    #[inline(never)]
    fn find_or_add(&mut self, name: &[u8]) -> Result<FieldId, &'static str> {
        match self.ids.get(name) {
            Some(&id) => Ok(id),
            None if self.texts.len() == MAX_FIELD_NAMES => Err("more than 65,536 different field names"),
            None => Ok(self.push(str::from_utf8(name).map_err(|_| "a field name is not UTF-8")?.into())),
        }
    }

    fn push(&mut self, name: Arc<str>) -> FieldId {
        let id = FieldId(self.texts.len() as u32);
        self.ids.insert(name.as_bytes().into(), id);
        self.texts.push(name);
        id
    }

    /// The number of a name that has been seen.
    pub fn id(&self, name: &str) -> Option<FieldId> {
        self.ids.get(name.as_bytes()).copied()
    }

    /// The name with this number, or "" if there is none.
    pub fn name(&self, id: FieldId) -> &str {
        self.texts.get(id.index()).map_or("", |name| name)
    }

    /// Every name, in the order of their numbers.
    pub fn all(&self) -> &[Arc<str>] {
        &self.texts
    }

    /// Copies the names that the table this one mirrors has gained. Tells whether there were any.
    #[inline]
    pub(super) fn catch_up(&mut self, source: &Names) -> bool {
        let gained = &source.texts[self.texts.len().min(source.texts.len())..];
        for name in gained {
            self.push(name.clone());
        }
        !gained.is_empty()
    }
}
