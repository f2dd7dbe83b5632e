//! Lists and struct-of-arrays containers.
