[package]
name = "intent-platform"
version = "0.1.0"
