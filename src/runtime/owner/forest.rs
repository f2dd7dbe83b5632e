//! The trees of owners, whose leaves are timers and coroutines. No user code runs in here.

use super::{Membership, Owner};
use crate::runtime::id_table::{Key, Table};
use crate::runtime::{TaskId, TimerId};

#[derive(Clone, Copy)]
pub(in crate::runtime) enum Member {
    Timer(TimerId),
    Task(TaskId),
}

#[derive(Clone, Copy)]
enum Role {
    /// `paused` is this owner's own switch. `held` also covers its ancestors'.
    Owner {
        paused: bool,
        held: bool,
    },
    /// An owner that is cancelled, and whose members are being ended.
    Dead,
    Member(Member),
}

const NONE: u32 = u32::MAX;

/// Siblings form a ring, so that the first child leads to the last.
struct Node {
    role: Role,
    parent: u32,
    first_child: u32,
    previous: u32,
    next: u32,
}

pub(in crate::runtime) struct Forest {
    nodes: Table<Node>,
    owners: usize,
    peak_owners: usize,
}

impl Forest {
    pub(in crate::runtime) const fn new() -> Self {
        Self { nodes: Table::new(), owners: 0, peak_owners: 0 }
    }

    pub(in crate::runtime) fn try_reserve(&mut self, owners_and_members: usize) -> Option<()> {
        self.nodes.try_reserve(owners_and_members)
    }

    pub(super) fn len(&self) -> usize {
        self.owners
    }

    pub(in crate::runtime) fn peak(&self) -> usize {
        self.peak_owners
    }

    /// Whether `owner` or an ancestor is paused, or `None` if it is dead.
    #[inline]
    pub(in crate::runtime) fn is_held(&self, owner: Owner) -> Option<bool> {
        match self.nodes.get(owner.0)?.role {
            Role::Owner { held, .. } => Some(held),
            Role::Dead | Role::Member(_) => None,
        }
    }

    #[inline]
    pub(super) fn add_owner(&mut self, parent: Option<Owner>) -> Owner {
        let Some(held) = parent.map_or(Some(false), |parent| self.is_held(parent)) else {
            return Owner(Key::DEAD);
        };
        self.owners += 1;
        self.peak_owners = self.peak_owners.max(self.owners);
        let parent = parent.map_or(NONE, |parent| parent.0.index);
        Owner(self.add(Role::Owner { paused: false, held }, parent))
    }

    /// `owner` must be alive.
    #[inline(never)]
    pub(in crate::runtime) fn join(&mut self, owner: Owner, member: Member) -> Membership {
        Membership(self.add(Role::Member(member), owner.0.index))
    }

    /// Does nothing if the membership has ended already.
    #[inline(never)]
    pub(in crate::runtime) fn leave(&mut self, membership: Membership) {
        if self.nodes.get(membership.0).is_some() {
            self.remove(membership.0);
        }
    }

    /// Sets an owner's switch, and tells `changed` of each member that this holds or lets go.
    pub(super) fn set_paused(
        &mut self,
        owner: Owner,
        paused: bool,
        mut changed: impl FnMut(Member),
    ) -> bool {
        let Some(was_held) = self.is_held(owner) else { return false };
        let root = owner.0.index;
        let parent = self.nodes[root].parent;
        let held = paused
            || parent != NONE && matches!(self.nodes[parent].role, Role::Owner { held: true, .. });
        self.nodes[root].role = Role::Owner { paused, held };
        if held != was_held {
            self.visit_below(root, |role| match role {
                Role::Owner { paused: false, held: child_held } => {
                    *child_held = held;
                    true
                }
                Role::Member(member) => {
                    changed(*member);
                    false
                }
                Role::Owner { paused: true, .. } | Role::Dead => false,
            });
        }
        true
    }

    /// Kills `owner` and those below it, and returns the cursor for [`Forest::next_orphan`].
    pub(super) fn kill(&mut self, owner: Owner) -> Option<Key> {
        self.is_held(owner)?;
        let root = owner.0.index;
        self.detach(root);
        self.nodes[root].role = Role::Dead;
        let mut killed = 1;
        self.visit_below(root, |role| {
            if let Role::Owner { .. } = role {
                *role = Role::Dead;
                killed += 1;
            }
            true
        });
        self.owners -= killed;
        Some(owner.0)
    }

    /// Takes the next member out of a killed tree, freeing each owner that is left empty.
    ///
    /// Anything may happen between calls, so the cursor is checked anew each time.
    pub(super) fn next_orphan(&mut self, cursor: &mut Key) -> Option<Member> {
        loop {
            let &Node { role, parent, first_child, .. } = self.nodes.get(*cursor)?;
            if first_child == NONE {
                self.remove(*cursor);
            }
            let next = if first_child == NONE { parent } else { first_child };
            *cursor = self.nodes.key_at(next).unwrap_or(Key::DEAD);
            if let Role::Member(member) = role {
                return Some(member);
            }
        }
    }

    pub(in crate::runtime) fn clear(&mut self) {
        self.nodes.clear();
        self.owners = 0;
    }

    /// Walks depth first with no stack. `visit` says whether to go below a node.
    fn visit_below(&mut self, root: u32, mut visit: impl FnMut(&mut Role) -> bool) {
        let mut at = self.nodes[root].first_child;
        while at != NONE {
            let node = &mut self.nodes[at];
            at = if visit(&mut node.role) && node.first_child != NONE {
                node.first_child
            } else {
                self.after_subtree(at, root)
            };
        }
    }

    fn after_subtree(&self, mut at: u32, root: u32) -> u32 {
        while at != root {
            let Node { parent, next, .. } = self.nodes[at];
            if next != self.nodes[parent].first_child {
                return next;
            }
            at = parent;
        }
        NONE
    }

    #[inline]
    fn add(&mut self, role: Role, parent: u32) -> Key {
        let first = if parent == NONE { NONE } else { self.nodes[parent].first_child };
        let siblings = (first != NONE).then(|| (self.nodes[first].previous, first));
        let key = self.nodes.insert(|key| {
            let (previous, next) = siblings.unwrap_or((key.index, key.index));
            Node { role, parent, first_child: NONE, previous, next }
        });
        if let Some((last, first)) = siblings {
            self.nodes[last].next = key.index;
            self.nodes[first].previous = key.index;
        } else if parent != NONE {
            self.nodes[parent].first_child = key.index;
        }
        key
    }

    #[inline]
    fn remove(&mut self, key: Key) {
        self.detach(key.index);
        self.nodes.remove(key);
    }

    #[inline]
    fn detach(&mut self, index: u32) {
        let Node { parent, previous, next, .. } = self.nodes[index];
        if parent == NONE {
            return;
        }
        self.nodes[index].parent = NONE;
        self.nodes[previous].next = next;
        self.nodes[next].previous = previous;
        let first_child = &mut self.nodes[parent].first_child;
        if *first_child == index {
            *first_child = if next == index { NONE } else { next };
        }
    }
}
