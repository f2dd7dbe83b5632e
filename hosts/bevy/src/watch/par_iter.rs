//! Sees the workers of `par_iter`, through the span that Bevy enters for each batch.
//!
//! A query makes its span once, when it is made itself. That span then keeps the meter of the system
//! that was being initialised or run.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use hitchless::watch::{Meter, MeterGuard, allow_allocations};
use tracing::Subscriber;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

thread_local! {
    static METER_OF_NEW_QUERIES: Cell<Option<Arc<Meter>>> = const { Cell::new(None) };
    static BATCHES: RefCell<Vec<Batch>> = const { RefCell::new(Vec::new()) };
    /// A subscriber allocates when a thread enters its first span, which is no system's fault.
    static FIRST_SPAN: () = tracing::info_span!("hitchless").in_scope(|| ());
}

/// A `tracing` layer that charges each batch of a `par_iter` to the source `SYSTEM (par_iter)`.
///
/// Add it to the global subscriber before the app's first update. With Bevy's `LogPlugin`, set
/// `custom_layer: |_| Some(Box::new(ParIterLayer::default()))`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ParIterLayer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for ParIterLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if attributes.metadata().name() == "par_for_each" {
            let meter = METER_OF_NEW_QUERIES.take();
            if let Some((span, meter)) = context.span(id).zip(meter.clone()) {
                allow_allocations(|| span.extensions_mut().replace(Batches(meter)));
            }
            METER_OF_NEW_QUERIES.set(meter);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(Batches(meter)) = span.extensions().get()
        {
            allow_allocations(|| {
                BATCHES.with_borrow_mut(|batches| {
                    batches.reserve(1);
                    batches.push(Batch::begin(id.clone(), meter.clone()));
                });
            });
        }
    }

    fn on_exit(&self, id: &Id, _context: Context<'_, S>) {
        allow_allocations(|| {
            _ = BATCHES.try_with(|batches| batches.borrow_mut().pop_if(|open| open.span == *id));
        });
    }
}

/// What a query's span carries.
struct Batches(Arc<Meter>);

/// A run that lasts from one call of the layer to another.
struct Batch {
    span: Id,
    /// It borrows `_meter`, so it must be dropped first.
    _run: MeterGuard<'static>,
    _meter: Arc<Meter>,
}

impl Batch {
    fn begin(span: Id, meter: Arc<Meter>) -> Self {
        // SAFETY: the `Arc` keeps the meter where it is until after the guard has been dropped, and
        // nothing takes the guard out.
        let run = unsafe { &*Arc::as_ptr(&meter) }.enter();
        Self { span, _run: run, _meter: meter }
    }
}

/// Until the guard is dropped, the queries that this thread makes belong to `meter`.
pub(super) fn charge_new_queries_to(meter: &Arc<Meter>) -> impl Drop + use<> {
    struct Restore(Option<Arc<Meter>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            METER_OF_NEW_QUERIES.set(self.0.take());
        }
    }

    allow_allocations(|| {
        FIRST_SPAN.with(|()| ());
        Restore(METER_OF_NEW_QUERIES.replace(Some(meter.clone())))
    })
}
