//! The newest datagram value of each field of each holding. They are apart from the holdings, which a pose never touches.

use super::bits::set_bits;

/// Tick 0 is no pose: it is never newer than a mark, and blocks nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct HeldPose {
    pub tick: u32,
    pub value: i16,
    pub arrived_micros: u64,
}

/// Sets of manifest indices.
#[derive(Clone, Copy, Default)]
pub(super) struct Overlay {
    /// The poses that are newer than the zone's mark.
    pub ahead: u8,
    /// The fields that may show another value than at the last publish.
    pub touched: u8,
}

/// Empty until a pose comes.
#[derive(Default)]
pub(super) struct HeldPoses {
    /// The length of the manifest.
    pub width: usize,
    /// `width` for each holding.
    pub poses: Vec<HeldPose>,
    pub overlays: Vec<Overlay>,
}

impl HeldPoses {
    pub fn grow_to(&mut self, holdings: usize) {
        if self.overlays.len() < holdings {
            self.overlays.resize(holdings, Overlay::default());
            self.poses.resize(holdings * self.width, HeldPose::default());
        }
    }

    /// A holding's pose at a manifest index, if it is ahead.
    #[inline]
    pub fn ahead(&self, key: u32, index: usize) -> Option<i16> {
        let is_ahead = self.overlays.get(key as usize)?.ahead >> index & 1 == 1;
        is_ahead.then(|| self.poses[key as usize * self.width + index].value)
    }

    /// Uncovers the reliable values under those of a holding's poses that are over. Tells whether there were any.
    #[inline]
    pub fn uncover(&mut self, key: u32, mut is_over: impl FnMut(&mut HeldPose) -> bool) -> bool {
        let Some(overlay) = self.overlays.get_mut(key as usize) else { return false };
        let over = set_bits(overlay.ahead.into())
            .filter(|index| is_over(&mut self.poses[key as usize * self.width + index]))
            .fold(0, |over, index| over | 1 << index);
        *overlay = Overlay { ahead: overlay.ahead & !over, touched: overlay.touched | over };
        over != 0
    }

    /// Drops a holding's poses. Tells whether any was ahead.
    pub fn clear(&mut self, key: u32) -> bool {
        let was_ahead = self.uncover(key, |_| true);
        if let Some(poses) = self.poses.get_mut(key as usize * self.width..(key as usize + 1) * self.width) {
            poses.fill(HeldPose::default());
        }
        was_ahead
    }
}
