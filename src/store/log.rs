//! A small log of reviews and pushes, with no code in it.
