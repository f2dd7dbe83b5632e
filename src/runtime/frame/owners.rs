//! Cancelling and pausing groups of timers and coroutines.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::num::NonZeroU32;

use super::Frame;
use super::runs::Running;
use crate::runtime::executor::Status;
use crate::runtime::ids::{CLOCKS, Owner, TimerId};
use crate::runtime::owner::{Forest, Member, Membership};
use crate::runtime::storage::growth::grow_vec;
use crate::runtime::unwind::FirstPanic;

/// How many members lie between two steps of fetching one ahead.
const LEAD: usize = 8;

pub(crate) struct Owners {
    pub(crate) forest: RefCell<Forest>,
    /// The members that a call has yet to act on, the next one last. A destructor may call on another
    /// tree, whose members then go on top. It has room for every timer and coroutine.
    pub(crate) listed: RefCell<Vec<Member>>,
}

impl Owners {
    pub(super) fn new(origin: NonZeroU32) -> Self {
        Self { forest: RefCell::new(Forest::new(origin)), listed: RefCell::default() }
    }

    pub(super) fn join(&self, owner: Owner, member: Member) -> Membership {
        self.forest.borrow_mut().join(owner, member)
    }

    #[inline]
    pub(super) fn leave(&self, membership: Option<Membership>) {
        if let Some(membership) = membership {
            self.forest.borrow_mut().leave(membership);
        }
    }
}

impl<W> Frame<W> {
    /// Makes an owner with no parent.
    #[must_use = "an owner lives until it is cancelled"]
    pub fn owner(&self) -> Owner {
        self.owners.forest.borrow_mut().add_owner(None)
    }

    /// Makes an owner that is also cancelled and paused with `parent`. A dead parent's child is dead.
    ///
    /// # Panics
    /// If `parent` is the default `Owner`, or another runtime's.
    #[must_use = "an owner lives until it is cancelled"]
    #[track_caller]
    pub fn child_owner(&self, parent: Owner) -> Owner {
        let mut forest = self.owners.forest.borrow_mut();
        forest.assert_made_here(parent);
        forest.add_owner(Some(parent))
    }

    /// The owner of the callback or coroutine that is running.
    #[inline]
    pub fn current_owner(&self) -> Option<Owner> {
        self.runs.running.get().owner
    }

    /// Whether `owner` has not been cancelled.
    pub fn is_alive(&self, owner: Owner) -> bool {
        self.owners.forest.borrow().is_held(owner).is_some()
    }

    /// Whether `owner`, or one above it, is paused.
    pub fn is_owner_paused(&self, owner: Owner) -> bool {
        self.owners.forest.borrow().is_held(owner) == Some(true)
    }

    /// How many owners are alive.
    pub fn owner_count(&self) -> usize {
        self.owners.forest.borrow().len()
    }

    /// Ends `owner`, the owners below it and all that they hold. Returns whether it was alive.
    ///
    /// Scheduling on a dead owner does nothing.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut shots, mut runtime) = (0, Runtime::<u32>::new());
    /// let turret = runtime.owner();
    /// runtime.owned_by(turret).every(ms(100), |shots, _frame| *shots += 1);
    /// runtime.tick(&mut shots, ms(200));
    ///
    /// runtime.cancel_owner(turret);
    /// runtime.tick(&mut shots, ms(200));
    /// assert_eq!(shots, 2);
    /// ```
    pub fn cancel_owner(&self, owner: Owner) -> bool {
        self.end_members(|forest, members| forest.remove_tree(owner, members))
    }

    /// As [`cancel_owner`](Self::cancel_owner), and runs [deferred](super::Co::defer) cleanups at once.
    pub fn cancel_owner_now(&self, world: &mut W, owner: Owner) -> bool {
        self.then_clean_up(world, || self.cancel_owner(owner))
    }

    /// Stops the coroutines of `owner` and of those below it. The owners and their timers live on.
    /// Returns whether `owner` is alive.
    pub fn stop_tasks_of(&self, owner: Owner) -> bool {
        let is_task = |member| matches!(member, Member::Task(_));
        self.end_members(|forest, members| forest.remove_members(owner, is_task, members))
    }

    /// Cancels the timers of `owner` and of those below it. The owners and their coroutines live
    /// on. Returns whether `owner` is alive.
    pub fn cancel_timers_of(&self, owner: Owner) -> bool {
        let is_timer = |member| matches!(member, Member::Timer(_));
        self.end_members(|forest, members| forest.remove_members(owner, is_timer, members))
    }

    /// Holds every timer and wait of `owner` and of those below it, with the time that each has
    /// left. What is scheduled on them meanwhile begins paused. Returns whether `owner` is alive.
    pub fn pause_owner(&self, owner: Owner) -> bool {
        self.set_owner_paused(owner, true)
    }

