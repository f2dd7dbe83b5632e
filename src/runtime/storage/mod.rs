//! Where closures, futures and records are kept. Nothing outside this folder can make it unsound.

mod coroutine;
mod free_map;
pub(crate) mod growth;
mod linked;
mod loan;
mod log;
mod pool;
mod shared;
mod stack;
mod table;

pub(crate) use coroutine::{Coroutine, Coroutines};
pub(crate) use linked::{LinkedTable, List};
pub(crate) use loan::Loan;
pub(crate) use log::{Cursor, Queue};
pub(crate) use pool::Pool;
pub(crate) use shared::{Shared, unsize};
pub(crate) use stack::Stack;
pub(crate) use table::{Key, Table, new_origin};
