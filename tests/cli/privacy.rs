//! What never reaches a model.
