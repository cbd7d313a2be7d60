//! The recent values of one field of one entity, and where a render tick falls among them.

/// More than a second of 100 ticks a second.
const MAX_POINTS: usize = 128;
/// A longer gap between two values, in broadcasts, was a rest and not lost poses.
const MAX_GAP_STEPS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point {
    pub tick: f64,
    pub value: f64,
}

/// Where a render tick falls.
#[derive(Clone, Copy)]
pub(super) enum Span {
    /// The field has no number.
    Empty,
    /// At a value that is known to hold.
    Still(f64),
    /// This far from the first value to the second.
    Between(f64, f64, f64),
    /// Past the last point, with the one before it if the field was moving.
    Beyond(Option<Point>, Point),
}

#[derive(Clone, Default)]
pub(crate) struct Track {
    reliable: Vec<Point>,
    /// Poses count only while they are newer than all that the WebSocket has said, as in the view.
    posed: Vec<Point>,
    /// What is left to fade of the last correction.
    pub(super) offset: f64,
    /// The last drawn value less its offset, if it was past the last point.
    pub(super) guess: Option<f64>,
}

impl Track {
    pub(super) fn last(&self) -> Option<Point> {
        self.reliable.last().copied()
    }

    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }

    pub(crate) fn clear_poses(&mut self) {
        self.posed.clear();
    }

    /// Keeps the value, and forgets its times, which belong to another clock.
    pub(crate) fn forget_times(&mut self) {
        let last = self.last();
        self.reliable.clear();
        self.posed.clear();
        self.reliable.extend(last.map(|last| Point { tick: 0.0, ..last }));
    }

    /// Adds a value from the WebSocket. A quiet tick sends nothing, so the value before held until `step` ticks ago.
    pub(super) fn push(&mut self, point: Point, step: f64, is_crossing: bool, horizon: f64) {
        let before = self.reliable.iter().rev().find(|known| known.tick < point.tick).copied();
        let longest_move = if is_crossing { step * MAX_GAP_STEPS } else { step };
        if let Some(before) = before.filter(|before| point.tick - before.tick > longest_move) {
            insert(&mut self.reliable, Point { tick: point.tick - step, ..before }, horizon);
        }
        insert(&mut self.reliable, point, horizon);
    }

    pub(super) fn push_pose(&mut self, point: Point, horizon: f64) {
        insert(&mut self.posed, point, horizon);
    }

    /// `mark` is the zone's last WebSocket tick. Poses with ticks up to `expired` no longer count.
    #[inline]
    pub(super) fn locate(&self, tick: f64, mark: f64, step: f64, expired: f64) -> Span {
        let between = |from: Point, to: Point| {
            Span::Between(from.value, to.value, ((tick - from.tick) / (to.tick - from.tick)).max(0.0))
        };
        let (before, last) = match self.reliable.iter().rposition(|point| point.tick <= tick) {
            None => return self.reliable.first().map_or(Span::Empty, |first| Span::Still(first.value)),
            Some(at) if at + 1 < self.reliable.len() => return between(self.reliable[at], self.reliable[at + 1]),
            Some(at) if tick <= mark => return Span::Still(self.reliable[at].value),
            Some(at) => (at.checked_sub(1).map(|at| self.reliable[at]), self.reliable[at]),
        };
        let was_resting = last.tick < mark;
        let (mut before, mut left) = (before.filter(|_| !was_resting), Point { tick: last.tick.max(mark), ..last });
        let (first, mut at_rest) = (left.tick.max(expired), was_resting);
        for &pose in self.posed.iter().filter(|pose| pose.tick > first) {
            if at_rest || pose.tick - left.tick > step * MAX_GAP_STEPS {
                left.tick = left.tick.max(pose.tick - step);
            }
            if pose.tick > tick {
                return between(left, pose);
            }
            (before, left, at_rest) = (Some(left), pose, false);
        }
        Span::Beyond(before.filter(|before| before.value != left.value), left)
    }
}

/// Keeps the points in order, and only two at or before `horizon`, which no render tick is behind.
fn insert(points: &mut Vec<Point>, point: Point, horizon: f64) {
    let passed = points.iter().take_while(|known| known.tick <= horizon).count().saturating_sub(2);
    points.drain(..passed.max(usize::from(points.len() == MAX_POINTS)));
    if points.capacity() == 0 {
        points.reserve_exact(8);
    }
    match points.iter().rposition(|known| known.tick <= point.tick) {
        Some(at) if points[at].tick == point.tick => points[at] = point,
        at => points.insert(at.map_or(0, |at| at + 1), point),
    }
}
