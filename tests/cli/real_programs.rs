//! The real `claude`, `codex` and `gemini` programs, against a mock on loopback.
