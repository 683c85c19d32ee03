//! Leaves out of a diff what no model need read.
