//! The body's flow of control, and from it the locals that are still to be used at each point.

use std::collections::BTreeSet;

/// A local's number, in the order declared.
pub(super) type LocalId = usize;
pub(super) type PointId = usize;

#[derive(Default)]
struct Point {
    uses: BTreeSet<LocalId>,
    /// The local that gets a whole new value here.
    sets: Option<LocalId>,
    next: Vec<PointId>,
}

#[derive(Default)]
pub(super) struct Flow {
    points: Vec<Point>,
}

impl Flow {
    pub(super) fn add_point(&mut self) -> PointId {
        self.points.push(Point::default());
        self.points.len() - 1
    }

    pub(super) fn link(&mut self, from: PointId, to: PointId) {
        self.points[from].next.push(to);
    }

    /// A new point that follows `from`.
    pub(super) fn after(&mut self, from: PointId) -> PointId {
        let point = self.add_point();
        self.link(from, point);
        point
    }

    pub(super) fn note_use(&mut self, at: PointId, local: LocalId) {
        self.points[at].uses.insert(local);
    }

    /// Gives `local` a new value after `from`, and returns the point after that.
    pub(super) fn note_set(&mut self, from: PointId, local: LocalId) -> PointId {
        let point = self.after(from);
        self.points[point].sets = Some(local);
        self.after(point)
    }

    /// For each point, the locals whose values may be read from there on.
    pub(super) fn live_locals(&self) -> Vec<BTreeSet<LocalId>> {
        let mut live: Vec<_> = self.points.iter().map(|point| point.uses.clone()).collect();
        loop {
            let mut changed = false;
            for (id, point) in self.points.iter().enumerate().rev() {
                let later: Vec<_> =
                    point.next.iter().flat_map(|&next| &live[next]).copied().collect();
                for local in later.into_iter().filter(|&local| point.sets != Some(local)) {
                    changed |= live[id].insert(local);
                }
            }
            if !changed {
                return live;
            }
        }
    }
}
