//! What is kept between runs: the cache, history, dismissals, rules and notes.
