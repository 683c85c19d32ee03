//! Model servers as companies have them.
