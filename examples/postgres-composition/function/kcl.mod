[package]
name = "postgres"
version = "0.1.0"
