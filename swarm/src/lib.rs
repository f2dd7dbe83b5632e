//! A deterministic battle that shows hitchless at work.