    /// Undoes [`pause_owner`](Self::pause_owner). Whatever was also paused by itself, or through
    /// another owner, stays paused. Returns whether `owner` is alive.
    pub fn resume_owner(&self, owner: Owner) -> bool {
        self.set_owner_paused(owner, false)
    }

    /// Ends every timer, coroutine and owner, and drops undelivered events, for a change of scene.
    ///
    /// Systems and the clock stay. What the caller schedules afterwards has no owner, and lives.
    pub fn cancel_all(&self) {
        self.runs.running.update(|running| Running { owner: None, ..running });
        self.timers.can_go_round_again.set(false);
        let (executor, mut panic) = (&self.executor, FirstPanic::default());
        // Everything is listed before any destructor runs, so what those schedule is spared.
        let last_emission = executor.events.last_emitted();
        self.owners.listed.borrow_mut().clear();
        let list_all = |forest: &mut Forest, members: &mut Vec<Member>| {
            forest.clear();
            for clock in CLOCKS {
                let queue = self.timers.queues.on(clock);
                members
                    .extend(queue.iter().map(|(key, _)| Member::Timer(TimerId::new(clock, key))));
            }
            executor.for_each_live(|co| members.push(Member::Task(co.id())));
        };
        panic.catch(|| self.end_members(list_all));
        while let Some(emission) = executor.events.pop(last_emission) {
            panic.catch(|| drop(emission));
        }
        executor.pool.restart_if_empty();
        panic.resume();
    }

    /// As [`cancel_all`](Self::cancel_all), and runs [deferred](super::Co::defer) cleanups at once.
    pub fn cancel_all_now(&self, world: &mut W) {
        self.then_clean_up(world, || self.cancel_all());
    }

    /// Drops all that the frame holds, as its runtime goes.
    pub(super) fn close(&self) {
        self.is_closing.set(true);
        let mut panic = FirstPanic::default();
        panic.catch(|| self.cancel_all());
        self.runs.discard_cleanups(&mut panic);
        self.drop_tasks_if_closing();
        if !std::thread::panicking() {
            panic.resume();
        }
    }

    pub(super) fn drop_tasks_if_closing(&self) {
        if self.is_closing.get() {
            self.executor.try_close();
        }
    }

    /// Whether something new on `owner` begins held, or `None` if it must not begin at all.
    #[inline]
    pub(super) fn admits(&self, owner: Option<Owner>) -> Option<bool> {
        if self.is_closing.get() {
            return None;
        }
        owner.map_or(Some(false), |owner| self.owners.forest.borrow().is_held(owner))
    }

    /// Call it at each new peak of timers or coroutines.
    #[cold]
    pub(crate) fn keep_room_for_members(&self) {
        // One more for a timer in its last firing.
        let members =
            self.timers.peaks.iter().map(Cell::get).sum::<usize>() + self.executor.peak_tasks() + 1;
        let mut listed = self.owners.listed.borrow_mut();
        if members > listed.capacity() {
            grow_vec(&mut listed, members.next_power_of_two());
        }
    }

    fn set_owner_paused(&self, owner: Owner, paused: bool) -> bool {
        let clock = self.clock.borrow();
        let list = |forest: &mut Forest, members: &mut _| forest.set_paused(owner, paused, members);
        self.for_each_member(list, false, |member| match member {
            Member::Timer(id) => self.timers.queues.set_paused(id, paused),
            Member::Task(id) => _ = self.executor.set_paused(id, Status::HELD, paused, &clock),
        })
    }

    /// Ends the members that `list` takes out of the forest.
    fn end_members<R>(&self, list: impl FnOnce(&mut Forest, &mut Vec<Member>) -> R) -> R {
        let mut panic = FirstPanic::default();
        let result = self.for_each_member(list, true, |member| {
            panic.catch(|| match member {
                Member::Timer(id) => drop(self.timers.take(id)),
                Member::Task(id) => _ = self.stop_task(id, false),
            });
        });
        panic.resume();
        result
    }

    /// Lists members before any is touched, so that their memory can be fetched ahead.
    #[inline]
    fn for_each_member<R>(
        &self,
        list: impl FnOnce(&mut Forest, &mut Vec<Member>) -> R,
        will_end: bool,
        mut act: impl FnMut(Member),
    ) -> R {
        let mut listed = self.owners.listed.borrow_mut();
        let earlier = listed.len();
        let result = list(&mut self.owners.forest.borrow_mut(), &mut listed);
        listed[earlier..].reverse();
        while listed.len() > earlier {
            for step in 0..3 {
                match listed.get(listed.len().wrapping_sub((3 - step) * LEAD)) {
                    Some(&Member::Timer(id)) => self.timers.prefetch(id, step, will_end),
                    Some(&Member::Task(id)) => self.executor.prefetch(id, step, will_end),
                    None => {}
                }
            }
            let member = listed.pop();
            drop(listed);
            member.map(&mut act);
            listed = self.owners.listed.borrow_mut();
        }
        result
    }
}
