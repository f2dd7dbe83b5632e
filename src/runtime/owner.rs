//! The trees of owners, whose leaves are timers and coroutines.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::ids::{Owner, TaskId, TimerId};
use super::storage::{Key, LinkedTable, List};

const NO_PARENT: u32 = u32::MAX;
/// A tree is large if it has one in this many nodes of the table, and more than `ALWAYS_WALKED`.
const LARGE_SHARE: usize = 32;
const ALWAYS_WALKED: usize = 1024;

/// What an owner holds.
#[derive(Clone, Copy)]
pub(crate) enum Member {
    Timer(TimerId),
    Task(TaskId),
}

/// The place of a member in its owner's tree.
#[derive(Clone, Copy)]
pub(crate) struct Membership(Key);

#[derive(Clone, Copy)]
enum Role {
    /// It is *held* while it, or an owner above it, is paused.
    Owner {
        children: List,
        is_held: bool,
    },
    Member(Member),
}

#[derive(Clone, Copy)]
struct Node {
    role: Role,
    parent: u32,
    /// The own switch of an owner or a timer. A coroutine keeps its own.
    is_paused: bool,
    /// Known only during a scan.
    is_in_tree: Option<bool>,
}

/// A call on a tree adds the members that it concerns to a list, for the caller to act on.
pub(crate) struct Forest {
    nodes: LinkedTable<Node>,
    owners: usize,
    peak_owners: usize,
}

impl Forest {
    pub(crate) fn new(origin: NonZeroU32) -> Self {
        Self { nodes: LinkedTable::new(origin), owners: 0, peak_owners: 0 }
    }

    pub(crate) fn try_reserve(&mut self, owners_and_members: usize) -> Option<()> {
        self.nodes.try_reserve(owners_and_members)
    }

    #[inline]
    pub(crate) fn move_some(&mut self) {
        self.nodes.move_some();
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
    }

    pub(crate) fn len(&self) -> usize {
        self.owners
    }

    pub(crate) fn peak(&self) -> usize {
        self.peak_owners
    }

    /// Panics on an owner that was never alive here. It is a mistake, and would drop all that it is given.
    #[inline]
    #[track_caller]
    pub(crate) fn assert_made_here(&self, owner: Owner) {
        if !self.nodes.may_have_issued(owner.0) {
            refuse_owner(owner);
        }
    }

    /// Whether `owner` or one above it is paused, or `None` if it is dead.
    #[inline]
    pub(crate) fn is_held(&self, owner: Owner) -> Option<bool> {
        match self.nodes.get(owner.0)?.role {
            Role::Owner { is_held, .. } => Some(is_held),
            Role::Member(_) => None,
        }
    }

    pub(crate) fn add_owner(&mut self, parent: Option<Owner>) -> Owner {
        let is_held = match parent.map(|parent| (parent, self.is_held(parent))) {
            Some((dead_parent, None)) => return dead_parent,
            Some((_, Some(is_held))) => is_held,
            None => false,
        };
        self.owners += 1;
        self.peak_owners = self.peak_owners.max(self.owners);
        let parent = parent.map_or(NO_PARENT, |parent| parent.0.index());
        Owner(self.add(Role::Owner { children: List::EMPTY, is_held }, parent))
    }

    /// `owner` must be alive.
    pub(crate) fn join(&mut self, owner: Owner, member: Member) -> Membership {
        Membership(self.add(Role::Member(member), owner.0.index()))
    }

    /// Does nothing if the membership has ended already.
    pub(crate) fn leave(&mut self, membership: Membership) {
        if self.nodes.get(membership.0).is_some() {
            self.remove(membership.0.index());
        }
    }

    /// Asks for the nodes that a member's leaving will touch first.
    #[inline]
    pub(crate) fn prefetch(&self, owner: Owner, membership: Membership) {
        self.nodes.prefetch(owner.0.index());
        self.nodes.prefetch(membership.0.index());
    }

    /// Has the pauses and resumes of its owners pass over a member, or no longer.
    pub(crate) fn set_member_paused(&mut self, membership: Membership, paused: bool) {
        if let Some(node) = self.nodes.get_mut(membership.0) {
            node.is_paused = paused;
        }
    }

    /// Sets an owner's switch, and lists the members that this holds or lets go.
    pub(crate) fn set_paused(
        &mut self,
        owner: Owner,
        paused: bool,
        members: &mut Vec<Member>,
    ) -> bool {
        let Some(was_held) = self.is_held(owner) else { return false };
        let root = owner.0.index();
        self.nodes[root].is_paused = paused;
        let parent = self.nodes.at(self.nodes[root].parent).map(|parent| parent.role);
        let held = paused || matches!(parent, Some(Role::Owner { is_held: true, .. }));
        if held != was_held {
            let mut visit = |forest: &mut Self, index| match &mut forest.nodes[index].role {
                Role::Owner { is_held, .. } => *is_held = held,
                Role::Member(member) => members.push(*member),
            };
            self.visit_below(root, |node| !node.is_paused, &mut visit);
            visit(self, root);
        }
        true
    }

    /// Removes `owner` and all that is below it, and lists the members.
    pub(crate) fn remove_tree(&mut self, owner: Owner, members: &mut Vec<Member>) -> bool {
        if self.is_held(owner).is_none() {
            return false;
        }
        let visit = |forest: &mut Self, index| match forest.nodes.remove(index).role {
            Role::Owner { .. } => forest.owners -= 1,
            Role::Member(member) => members.push(member),
        };
        self.visit_below(owner.0.index(), |_| true, visit);
        self.owners -= 1;
        self.remove(owner.0.index());
        true
    }

