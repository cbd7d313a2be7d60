//! Counts lost pose datagrams from the gaps in each zone's numbering.

use std::time::Duration;

use foldhash::HashMap;

use crate::asobi::session::Context;
use crate::world::{MAX_ZONES, ZoneId};

/// A zone numbers its datagrams whoever hears them. After a longer silence it may have been out of view.
const MAX_SILENCE: Duration = Duration::from_secs(1);
/// A larger jump is a restart or a forgery.
const MAX_GAP: u32 = 1_024;

/// Each zone's highest `bseq`, and when it came.
#[derive(Default)]
pub(super) struct LossCounter(HashMap<ZoneId, (u32, Duration)>);

impl LossCounter {
    pub fn restart(&mut self) {
        self.0.clear();
    }

    pub fn count(&mut self, cx: &mut Context, zone: ZoneId, bseq: u32) {
        cx.stats.pose_datagrams += 1;
        if self.0.len() > MAX_ZONES {
            self.restart();
        }
        let (highest, heard) = self.0.entry(zone).or_insert((bseq, cx.now));
        let lost = &mut cx.stats.lost_pose_datagrams;
        if cx.now <= *heard + MAX_SILENCE {
            if let ahead @ 1..=MAX_GAP = bseq.wrapping_sub(*highest) {
                *lost += u64::from(ahead - 1);
            } else if let 1..=MAX_GAP = highest.wrapping_sub(bseq) {
                // It was only late.
                return *lost = lost.saturating_sub(1);
            }
        }
        (*highest, *heard) = (bseq, cx.now);
    }
}
