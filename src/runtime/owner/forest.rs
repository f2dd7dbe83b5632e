//! The trees of owners, whose leaves are timers and coroutines. No user code runs in here.

use super::lookahead::{Hints, Lookahead, Prefetch};
use super::{Membership, Owner};
use crate::runtime::id_table::{Key, Table};
use crate::runtime::{TaskId, TimerId};

#[derive(Clone, Copy)]
pub(in crate::runtime) enum Member {
    Timer(TimerId),
    Task(TaskId),
}

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// `paused` is this owner's own switch. `held` also covers its ancestors'.
    Owner {
        paused: bool,
        held: bool,
        children: u32,
        /// Spares the end of most owners a search for others below.
        has_had_owners: bool,
    },
    /// An owner that is cancelled, and whose members are being ended.
    Dead,
    Member(Member),
}

impl Role {
    /// Notes that a child has come or gone, and says whether there are enough to need hints.
    #[inline(always)]
    fn count_child(&mut self, change: i32) -> bool {
        let Self::Owner { children, .. } = self else { return false };
        *children = children.wrapping_add_signed(change);
        *children > Hints::FEWEST_SIBLINGS
    }
}

pub(super) const NONE: u32 = u32::MAX;

/// Siblings form a ring, so that the first child leads to the last.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) role: Role,
    pub(super) parent: u32,
    pub(super) first_child: u32,
    previous: u32,
    pub(super) next: u32,
}

/// How far the ending of a dead tree's members has come.
pub(super) struct Orphans {
    cursor: Key,
    lookahead: Lookahead,
}

impl Orphans {
    fn below(root: Key) -> Self {
        Self { cursor: root, lookahead: Lookahead::new() }
    }
}

pub(in crate::runtime) struct Forest {
    nodes: Table<Node>,
    hints: Hints,
    owners: usize,
    peak_owners: usize,
}

impl Forest {
    pub(in crate::runtime) const fn new() -> Self {
        Self { nodes: Table::new(), hints: Hints::new(), owners: 0, peak_owners: 0 }
    }

    pub(in crate::runtime) fn try_reserve(&mut self, owners_and_members: usize) -> Option<()> {
        self.nodes.try_reserve(owners_and_members)?;
        self.hints.try_reserve(owners_and_members)
    }

    #[inline(always)]
    pub(in crate::runtime) fn move_some(&mut self) {
        self.nodes.move_some();
    }