    /// Removes and lists the chosen members of `owner` and of those below it.
    pub(crate) fn remove_members(
        &mut self,
        owner: Owner,
        is_chosen: fn(Member) -> bool,
        members: &mut Vec<Member>,
    ) -> bool {
        if self.is_held(owner).is_none() {
            return false;
        }
        let visit = |forest: &mut Self, index| match forest.nodes[index].role {
            Role::Member(member) if is_chosen(member) => {
                forest.remove(index);
                members.push(member);
            }
            _ => {}
        };
        self.visit_below(owner.0.index(), |_| true, visit);
        true
    }

    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.owners = 0;
    }

    /// Visits the nodes that `enters` accepts, and does not look below one that it refuses. `visit` may
    /// remove the node that it is given.
    #[inline]
    fn visit_below(
        &mut self,
        root: u32,
        enters: impl Fn(&Node) -> bool,
        mut visit: impl FnMut(&mut Self, u32),
    ) {
        // After churn each link is a cache miss that the next must wait for, and a scan has none.
        let most = ALWAYS_WALKED.max(self.nodes.peak() / LARGE_SHARE);
        let [mut trial, mut walk] = [Walk::below(root, self); 2];
        if (0..most).all(|_| trial.next(self, &enters).is_some()) {
            return self.scan_below(root, enters, visit);
        }
        while let Some(index) = walk.next(self, &enters) {
            visit(self, index);
        }
    }

    /// Visits in the order of the table.
    #[inline(never)]
    fn scan_below(
        &mut self,
        root: u32,
        enters: impl Fn(&Node) -> bool,
        mut visit: impl FnMut(&mut Self, u32),
    ) {
        let indices = 0..self.nodes.peak() as u32;
        self.nodes[root].is_in_tree = Some(true);
        for mut index in indices.clone() {
            // It climbs to a node that settles the matter, and marks the way, so none is climbed twice.
            let mut top = index;
            let is_in_tree = loop {
                match self.nodes.at(top) {
                    Some(node) if node.is_in_tree.is_none() && enters(node) => top = node.parent,
                    node => break node.and_then(|node| node.is_in_tree).unwrap_or(false),
                }
            };
            while index != top {
                let node = &mut self.nodes[index];
                (node.is_in_tree, index) = (Some(is_in_tree), node.parent);
            }
        }
        self.nodes[root].is_in_tree = None;
        for index in indices {
            if self.nodes.at(index).is_some() && self.nodes[index].is_in_tree.take() == Some(true) {
                visit(self, index);
            }
        }
    }

    #[inline]
    fn children(&self, owner: u32) -> List {
        match self.nodes[owner].role {
            Role::Owner { children, .. } => children,
            Role::Member(_) => List::EMPTY,
        }
    }

    #[inline]
    fn set_children(&mut self, owner: u32, list: List) {
        if let Role::Owner { children, .. } = &mut self.nodes[owner].role {
            *children = list;
        }
    }

    /// An owner with no parent is alone on a list that nobody keeps.
    fn add(&mut self, role: Role, parent: u32) -> Key {
        let mut siblings = if parent == NO_PARENT { List::EMPTY } else { self.children(parent) };
        let node = Node { role, parent, is_paused: false, is_in_tree: None };
        let key = self.nodes.push_onto(&mut siblings, node);
        if parent != NO_PARENT {
            self.set_children(parent, siblings);
        }
        key
    }

    fn remove(&mut self, index: u32) {
        let parent = self.nodes[index].parent;
        if parent == NO_PARENT {
            self.nodes.remove(index);
            return;
        }
        let mut siblings = self.children(parent);
        self.nodes.remove_from(&mut siblings, index);
        self.set_children(parent, siblings);
    }
}

/// A way through a tree that needs no stack: children first, and siblings oldest first.
#[derive(Clone, Copy)]
struct Walk {
    root: u32,
    index: u32,
    is_descending: bool,
}

impl Walk {
    #[inline]
    fn below(root: u32, forest: &Forest) -> Self {
        Self { root, index: forest.children(root).first().unwrap_or(root), is_descending: true }
    }

    #[inline]
    fn next(&mut self, forest: &Forest, enters: impl Fn(&Node) -> bool) -> Option<u32> {
        while self.index != self.root {
            let (index, node) = (self.index, &forest.nodes[self.index]);
            let (next, is_entered) = (node.next(), enters(node));
            if let Role::Owner { children, .. } = node.role
                && let Some(child) = children.first().filter(|_| self.is_descending && is_entered)
            {
                next.inspect(|&next| forest.nodes.prefetch(next));
                self.index = child;
                continue;
            }
            (self.index, self.is_descending) = (next.unwrap_or(node.parent), next.is_some());
            if is_entered {
                return Some(index);
            }
        }
        None
    }
}

#[cold]
#[track_caller]
fn refuse_owner(owner: Owner) -> ! {
    if owner == Owner::default() {
        panic!(
            "this `Owner` is the default, as after a load, so nothing on it would ever run; make \
             one with `frame.owner()`"
        );
    }
    panic!("this `Owner` is from another runtime, so nothing on it would ever run in this one")
}
