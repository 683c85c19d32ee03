//! Choosing a model, and changing settings.
