[package]
name = "flux"
edition = "*"
version = "0.0.1"
