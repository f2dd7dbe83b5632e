//! Containers that find a row by key or by handle.
