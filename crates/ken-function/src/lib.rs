//! What a Crossplane function makes of a request and of a program's output.
