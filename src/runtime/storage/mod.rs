//! Where closures, futures and records are kept. Nothing outside this folder can make it unsound.

mod chain;
mod coroutine;
mod free_map;
pub(crate) mod growth;
mod linked;
mod loan;
mod log;
mod pool;
mod shared;
mod table;

pub(crate) use chain::{Chain, Chained, Link};
pub(crate) use coroutine::{Coroutine, Coroutines};
pub(crate) use linked::{LinkedTable, List};
pub(crate) use loan::Loan;
pub(crate) use log::Cursor;
pub(crate) use pool::Pool;
pub(crate) use shared::{Shared, unsize};
pub(crate) use table::{Key, Table, new_origin};
