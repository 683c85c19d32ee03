//! GitHub and GitLab.
