//! Finds out which system allocated.

use hitchless::watch::{FrameWatch, Offence};

#[derive(Default)]
pub struct Blame {
    /// The name of the last system or coroutine that allocated.
    pub latest: Option<&'static str>,
    known: Vec<Offence>,
}

impl Blame {
    /// Call it after each tick. It allocates only if the tick did.
    pub fn update(&mut self, watch: &FrameWatch) {
        if watch.last_frame().allocations() == Some(0) {
            return;
        }
        let offences = watch.offences();
        let sum = |offence: &Offence| (offence.source, offence.allocations);
        let grown = offences.iter().find(|new| self.known.iter().all(|old| sum(old) != sum(new)));
        let name = grown.and_then(|offence| offence.source?.name());
        (self.latest, self.known) = (Some(name.unwrap_or("the runtime")), offences);
    }
}