    pub(in crate::runtime) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.hints.shrink_to(self.nodes.peak());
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
        if parent != NONE
            && let Role::Owner { has_had_owners, .. } = &mut self.nodes[parent].role
        {
            *has_had_owners = true;
        }
        Owner(
            self.add(
                Role::Owner { paused: false, held, children: 0, has_had_owners: false },
                parent,
            ),
        )
    }

    /// `owner` must be alive.
    #[inline(never)]
    pub(in crate::runtime) fn join(&mut self, owner: Owner, member: Member) -> Membership {
        Membership(self.add(Role::Member(member), owner.0.index))
    }

    /// Does nothing if the membership has ended already.
    #[inline(never)]
    pub(in crate::runtime) fn leave(&mut self, membership: Membership) {
        if let Some(&node) = self.nodes.get(membership.0) {
            self.remove(membership.0.index, node);
        }
    }

    /// Sets an owner's switch, and tells `changed` of each member that this holds or lets go.
    pub(super) fn set_paused(
        &mut self,
        owner: Owner,
        paused: bool,
        prefetch: Prefetch<'_>,
        mut changed: impl FnMut(Member),
    ) -> bool {
        let Some(was_held) = self.is_held(owner) else { return false };
        let root = owner.0.index;
        let parent = self.nodes[root].parent;
        let held = paused
            || parent != NONE && matches!(self.nodes[parent].role, Role::Owner { held: true, .. });
        if let Role::Owner { paused: own_switch, held: own_held, .. } = &mut self.nodes[root].role {
            (*own_switch, *own_held) = (paused, held);
        }
        if held != was_held {
            self.visit_below(root, prefetch, |role| match role {
                Role::Owner { paused: false, held: child_held, .. } => {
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

    /// Kills `owner` and those below it. Their members are left for [`Forest::next_orphan`].
    pub(super) fn kill(&mut self, owner: Owner) -> Option<Orphans> {
        self.is_held(owner)?;
        let root = owner.0.index;
        let node = &mut self.nodes[root];
        let was = core::mem::replace(node, Node { role: Role::Dead, parent: NONE, ..*node });
        self.unlink(root, was);
        let mut killed = 1;
        if let Role::Owner { has_had_owners: true, .. } = was.role {
            self.visit_below(root, &|_| {}, |role| {
                let Role::Owner { has_had_owners, .. } = *role else { return false };
                *role = Role::Dead;
                killed += 1;
                has_had_owners
            });
        }
        self.owners -= killed;
        Some(Orphans::below(owner.0))
    }

    /// Moves the chosen members of `owner`, and of those below it, to a dead owner of their own.
    pub(super) fn disown(&mut self, owner: Owner, chosen: fn(Member) -> bool) -> Option<Orphans> {
        self.is_held(owner)?;
        let (root, dead) = (owner.0.index, self.add(Role::Dead, NONE));
        let (mut at, mut lookahead) = (self.nodes[root].first_child, Lookahead::new());
        while at != NONE {
            lookahead.visit(&self.nodes, &self.hints, at, &|_| {});
            let node @ Node { role, first_child, .. } = self.nodes[at];
            let next = if first_child == NONE { self.after_subtree(at, root) } else { first_child };
            if matches!(role, Role::Member(member) if chosen(member)) {
                self.unlink(at, node);
                let (previous, next) = self.link(at, dead.index);
                self.nodes[at] = Node { parent: dead.index, previous, next, ..node };
            }
            at = next;
        }
        Some(Orphans::below(dead))
    }

    /// Takes the next member out of a dead tree, freeing each owner that is left empty.
    ///
    /// Anything may happen between calls, so the cursor is checked anew each time.
    pub(super) fn next_orphan(
        &mut self,
        Orphans { cursor, lookahead }: &mut Orphans,
        prefetch: Prefetch<'_>,
    ) -> Option<Member> {
        loop {
            let (mut at, mut node) = (cursor.index, *self.nodes.get(*cursor)?);
            while node.first_child != NONE {
                at = node.first_child;
                lookahead.visit(&self.nodes, &self.hints, at, prefetch);
                node = self.nodes[at];
            }
            *cursor = self.nodes.key_at(node.parent).unwrap_or(Key::DEAD);
            self.remove(at, node);
            if let Role::Member(member) = node.role {
                return Some(member);
            }
        }
    }

    pub(in crate::runtime) fn clear(&mut self) {
        self.nodes.clear();
        self.owners = 0;
    }

    /// Walks depth first with no stack. `visit` says whether to go below a node.
    fn visit_below(
        &mut self,
        root: u32,
        prefetch: Prefetch<'_>,
        mut visit: impl FnMut(&mut Role) -> bool,
    ) {
        let (mut at, mut lookahead) = (self.nodes[root].first_child, Lookahead::new());
        while at != NONE {
            lookahead.visit(&self.nodes, &self.hints, at, prefetch);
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

    #[inline(always)]
    fn add(&mut self, role: Role, parent: u32) -> Key {
        let index = self.nodes.next_key().index;
        self.hints.cover(index);
        let (previous, next) =
            if parent == NONE { (index, index) } else { self.link(index, parent) };
        self.nodes.insert(|_| Node { role, parent, first_child: NONE, previous, next })
    }

    /// Makes `index` the last child of `parent`, and gives the `previous` and `next` that it needs.
    #[inline(always)]
    fn link(&mut self, index: u32, parent: u32) -> (u32, u32) {
        let Node { role, first_child, .. } = &mut self.nodes[parent];
        let (first, wants_hints) = (*first_child, role.count_child(1));
        if first == NONE {
            *first_child = index;
            return (index, index);
        }
        let last = core::mem::replace(&mut self.nodes[first].previous, index);
        self.nodes[last].next = index;
        if wants_hints {
            self.hints.set(last, index);
        }
        (last, first)
    }

    #[inline(always)]
    fn remove(&mut self, index: u32, node: Node) {
        self.unlink(index, node);
        self.nodes.remove(index);
    }

    /// Takes `index` out of its parent's children, and leaves its own links as they are.
    #[inline(always)]
    fn unlink(&mut self, index: u32, Node { parent, previous, next, .. }: Node) {
        if parent == NONE {
            return;
        }
        let Node { role, first_child, .. } = &mut self.nodes[parent];
        if role.count_child(-1) {
            self.hints.set(previous, next);
        }
        if next == index {
            *first_child = NONE;
            return;
        }
        if *first_child == index {
            *first_child = next;
        }
        self.nodes[previous].next = next;
        self.nodes[next].previous = previous;
    }
}
