//! Searching a row of bits.

pub(super) const WORD: usize = u64::BITS as usize;

/// The first set bit at or after `from`.
#[inline]
pub(super) fn first_set(words: &[u64], from: usize) -> Option<usize> {
    let word = from / WORD;
    let rest = words.get(word)? >> (from % WORD);
    if rest != 0 {
        return Some(from + rest.trailing_zeros() as usize);
    }
    let word = word + 1 + words[word + 1..].iter().position(|&bits| bits != 0)?;
    Some(word * WORD + words[word].trailing_zeros() as usize)
}
