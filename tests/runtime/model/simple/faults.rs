//! The model of limits, and of when cleanups and the fault handler run.

use super::*;

#[derive(Clone, Copy)]
struct Fault {
    kind: FaultKind,
    owner: Option<usize>,
    depth: usize,
    /// How many calls of the handler in a row led to it.
    handlers: usize,
}

#[derive(Default)]
pub(super) struct Faults {
    pub(super) depth: usize,
    of_running_code: Vec<Fault>,
    ready: VecDeque<Fault>,
    postponed: Vec<Fault>,
    handling_at: Option<usize>,
    handlers: usize,
}

impl Model<'_> {
    /// Whether there may be one more than `count`. If not, that is a fault.
    pub(super) fn allows(&mut self, kind: FaultKind, count: usize) -> bool {
        let is_full = self.guard.is_some_and(|guard| match kind {
            FaultKind::Timers => count >= guard.timers,
            FaultKind::Coroutines => count >= guard.coroutines,
            FaultKind::QueuedEvents => count >= guard.queued_events,
            _ => count >= guard.start_depth,
        });
        if is_full {
            self.refuse(kind, self.inherited);
        }
        !is_full
    }

    /// Stops `task` if it is not.
    pub(super) fn is_within_chain_length(&mut self, task: usize) -> bool {
        let is_within = self.guard.is_none_or(|guard| self.links <= guard.chain_length);
        if !is_within {
            let links = take(&mut self.links);
            self.stop(task);
            self.links = links;
            self.refuse(FaultKind::ChainLength, self.tasks[task].owner);
        }
        is_within
    }

    pub(super) fn blame(&mut self, outcome: Outcome, owner: Option<usize>) -> Outcome {
        if outcome.is_ok() || self.guard.is_none() {
            return outcome;
        }
        self.add_fault(FaultKind::Panic, owner);
        Ok(())
    }

    pub(super) fn take_up_postponed_faults(&mut self) {
        self.faults.ready.extend(self.faults.postponed.drain(..));
    }

    pub(super) fn clean_up(&mut self) -> Outcome {
        let (mut outcome, handlers) = (Ok(()), self.faults.handlers);
        self.end_runs();
        loop {
            for task in take(&mut self.cleanups) {
                let own = self.run_cleanup(task);
                outcome = self.blame(own, self.tasks[task].owner).and(outcome);
                self.end_runs();
            }
            if self.cleanups.is_empty() {
                let Some(handled) = self.handle_fault() else { break };
                outcome = handled.and(outcome);
            }
        }
        self.faults.handlers = handlers;
        outcome
    }

    fn handle_fault(&mut self) -> Option<Outcome> {
        let guard = self.guard.filter(|_| self.faults.handling_at.is_none())?;
        let Fault { kind, owner, handlers, .. } = self.faults.ready.pop_front()?;
        self.log.push(Entry::Fault { kind, owner });
        (self.faults.handlers, self.faults.handling_at) = (handlers + 1, Some(self.faults.depth));
        let outcome = self.as_owner(None, |model| model.act(&guard.handler));
        self.faults.handling_at = None;
        Some(outcome)
    }

    fn refuse(&mut self, kind: FaultKind, owner: Option<usize>) {
        let Faults { depth, ref of_running_code, handling_at, .. } = self.faults;
        if handling_at != Some(depth) && of_running_code.iter().all(|fault| fault.depth != depth) {
            self.add_fault(kind, owner);
        }
    }

    fn add_fault(&mut self, kind: FaultKind, owner: Option<usize>) {
        let Faults { depth, handlers, .. } = self.faults;
        self.faults.of_running_code.push(Fault { kind, owner, depth, handlers });
    }

    fn end_runs(&mut self) {
        let Faults { depth, of_running_code, ready, postponed, .. } = &mut self.faults;
        for fault in of_running_code.extract_if(.., |fault| fault.depth >= *depth) {
            match fault.handlers {
                0 | 1 => ready.push_back(fault),
                _ => postponed.push(Fault { handlers: 0, ..fault }),
            }
        }
    }
}
