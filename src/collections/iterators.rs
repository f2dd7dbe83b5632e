//! The iterator traits, for the shapes of iterator that the containers have.

/// The iterator of an `extract_if`. `next` counts down `unvisited`, which bounds what is to come.
pub(super) struct Extracting<F> {
    pub(super) unvisited: usize,
    pub(super) next: F,
}

impl<T, F: FnMut(&mut usize) -> Option<T>> Iterator for Extracting<F> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        (self.next)(&mut self.unvisited)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.unvisited))
    }
}

/// For a struct whose `left: Range<usize>` holds the indices still to come. Skipping is free, so
/// the items must not need dropping.
macro_rules! indexed_iterator {
    ([$($generics:tt)*] $Iterator:ty => $Item:ty, |$this:ident, $index:ident| $item:block) => {
        impl<$($generics)*> Iterator for $Iterator {
            type Item = $Item;

            #[inline(always)]
            fn next(&mut self) -> Option<$Item> {
                let ($this, $index) = (&*self, self.left.start);
                if $index >= $this.left.end {
                    return None;
                }
                let item = $item;
                self.left.start += 1;
                Some(item)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.left.size_hint()
            }

            #[inline]
            fn nth(&mut self, skipped: usize) -> Option<$Item> {
                self.left.start += skipped.min(self.left.len());
                self.next()
            }

            #[inline]
            fn count(self) -> usize {
                self.left.len()
            }

            #[inline]
            fn last(mut self) -> Option<$Item> {
                self.next_back()
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $Iterator {
            #[inline]
            fn next_back(&mut self) -> Option<$Item> {
                let $index = self.left.next_back()?;
                let $this = &*self;
                Some($item)
            }

            #[inline]
            fn nth_back(&mut self, skipped: usize) -> Option<$Item> {
                self.left.end -= skipped.min(self.left.len());
                self.next_back()
            }
        }

        impl<$($generics)*> ExactSizeIterator for $Iterator {}
        impl<$($generics)*> core::iter::FusedIterator for $Iterator {}
    };
}

/// For a struct that moves out the items of its `inner` iterator, passing each through `map`.
macro_rules! mapped_iterator {
    ([$($generics:tt)*] $Iterator:ty => $Item:ty, $map:expr) => {
        impl<$($generics)*> Iterator for $Iterator {
            type Item = $Item;

            #[inline]
            fn next(&mut self) -> Option<$Item> {
                self.inner.next().map($map)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.inner.size_hint()
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $Iterator {
            #[inline]
            fn next_back(&mut self) -> Option<$Item> {
                self.inner.next_back().map($map)
            }
        }

        impl<$($generics)*> ExactSizeIterator for $Iterator {}
        impl<$($generics)*> core::iter::FusedIterator for $Iterator {}
    };
}

/// `Debug` that shows only how many items are left, and so needs nothing of them.
macro_rules! debug_as_len {
    ([$($generics:tt)*] $Name:ident $($arguments:tt)*) => {
        impl<$($generics)*> core::fmt::Debug for $Name $($arguments)* {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($Name)).field("len", &self.len()).finish_non_exhaustive()
            }
        }
    };
}

pub(super) use {debug_as_len, indexed_iterator, mapped_iterator};
